"""One stage's results on disk. Its record lists its files, and its receipt says what they were made from."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mvflow.errors import InputError
from mvflow.stages.catalog import STAGES
from mvflow.stages.results import RECORD

STATE = ".mvflow"
CONFIG = "config.yaml"
# The files of the stages that have no folder and no record. The first stands for the others.
PAGES = {"report": ["summary.json", "report.html", CONFIG], "index": ["index.html"]}


@dataclass(frozen=True)
class Stored:
    """`root` is the folder of the analysis or, for the index, that of all results."""

    root: Path
    stage: str

    @property
    def folder(self) -> Path:
        return self.root if self.stage in PAGES else self.root / self.stage

    @property
    def main_file(self) -> Path:
        return self.folder / PAGES.get(self.stage, [RECORD])[0]

    @property
    def receipt_file(self) -> Path:
        """The one output that Snakemake removes when a job starts, and does not put back when it fails."""
        return self.root / STATE / f"{self.stage}.json"

    @cached_property
    def receipt(self) -> dict[str, Any]:
        return _read_json(self.receipt_file)

    def files(self) -> list[str]:
        """Those that the stage is known to have written."""
        if not self._has_run():
            return []
        if self.stage in PAGES:
            return PAGES[self.stage]
        record = _read_json(self.main_file)
        return [RECORD, *record.get("files", []), *record.get("details", {}).get("placeholders", [])]

    def computed_from_it(self) -> list["Stored"]:
        """The index, the report and the later stages, as far as they read this one."""
        later = [self.stage]
        for stage in STAGES.values():  # each is listed after those that it reads
            if set(stage.upstream) & set(later):
                later.append(stage.name)
        report, index = Stored(self.root, "report"), Stored(self.root.parent, "index")
        if self.stage in STAGES and (not STAGES[self.stage].on_request or self.stage in _read_json(report.main_file)):
            later.append("report")
        found = [Stored(self.root, stage) for stage in reversed(later[1:])]
        is_in_index = "report" in later and self.root.name in index.receipt.get("upstream", [self.root.name])
        return [index, *found] if is_in_index else found

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse to go on if a file of the user's lies where one of these would be written."""
        ours = self.files()
        if ours == [RECORD]:  # the record is damaged, and no longer says which files are ours
            return
        paths = [self.folder / name for name in names if name not in ours]
        folders = sorted({parent for path in paths for parent in path.parents})
        for path in [*filter(os.path.isfile, folders), *filter(os.path.lexists, paths)]:
            raise InputError(
                f"mvflow did not write {os.path.abspath(path)} and will not replace it. "
                "Move it, rename the analysis, or choose another results folder (--out)."
            )

    def remove(self, keep: Iterable[str]) -> None:
        """Delete the stage's files, except the resolved paths in `keep`, and the folders that this leaves empty."""
        paths = [
            self.folder / name for name in self.files() if ".." not in Path(name).parts and not os.path.isabs(name)
        ]
        unwanted = [path for path in paths if os.path.realpath(path) not in keep]
        for path in reversed(unwanted):  # the record last, as it lists the others
            path.unlink(missing_ok=True)
        if unwanted == paths:  # or else the receipt shows that what is left is ours
            self.receipt_file.unlink(missing_ok=True)
        folders = {parent for path in unwanted for parent in path.parents if self.root in parent.parents}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()

    def _has_run(self) -> bool:
        """After a failed job, or in a copy without the receipts, only its content tells our file from the user's."""
        if self.receipt_file.exists():
            return True
        try:
            content = self.main_file.read_bytes()
        except OSError:
            return False
        return not content or (b"reports by mvflow" if self.stage == "index" else b'\n "notes": [') in content


def _read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
