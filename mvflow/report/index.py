"""The page that lists several analyses."""

import json
from collections.abc import Iterable
from pathlib import Path

from mvflow.report.findings import headlines
from mvflow.report.notes import unavailable_by_stage
from mvflow.report.page import render


def write_index(folders: Iterable[Path], path: Path) -> None:
    """Link to the report in each folder, with its findings. The page belongs beside the folders."""
    analyses = []
    for folder in folders:
        summary = json.loads((folder / "summary.json").read_bytes())
        analyses.append(
            {
                "name": summary["name"],
                "folder": folder.name,
                "input": summary["provenance"]["input"]["name"],
                "findings": headlines(summary),
                "unavailable": unavailable_by_stage(summary["notes"]).values(),
            }
        )
    render("index.html", path, title="Analyses", analyses=analyses)
