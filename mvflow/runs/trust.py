"""Snakemake's metadata are the one record of how each result was made. Here is what to do where they do not apply.

Snakemake takes a file as current when it has no metadata about it, when the file has been emptied or rewritten from
another working directory, and when it was put back after a failed job. So each job has one more input, a stamp, which
is `ancient` and so ignored unless the job's results are in doubt.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake.io import IOFile, ancient, local
from snakemake.logging import logger

from mvflow.errors import InputError
from mvflow.runs.steps import Step
from mvflow.stages.stored import CONFIG
from mvflow.tables.spelling import inert

OWN_FOLDER = Path(".snakemake/mvflow")
STAMP = str(OWN_FOLDER / "results-in-doubt")  # a folder, as Snakemake passes over a file whose content is the same
SAME_DATE_SECONDS = 1e-3


def stamp(step: Step, in_doubt: bool) -> str:
    os.makedirs(STAMP, exist_ok=True)
    if not in_doubt:
        return local(ancient(STAMP))
    os.utime(STAMP)
    # It counts only if some output is older, and an archive from another time zone can date them all ahead.
    now, present = os.path.getmtime(STAMP), [file for file in step.paths if file.is_file()]
    if present and all(file.stat().st_mtime >= now for file in present):
        os.utime(present[0], (now - 60, now - 60))
    return local(STAMP)


@dataclass(frozen=True)
class Metadata:
    """What Snakemake knows about a step's files, on the local disk or in storage."""

    workflow: Any
    path_modifier: Any

    def changed_params(self, step: Step) -> list[str]:
        record = self._record(step.marker)
        return [key for key, value in step.params.items() if not record or repr(value) not in record.params]

    def is_in_doubt(self, step: Step) -> bool:
        doubtful = [file for file in step.paths if not self.is_as_left(file) and not self._is_edited_config(file)]
        if doubtful and step.main_file.exists():  # Snakemake's own reason would name only the stamp
            if step.marker in doubtful:
                cause = "no job from this working directory is known to have finished it"
            elif changed := self.changed_params(step):
                cause = f"it was made with another {', '.join(changed)}"
            else:
                cause = f"{doubtful[0]} is missing or changed"
            logger.info(inert(f"{step.main_file} is out of date, as {cause}."))
        return bool(doubtful)

    def check_free(self, step: Step) -> None:
        """Refuse to go on if a file of the user's lies where a result would be written."""
        listed = step.files()
        unlisted = [step.folder / name for name in step.outputs if name not in listed]
        folders = sorted({parent for file in unlisted for parent in file.parents})
        unknown = [file for file in unlisted if os.path.lexists(file) and not self._was_output(file, step)]
        in_the_way = [*filter(os.path.isfile, folders), *unknown]
        if in_the_way and not step.has_damaged_record():
            raise InputError(
                f"mvflow did not write {os.path.abspath(in_the_way[0])} and will not replace it. "
                "Move it, rename the analysis, or choose another results folder (--out)."
            )

    def _was_output(self, file: Path, step: Step) -> bool:
        """Metadata outlive their files, so they count only for an unchanged file or one of the last job's."""
        record, last_job = self._record(file), step.marker.exists() and self._record(step.marker)
        return self.is_as_left(file) or bool(record and last_job and record.params == last_job.params)

    def _is_edited_config(self, file: Path) -> bool:
        """The stored config is there to be edited and run, so an edit alone does not make a job replace it."""
        return file.name == CONFIG and file.is_file() and file.stat().st_size > 0 and bool(self._record(file))

    def is_as_left(self, file: Path) -> bool:
        output = self._as_output(file)
        record, stored = self.workflow.persistence.metadata(output), output.storage_object
        if not record or not (stored.exists() if stored else file.is_file()):
            return False
        return abs((stored.mtime() if stored else file.stat().st_mtime) - record.endtime) < SAME_DATE_SECONDS

    def _record(self, file: Path) -> Any:
        return self.workflow.persistence.metadata(self._as_output(file))

    def _as_output(self, file: Path) -> Any:
        return IOFile(self.path_modifier.modify(str(file)))
