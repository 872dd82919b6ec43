"""Runs one stage of one analysis."""

import ctypes
import gc
import json
import logging
import os
import resource
import shutil
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

from mvflow.errors import MvflowError
from mvflow.jobs.folder import failure_file, lock_job
from mvflow.stages.placeholders import write_placeholders
from mvflow.stages.results import Results
from mvflow.stages.stored import PAGES, Stored
from mvflow.terminal.progress import Progress

log = logging.getLogger("mvflow")

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # as in malloc.h


@dataclass(frozen=True)
class Job:
    """What a rule hands to its job, as JSON."""

    analysis: str  # empty for the index
    stage: str
    root: str  # as `Stored` has it
    inputs: dict[str, str]
    settings: dict[str, Any]
    outputs: list[str]
    planned: list[str]  # the stages of this analysis that the run's targets need
    switched_off: list[str]  # the stages whose results it removes
    configs: list[str]  # the run's own config files, which no job may replace or remove
    state: str  # the results folder's bookkeeping
    bars: str | None  # where `mvflow run` looks for progress bars

    @property
    def label(self) -> str:
        return f"{self.analysis}: {self.stage}" if self.analysis else self.stage


def main(job_file: str, log_file: str) -> int:
    """Run the job, and return its exit status."""
    _tune_memory()
    job, began = Job(**json.loads(Path(job_file).read_bytes())), time.monotonic()
    failure = failure_file(Path(job.state), Path(job.root), job.stage)
    with _output_captured(job, log_file), lock_job(Path(job.state)):
        failure.unlink(missing_ok=True)  # of an earlier attempt
        try:
            _run(job)
        except Exception as error:
            failure.parent.mkdir(parents=True, exist_ok=True)
            failure.write_text(_cause(error, job, log_file), encoding="utf-8", errors="backslashreplace")
            traceback.print_exception(error)
            return 1
        log.info("finished in %.2f s, with a peak of %.0f MB", time.monotonic() - began, peak_mb())
    return 0


def _tune_memory() -> None:
    gc.set_threshold(100_000)  # the default collects hundreds of times during the imports, to no end
    # glibc would return each step's arrays to the system, and a search would spend a third of its time asking again.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 16_000_000)
        mallopt(M_TRIM_THRESHOLD, 64_000_000)


def peak_mb() -> float:
    """Of this process."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _run(job: Job) -> None:
    """The stage writes to a draft folder, so that nothing is replaced unless all of it succeeds."""
    stored = Stored(Path(job.root), job.stage)
    out = Results(job.stage, stored.draft)
    shutil.rmtree(out.folder, ignore_errors=True)  # of a killed job
    out.folder.mkdir(parents=True)
    try:
        inputs = {name: Path(path) for name, path in job.inputs.items()}
        import_module(f"mvflow.stages.{job.stage}.run").run(inputs, job.settings, out)
        write_placeholders(out, job.outputs)
        out.close()
        _publish(job, stored, [*job.outputs, *out.files])
    finally:
        shutil.rmtree(out.folder)


def _publish(job: Job, stored: Stored, written: list[str]) -> None:
    """Put the draft in place, and leave no result beside it that it has made stale."""
    names = {name for name in written if os.path.realpath(stored.folder / name) not in job.configs}
    for later in stored.computed_from_it() if stored.differs_from_draft(names) else []:
        if later.stage in job.planned and later.stage not in PAGES:
            later.marker.unlink(missing_ok=True)  # its files stay until its own job succeeds
        else:
            later.remove(keep=job.configs)
    for stage in job.switched_off:
        Stored(stored.root, stage).remove(keep=job.configs)
    stored.publish(names, keep=job.configs)


def _cause(error: Exception, job: Job, log_file: str) -> str:
    if isinstance(error, MvflowError):
        return f"{job.analysis}: {error}"
    if isinstance(error, OSError):
        return f"{job.label} could not use {os.path.abspath(error.filename or job.root)}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"{job.label} ran out of memory. Give it more, or use fewer rows or variables."
    return f"{job.label} failed unexpectedly with {error!r}. See {os.path.abspath(log_file)}"


@contextmanager
def _output_captured(job: Job, log_file: str) -> Iterator[None]:
    """Send everything to the log, R's output too, and the progress to the terminal."""
    with open(os.dup(2), "w", buffering=1, errors="backslashreplace") as terminal, open(log_file, "w") as file:
        to_file = logging.StreamHandler()
        to_file.addFilter(lambda record: not getattr(record, "done", 0))  # of a task, only its start
        log.setLevel(logging.INFO)
        log.handlers = [to_file, Progress(job.label, terminal, job.bars)]
        _send_output_to(file)
        try:
            yield
        finally:
            _send_output_to(terminal)


def _send_output_to(file: TextIO) -> None:
    for stream in sys.stdout, sys.stderr:
        stream.flush()
        os.dup2(file.fileno(), stream.fileno())
