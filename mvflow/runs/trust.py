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

from mvflow.runs.steps import Step

STAMP = ".snakemake/mvflow/results-in-doubt"  # a folder, as Snakemake would pass over a file whose content is the same


def stamp(in_doubt: bool) -> str:
    os.makedirs(STAMP, exist_ok=True)
    if in_doubt:
        os.utime(STAMP)
    return local(STAMP if in_doubt else ancient(STAMP))


def doubt(step: Step, params: dict[str, str], metadata: Callable[[Path], Any]) -> str | None:
    """Why the results must be rebuilt, if Snakemake cannot see that. `metadata` gives its record of an output."""
    stored, done = step.stored, step.stored.state("done")
    if "params" not in stored.receipt or not done.exists():
        return "no record says that its last job finished"
    if damaged := stored.damaged_file(step.outputs):
        return f"{damaged.relative_to(stored.root)} is missing or changed"
    changed = [key for key in params if params[key] != stored.receipt["params"].get(key)]
    if not changed:
        return None
    files = [done, stored.state("json"), *(stored.folder / name for name in step.outputs)]
    is_known = all(map(metadata, files)) and metadata(done).endtime == done.stat().st_mtime
    return None if is_known else f"its results were made with another {', '.join(changed)}"
