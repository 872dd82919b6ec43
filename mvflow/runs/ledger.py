"""Which files each stage wrote, and from what.

mvflow replaces or deletes only the files that a ledger lists. The ledgers lie with the results, not in
Snakemake's metadata, so they hold whichever command and working directory the next run comes from.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from mvflow.errors import InputError
from mvflow.stages.results import RECORD

STATE = ".mvflow"
PAGES = {"report": ["report.html", "summary.json", "config.yaml"], "index": ["index.html"]}
MAX_HASHED_BYTES = 4_000_000


def stage_folder(root: Path, stage: str) -> Path:
    return root if stage in PAGES else root / stage


def outputs_of(stage: str) -> list[str]:
    """The files that the stage's rule declares."""
    return PAGES.get(stage, [RECORD])


def file_signature(path: str | Path) -> str:
    """Changes with the file's content, whatever its date says. Large files are not read."""
    status = os.stat(path)
    if status.st_size <= MAX_HASHED_BYTES:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"  # ctime cannot be set back


class Ledger:
    """The entry of one stage. `root` is the folder of the analysis, or of all results for the index."""

    def __init__(self, root: Path, stage: str) -> None:
        self.root = root
        self.stage = stage
        self.folder = stage_folder(root, stage)
        self.draft = root / STATE / f"{stage}.draft"
        self._path = root / STATE / f"{stage}.json"
        self.entry: dict[str, Any] = {"files": []}
        with suppress(FileNotFoundError, NotADirectoryError):
            self.entry = json.loads(self._path.read_bytes())

    def is_current(self, recipe: str, signatures: Mapping[str, str]) -> bool:
        """Whether the stage finished with this code, these settings and these files of the user's."""
        return (
            self.entry.get("recipe") == recipe
            and signatures.items() <= self.entry["signatures"].items()
            and all((self.folder / name).exists() for name in self.entry["files"])
        )

    def owns(self, path: Path) -> bool:
        return any(path == self.folder / name for name in self.entry["files"])

    def check_free(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.folder / name
            in_the_way = [parent for parent in path.parents if parent.is_file()]
            if os.path.lexists(path) and name not in self.entry["files"]:
                in_the_way.append(path)
            if in_the_way:
                raise InputError(
                    f"mvflow did not write {os.path.abspath(in_the_way[0])} and will not replace it. "
                    "Move it, rename the analysis, or choose another results folder (--out)."
                )

    def clear(self) -> None:
        """Delete the stage's files, and the folders that this leaves empty."""
        for name in self.entry["files"]:
            (self.folder / name).unlink(missing_ok=True)
        folders = {parent for name in self.entry["files"] for parent in Path(name).parents}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                (self.folder / folder).rmdir()
        self._path.unlink(missing_ok=True)
        self.entry = {"files": []}

    def clear_dependents(self) -> None:
        """Delete the results that were computed from this stage's."""
        for path in self._path.parent.glob("*.json"):
            other = Ledger(self.root, path.stem)
            if self.stage in other.entry.get("upstream", []):
                other.clear_dependents()
                other.clear()

    def start_draft(self) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir(parents=True)

    def publish(self, names: list[str], upstream: list[str], **made_from: Any) -> None:
        """Move complete files from the draft into place. Without `made_from` the stage stays unfinished."""
        self.check_free(names)
        self._save(files=names, upstream=upstream)  # first, so that a killed job's files are known as ours
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(self.draft / name, self.folder / name)
        self._save(files=names, upstream=upstream, **made_from)
        shutil.rmtree(self.draft)

    def _save(self, **entry: Any) -> None:
        self.entry = entry
        unfinished = self._path.with_suffix(".new")
        unfinished.write_text(json.dumps(entry), encoding="utf-8")
        os.replace(unfinished, self._path)
