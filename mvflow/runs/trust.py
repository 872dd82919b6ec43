"""The one check besides Snakemake's own: for results that its metadata do not describe.

Snakemake takes a result as current when its metadata are gone, when a run from another working directory has rewritten
it, when it was cut short, or when it was put back after a failed job. So each job has one more input, a stamp, which
is `ancient` and so ignored, unless the job's results are in doubt.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local
from snakemake.logging import logger

from mvflow.runs.steps import Step
from mvflow.runs.stored import CONFIG
from mvflow.tables.spelling import inert

STAMP = ".snakemake/mvflow/results-in-doubt"  # a folder, as Snakemake would pass over a file whose content is the same


def stamp(in_doubt: bool) -> str:
    os.makedirs(STAMP, exist_ok=True)
    if in_doubt:
        os.utime(STAMP)
    return local(STAMP if in_doubt else ancient(STAMP))


def is_in_doubt(step: Step, metadata: Callable[[Path], Any]) -> bool:
    """Whether the results must be rebuilt, though Snakemake cannot see it. `metadata` gives its record of an output."""
    cause = _doubt(step, metadata)
    if cause and step.main_file.exists():
        logger.info(inert(f"{step.label} is out of date, as {cause}."))
    return cause is not None


def _doubt(step: Step, metadata: Callable[[Path], Any]) -> str | None:
    receipt, files = step.receipt_file, {name: step.folder / name for name in step.outputs}
    if not receipt.exists():
        return "no receipt says that its last job finished"
    if changed := step.changed_params():
        is_known = all(map(metadata, [receipt, *files.values()]))
        if not is_known or metadata(receipt).endtime != receipt.stat().st_mtime:
            return (
                f"its results were made with another {', '.join(changed)}" if step.receipt else "its receipt is empty"
            )
    for name, file in files.items():
        size = file.stat().st_size if file.is_file() else None
        is_edited_config = name == CONFIG and size
        if size is None or (size != step.receipt.get("sizes", {}).get(name, size) and not is_edited_config):
            return f"{file.relative_to(step.root)} is missing or changed"
    return None
