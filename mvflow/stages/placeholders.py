"""Files for the declared outputs that a stage could not compute, since Snakemake needs each to exist."""

import json
from collections.abc import Iterable
from pathlib import Path

from mvflow.stages.results import RECORD, Results
lazy from mvflow.models.files import FORMAT

NO_CAUSE = "It is unavailable for this analysis. The report, and the notes in the stage's stage.json, say why."
EMPTY_FIGURE = """\
<svg xmlns="http://www.w3.org/2000/svg" width="520" height="40" viewBox="0 0 520 40">
<text x="10" y="25" font-family="sans-serif" font-size="14">This figure is unavailable for this analysis.</text>
</svg>
"""


def write_placeholders(out: Results, outputs: Iterable[str]) -> None:
    out.details["placeholders"] = [name for name in outputs if name not in (RECORD, *out.files)]
    for name in out.details["placeholders"]:
        _write(out.folder / name, out.causes.get(name))


def _write(path: Path, cause: str | None) -> None:
    """A model gives the cause, a figure says that it is unavailable, and any other file is empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.parent.name == "models" or path.name == "model.json":
        path.write_text(json.dumps({"format": FORMAT, "unavailable": cause or NO_CAUSE}) + "\n", encoding="utf-8")
    else:
        path.write_text(EMPTY_FIGURE if path.suffix == ".svg" else "", encoding="utf-8")
