"""The user's tables as Snakemake's inputs."""

import os
import re
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient, is_flagged, local

from mvflow.config import is_url
from mvflow.config_paths import file_hash


@dataclass(frozen=True, eq=False)
class Source:
    workflow: Any
    path: str  # as the resolved config has it
    written: str  # as the user gave it, perhaps with the flag of `storage()`

    @property
    def name(self) -> str:
        """The path as a rule of the user's would write it."""
        path = Path(self.path)
        return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else self.path

    @cached_property
    def is_made_by_a_rule(self) -> bool:
        return any(rule.is_producer(name) for rule in self.workflow.rules for name in {self.name, self.path})

    @cached_property
    def is_in_storage(self) -> bool:
        by_default = self.workflow.storage_settings.default_storage_provider and not os.path.exists(self.path)
        return bool(is_flagged(self.written, "storage_object") or is_url(self.path) or by_default)

    @property
    def is_at_hand(self) -> bool:
        """Whether it can be read before any job. Snakemake's dates decide about the other tables."""
        return not self.is_made_by_a_rule and not self.is_in_storage

    @cached_property
    def signature(self) -> str:
        """With the file's name, as its ending decides how it is read and the report gives it."""
        name = os.path.basename(self.path)
        return f"{name} {file_hash(self.path)[:24]}" if self.is_at_hand and os.path.isfile(self.path) else name

    def as_input(self) -> str | None:
        """None for a table that Snakemake would refuse. Its signature still shows any change."""
        if is_flagged(self.written, "storage_object"):
            return self.written
        if is_url(self.path):
            return self.workflow.storage_registry(self.path)
        if self.is_in_storage:
            return self.written if os.path.isabs(self.name) else self.name
        if self.is_made_by_a_rule:
            return self.name if any(rule.is_producer(self.name) for rule in self.workflow.rules) else self.path
        if re.search(r"[{}<>]", self.name) or os.path.getmtime(self.path) > time.time():
            return None
        return local(ancient(self.name))
