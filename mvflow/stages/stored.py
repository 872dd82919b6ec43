"""One stage's results on disk: which files are its own, and how new ones take their place."""

import filecmp
import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mvflow.stages.catalog import STAGES
from mvflow.stages.results import RECORD

STATE = ".mvflow"
CONFIG = "config.yaml"
CONFIG_HEADING = "# Every setting of this analysis. To repeat it: mvflow run config.yaml"
# The files of the stages that have no folder and no record. The first stands for the others.
PAGES = {"report": ["summary.json", "report.html", CONFIG], "index": ["index.html"]}
# No record lists these, so only their content tells them from a user's files of the same names.
HALLMARKS = {
    RECORD: '"summary":',
    "summary.json": '"mvflow":',
    "report.html": "· mvflow</title>",
    "index.html": "· mvflow</title>",
    CONFIG: CONFIG_HEADING,
}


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
    def marker(self) -> Path:
        """An empty file that shows that the last job succeeded. Snakemake puts the other outputs back if it fails."""
        return self.root / STATE / f"{self.stage}.finished"

    @property
    def draft(self) -> Path:
        return self.marker.with_suffix(".draft")

    def files(self) -> list[str]:
        """The files that are there, or should be, and that the stage wrote."""
        names = [name for name in PAGES.get(self.stage, [RECORD]) if _has_hallmark(self.folder / name)]
        if names == [RECORD]:
            record = _read_json(self.main_file)
            names += [*record.get("files", []), *record.get("details", {}).get("placeholders", [])]
        return [name for name in names if ".." not in Path(name).parts and not os.path.isabs(name)]

    def has_damaged_record(self) -> bool:
        """If so, the stage has run here, but it is no longer known which files it wrote."""
        return self.files() == [RECORD] and not _read_json(self.main_file)

    def differs_from_draft(self, names: Iterable[str]) -> bool:
        _, changed, _ = filecmp.cmpfiles(self.draft, self.folder, names, shallow=False)
        return bool(changed) or not self.main_file.exists()

    def publish(self, names: Collection[str], keep: Collection[str]) -> None:
        """Move the draft's files into place, and remove those that the stage no longer writes."""
        self.remove(keep={*keep, *(os.path.realpath(self.folder / name) for name in names)})
        # The record goes first, so that the files of a killed job are known as ours.
        for name in sorted(names, key=lambda name: name != RECORD):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(self.draft / name, self.folder / name)

    def remove(self, keep: Collection[str]) -> None:
        """Delete the stage's files, except the resolved paths in `keep`, and the folders that this leaves empty."""
        self.marker.unlink(missing_ok=True)
        if self.has_damaged_record():  # which is all that shows the other files to be ours
            return
        unwanted = [self.folder / name for name in self.files() if os.path.realpath(self.folder / name) not in keep]
        for path in reversed(unwanted):  # the record last, as it lists the others
            path.unlink(missing_ok=True)
        folders = {parent for path in unwanted for parent in path.parents if self.root in parent.parents}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()

    def computed_from_it(self) -> list[Stored]:
        """The index, the report and the later stages, as far as they read this one."""
        outdated = [self.stage]
        for stage in STAGES.values():  # each is listed after those that it reads
            if set(stage.upstream) & set(outdated):
                outdated.append(stage.name)
        summary = _read_json(Stored(self.root, "report").main_file)
        if self.stage in STAGES and (not STAGES[self.stage].on_request or self.stage in summary):
            outdated.append("report")
        later = [Stored(self.root, stage) for stage in reversed(outdated[1:])]
        index, link = Stored(self.root.parent, "index"), f"./{quote(self.root.name)}/report.html"
        return [index, *later] if "report" in outdated and link.encode() in _read(index.main_file) else later


def _has_hallmark(path: Path) -> bool:
    """An empty file passes too, as nothing is lost with it."""
    content = _read(path)
    return HALLMARKS[path.name].encode() in content if content else path.is_file()


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except OSError, ValueError:
        return {}
    return content if isinstance(content, dict) else {}
