"""One stage's results on disk, with the receipt that says what they were made from."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mvflow.errors import InputError
from mvflow.stages.results import RECORD

STATE = ".mvflow"
CONFIG = "config.yaml"
# The file that stands for a stage that has no folder of its own.
MAIN_FILES = {"report": "summary.json", "index": "index.html"}


@dataclass(frozen=True)
class Stored:
    """`root` is the folder of the analysis or, for the index, that of all results."""

    root: Path
    stage: str

    @property
    def folder(self) -> Path:
        return self.root if self.stage in MAIN_FILES else self.root / self.stage

    @property
    def main_file(self) -> Path:
        return self.folder / MAIN_FILES.get(self.stage, RECORD)

    def state(self, ending: str) -> Path:
        """`json` is the receipt, `done` marks that the last job succeeded, and `draft` is where a job writes."""
        return self.root / STATE / f"{self.stage}.{ending}"

    @cached_property
    def receipt(self) -> dict[str, Any]:
        """Empty if it is missing or damaged."""
        return _read_json(self.state("json"))

    def listed_files(self) -> list[str]:
        """The files that the stage is known to have written."""
        if self.receipt:
            return self.receipt.get("files", [])
        if not self._has_own_main_file():
            return []
        if self.stage in MAIN_FILES:
            return ["index.html"] if self.stage == "index" else ["report.html", "summary.json", CONFIG]
        return [RECORD, *_read_json(self.main_file).get("files", [])]

    def computed_from_it(self, dependents: list[str]) -> list["Stored"]:
        """The later stages, and the report and index if they read this one. Without a receipt, they may have."""
        report, index = Stored(self.root, "report"), Stored(self.root.parent, "index")
        found = [Stored(self.root, stage) for stage in reversed(dependents)]
        if self.stage not in MAIN_FILES and self.stage in report.receipt.get("upstream", [self.stage]):
            found.insert(0, report)
        if report in (self, *found) and self.root.name in index.receipt.get("upstream", [self.root.name]):
            found.insert(0, index)
        return found

    def differs_from(self, draft: Path) -> bool:
        return not self.main_file.exists() or self.main_file.read_bytes() != (draft / self.main_file.name).read_bytes()

    def damaged_file(self, names: Iterable[str]) -> Path | None:
        """The first that is missing, or not of the size that it was written with. The config is there to be edited."""
        for name in names:
            path = self.folder / name
            if not path.is_file():
                return path
            size = path.stat().st_size
            if size != self.receipt["sizes"].get(name) and not (name == CONFIG and size):
                return path
        return None

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse to go on if a file of the user's lies where one of these would be written."""
        if not self.receipt and (self.state("json").exists() or self._has_own_main_file()):
            return  # only the bookkeeping was lost
        listed = set(self.listed_files())
        paths = [self.folder / name for name in names if name not in listed]
        folders = sorted({parent for path in paths for parent in path.parents})
        for path in [*filter(os.path.isfile, folders), *filter(os.path.lexists, paths)]:
            raise InputError(
                f"mvflow did not write {os.path.abspath(path)} and will not replace it. "
                "Move it, rename the analysis, or choose another results folder (--out)."
            )

    def remove(self, names: Iterable[str], keep: Iterable[str]) -> None:
        """Delete files, except the resolved paths in `keep`, and the folders that this leaves empty."""
        paths = [self.folder / name for name in names if ".." not in Path(name).parts and not os.path.isabs(name)]
        for path in paths:
            if os.path.realpath(path) not in keep:
                path.unlink(missing_ok=True)
        folders = {parent for path in paths for parent in path.parents if self.root in parent.parents}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()

    def remove_all(self, keep: Iterable[str]) -> None:
        self.state("done").unlink(missing_ok=True)
        names = self.listed_files()
        self.remove(names, keep)
        if not any((self.folder / name).exists() for name in names):  # a file that was kept stays known as ours
            self.state("json").unlink(missing_ok=True)

    def save_receipt(self, **receipt: Any) -> None:
        self.state("new").write_text(json.dumps(receipt, indent=1), encoding="utf-8")
        os.replace(self.state("new"), self.state("json"))

    def _has_own_main_file(self) -> bool:
        """In a folder that was copied without its receipts, only the content tells our files from the user's."""
        if not self.main_file.is_file():
            return False
        content = self.main_file.read_bytes()
        return not content or (b"reports by mvflow" if self.stage == "index" else b'\n "notes": [') in content


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
