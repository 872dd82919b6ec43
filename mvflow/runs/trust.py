"""Finds the results that Snakemake would trust wrongly, and has it rebuild them.

Snakemake compares params with its own metadata. It takes a result as current when those are gone, when another working
directory has since rewritten the result, when the file was cut short, or when a failed job's outputs were put back.
So every job has one more input, a stamp. It is `ancient`, and so ignored, unless the results are in doubt.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local

from mvflow.runs.steps import Step

STAMP = ".snakemake/mvflow/results-in-doubt"  # a folder, as Snakemake would pass over a file whose content is the same

Metadata = Callable[[Path], Any]  # Snakemake's record of an output, or None


def stamp(in_doubt: bool) -> str:
    os.makedirs(STAMP, exist_ok=True)
    if not in_doubt:
        return local(ancient(STAMP))
    os.utime(STAMP)
    return local(STAMP)


def doubt(step: Step, recipe: dict[str, str], metadata: Metadata) -> str | None:
    """Why the results must be rebuilt, if Snakemake cannot see that for itself."""
    stored, changed = step.stored, step.changes(recipe)
    if "sizes" not in stored.receipt or not stored.state("done").exists():
        return "no record says that its last job finished"
    if damaged := stored.damaged_file(step.outputs):
        return f"{damaged.relative_to(stored.root)} is missing or changed"
    if changed and not _is_known_to_snakemake(step, metadata):
        return f"its results were made with another {', '.join(changed)}"
    return None


def _is_known_to_snakemake(step: Step, metadata: Metadata) -> bool:
    done = step.stored.state("done")
    files = [done, step.stored.state("json"), *(step.stored.folder / name for name in step.outputs)]
    return all(metadata(file) for file in files) and metadata(done).endtime == done.stat().st_mtime
