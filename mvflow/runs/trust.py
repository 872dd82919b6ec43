"""Snakemake's metadata are the one record of how each result was made. Here is what to do where they do not apply.

Snakemake takes a file as current when it has no metadata about it, when the file has been emptied or rewritten from
another working directory, and when it was put back after a failed job. So each job has one more input, a stamp, which
is `ancient` and so ignored unless the job's results are in doubt.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient, local
from snakemake.logging import logger

from mvflow.errors import InputError
from mvflow.runs.steps import Step
from mvflow.stages.results import RECORD
from mvflow.stages.stored import CONFIG
from mvflow.tables.spelling import inert

STAMP = ".snakemake/mvflow/results-in-doubt"  # a folder, as Snakemake would pass over a file whose content is the same

Metadata = Callable[[Path], Any]  # Snakemake's record of an output, or None


def stamp(in_doubt: bool) -> str:
    os.makedirs(STAMP, exist_ok=True)
    if in_doubt:
        os.utime(STAMP)
    return local(STAMP if in_doubt else ancient(STAMP))


def is_in_doubt(step: Step, metadata: Metadata) -> bool:
    """Whether a result is not as Snakemake left it. A file of the user's in a result's place is refused."""
    files = [step.folder / name for name in step.outputs]
    changed = [file for file in [*files, step.marker] if not _is_as_left(file, metadata(file))]
    if not changed:
        return False
    # Metadata outlive a deleted folder, so they show that a file is ours only while the marker is there.
    _check_free(step, [file for file in files if not (step.marker.exists() and metadata(file))])
    doubtful = [file for file in changed if not _is_edited_config(file, metadata(file))]
    if doubtful and step.main_file.exists():
        logger.info(inert(f"{step.main_file} is out of date, as {_cause(step, metadata, doubtful[0])}."))
    return bool(doubtful)


def changed_params(step: Step, metadata: Metadata) -> list[str]:
    record = metadata(step.marker)
    return [key for key, value in step.params.items() if not record or repr(value) not in record.params]


def _cause(step: Step, metadata: Metadata, file: Path) -> str:
    """Snakemake's own reason would name only the stamp."""
    if not _is_as_left(step.marker, metadata(step.marker)):
        return "no job from this working directory is known to have finished it"
    changed = changed_params(step, metadata)
    return f"it was made with another {', '.join(changed)}" if changed else f"{file} is missing or changed"


def _is_as_left(file: Path, record: Any) -> bool:
    return bool(record) and file.is_file() and file.stat().st_mtime == record.endtime


def _is_edited_config(file: Path, record: Any) -> bool:
    """The stored config is there to be edited and run, so an edit alone does not make a job replace it."""
    return bool(record) and file.name == CONFIG and file.is_file() and file.stat().st_size > 0


def _check_free(step: Step, files: list[Path]) -> None:
    """Refuse to go on if any of these is there, and the stage does not say that it wrote it."""
    ours = step.files()
    if ours == [RECORD]:  # the record is damaged, and no longer says which files are ours
        return
    files = [file for file in files if str(file.relative_to(step.folder)) not in ours]
    folders = sorted({parent for file in files for parent in file.parents})
    for path in [*filter(os.path.isfile, folders), *filter(os.path.lexists, files)]:
        raise InputError(
            f"mvflow did not write {os.path.abspath(path)} and will not replace it. "
            "Move it, rename the analysis, or choose another results folder (--out)."
        )
