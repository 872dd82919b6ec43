"""The user's tables as Snakemake's inputs."""

import os
import re
import time
from collections.abc import Callable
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
    is_as_left: Callable[[Path], bool]  # whether a file is one that Snakemake made, and is unchanged
    home: Path  # where the user gave the command; paths in storage start there
    path: str  # as the resolved config has it
    written: str  # as the user gave it, perhaps with the flag of `storage()`

    @cached_property
    def output_name(self) -> str | None:
        """The name under which a rule could make it."""
        names = self._relative_to(Path.cwd()) or self.path, self.path
        return next((name for name in names if any(rule.is_producer(name) for rule in self.workflow.rules)), None)

    @cached_property
    def is_in_storage(self) -> bool:
        by_default = self.workflow.storage_settings.default_storage_provider and not os.path.exists(self.path)
        return bool(is_flagged(self.written, "storage_object") or is_url(self.path) or by_default)

    @property
    def is_at_hand(self) -> bool:
        """Whether it can be read before any job."""
        return not self.output_name and not self.is_in_storage

    @cached_property
    def signature(self) -> str:
        """Snakemake's dates decide about a table in storage or from a rule, and its content about any other."""
        if self.is_in_storage:
            return str(self.as_input())
        name = os.path.basename(self.path)  # its ending decides how it is read, and the report gives it
        is_from_a_rule = self.output_name and self.is_as_left(Path(self.output_name))
        return name if is_from_a_rule or not os.path.isfile(self.path) else f"{name} {file_hash(self.path)[:24]}"

    def as_input(self) -> str | None:
        """None for a table that Snakemake would refuse. Its signature still shows any change."""
        if is_flagged(self.written, "storage_object"):
            return self.written
        if is_url(self.path):
            return self.workflow.storage_registry(self.path)
        if self.is_in_storage:
            return self._relative_to(self.home) or self.written
        if self.output_name:
            return self.output_name
        name = self._relative_to(Path.cwd()) or self.path
        if re.search(r"[{}<>]", name) or os.path.getmtime(self.path) > time.time():
            return None
        return local(ancient(name))

    def _relative_to(self, folder: Path) -> str | None:
        path = Path(self.path)
        return str(path.relative_to(folder)) if path.is_relative_to(folder) else None
