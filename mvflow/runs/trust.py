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
from mvflow.runs.stored import CONFIG

STAMP = ".snakemake/mvflow/results-in-doubt"  # a folder, as Snakemake would pass over a file whose content is the same


def stamp(in_doubt: bool) -> str:
    os.makedirs(STAMP, exist_ok=True)
    if in_doubt:
        os.utime(STAMP)
    return local(STAMP if in_doubt else ancient(STAMP))


def doubt(step: Step, params: dict[str, str], metadata: Callable[[Path], Any]) -> str | None:
    """Why the results must be rebuilt, if Snakemake cannot see that. `metadata` gives its record of an output."""
    stored, receipt = step.stored, step.stored.receipt_file
    if not receipt.exists():
        return "no receipt says that its last job finished"
    files = {name: stored.folder / name for name in step.outputs}
    changed = [key for key in params if params[key] != stored.receipt.get("params", {}).get(key)]
    if changed:
        is_known = all(map(metadata, [receipt, *files.values()]))
        if not is_known or metadata(receipt).endtime != receipt.stat().st_mtime:
            return f"its receipt does not give today's {', '.join(changed)}"
    for name, size in stored.receipt.get("sizes", {}).items():
        if name in files:
            found = files[name].stat().st_size if files[name].is_file() else None
            if found != size and not (name == CONFIG and found):  # the config is there to be edited
                return f"{files[name].relative_to(stored.root)} is missing or changed"
    return None
