"""The few lines that end a run."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from mvflow.config import Analysis
from mvflow.config_paths import folder_name
from mvflow.report.findings import headlines
from mvflow.stages.catalog import STAGES
from mvflow.stages.results import RECORD, read_record
from mvflow.terminal.notes import note_lines

IN_THE_FINDINGS = ("Incomplete rows", "Unused categories", "Inferred block")  # the subjects of notes
MOST_WITH_HEADLINES = 5  # analyses
ABOUT_THE_TABLE = ("clean", "robust")  # the other stages' advice is left to the report


def outcome(analyses: dict[str, Analysis], results: Path, targets: Iterable[str] = ()) -> Iterator[str]:
    """What each analysis found, what was unavailable, and where its results are."""
    targets = set(targets) or {"all"}
    for name, analysis in analyses.items():
        folder = results / folder_name(name)
        lines = []
        if targets & {"all", "report", "index"}:
            lines += _report_lines(folder, brief=len(analyses) > MOST_WITH_HEADLINES)
        for stage in STAGES.values():
            if stage.name in targets and not stage.why_not(analysis):
                lines += _stage_lines(folder / stage.name)
        if lines:
            yield name
            yield from (f"  {line}" for line in dict.fromkeys(lines))
    if len(analyses) > 1 and targets & {"all", "index"} and (results / "index.html").exists():
        yield f"Index: {shown(results / 'index.html')}"


def shown(path: Path) -> str:
    path = Path(os.path.abspath(path))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _report_lines(folder: Path, brief: bool) -> list[str]:
    if not (folder / "summary.json").exists():
        return []
    summary = json.loads((folder / "summary.json").read_bytes())
    notes = [note for note in summary["notes"] if note["kind"] == "unavailable" or note["stage"] in ABOUT_THE_TABLE]
    found = headlines(summary)
    if not brief:
        notes = [note for note in notes if note["subject"] not in IN_THE_FINDINGS]
    return [*(found[:1] if brief else found), *note_lines(notes), f"Report: {shown(folder / 'report.html')}"]


def _stage_lines(folder: Path) -> list[str]:
    if not (folder / RECORD).exists():
        return []
    return [*note_lines(read_record(folder)["notes"]), f"Results: {shown(folder)}"]
