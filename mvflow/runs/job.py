"""Runs one step as a Snakemake job."""

import filecmp
import gc
import json
import logging
import os
import resource
import shutil
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from mvflow.errors import MvflowError
from mvflow.runs.folder import lock_job
from mvflow.runs.placeholders import write_placeholder
from mvflow.runs.stored import Stored
from mvflow.stages.results import RECORD, Results
from mvflow.terminal.progress import Progress

Job = dict[str, Any]  # a `Step`'s description, and what `Rules.command` adds

log = logging.getLogger("mvflow")


def main(description: str, log_file: str) -> int:
    """Run the job in a JSON file, and return its exit status."""
    gc.set_threshold(100_000)  # the default collects hundreds of times during the imports, to no end
    job, began = json.loads(Path(description).read_bytes()), time.monotonic()
    _capture_output(job, log_file)
    stored, state = Stored(Path(job["root"]), job["stage"]), Path(job["state"])
    failure = state / "failures" / stored.root.name / f"{stored.stage}.txt"
    with lock_job(state):
        failure.unlink(missing_ok=True)  # of an earlier attempt
        try:
            _publish(job, stored, _write_draft(job, stored))
        except Exception as error:
            failure.parent.mkdir(parents=True, exist_ok=True)
            failure.write_text(_cause(error, job, log_file), encoding="utf-8", errors="backslashreplace")
            traceback.print_exception(error)
            return 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    log.info("finished in %.2f s, with a peak of %.0f MB", time.monotonic() - began, peak)
    gc.freeze()  # spares the interpreter a last collection of every module
    return 0


def _write_draft(job: Job, stored: Stored) -> Results:
    """Nothing is replaced unless the whole stage succeeds."""
    out = Results(stored.stage, stored.receipt_file.with_suffix(".draft"))
    shutil.rmtree(out.folder, ignore_errors=True)
    out.folder.mkdir(parents=True)
    inputs = {name: Path(path) for name, path in job["inputs"].items()}
    import_module(f"mvflow.stages.{stored.stage}.run").run(inputs, job["settings"], out)
    out.details["placeholders"] = [name for name in job["outputs"] if name not in (RECORD, *out.files)]
    for name in out.details["placeholders"]:
        write_placeholder(out.folder / name, out.causes.get(name))
    out.close()
    return out


def _publish(job: Job, stored: Stored, draft: Results) -> None:
    """Move the draft into place, and remove the results that do not belong with it."""
    # The main file goes first, so that the files of a killed job are known as ours.
    names = dict.fromkeys([stored.main_file.name, *job["outputs"], *draft.files])
    paths = {name: os.path.realpath(stored.folder / name) for name in names}
    moved = [name for name in names if paths[name] not in job["keep"]]
    _, changed, _ = filecmp.cmpfiles(draft.folder, stored.folder, moved, shallow=False)
    outdated = stored.computed_from_it() if changed or not stored.main_file.exists() else []
    for other in *outdated, *(Stored(stored.root, stage) for stage in job["switched_off"]):
        other.remove(keep=job["keep"])
    stored.remove(keep={*job["keep"], *paths.values()})

    for name in moved:
        (stored.folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.replace(draft.folder / name, stored.folder / name)
    sizes = {name: os.path.getsize(stored.folder / name) for name in moved}
    stored.receipt_file.write_text(json.dumps(job["receipt"] | {"sizes": sizes}, indent=1), encoding="utf-8")
    shutil.rmtree(draft.folder)


def _cause(error: Exception, job: Job, log_file: str) -> str:
    if isinstance(error, MvflowError):
        return f"{job['analysis']}: {error}"
    if isinstance(error, OSError):
        return f"{job['label']} could not use {os.path.abspath(error.filename or job['root'])}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"{job['label']} ran out of memory. Give it more, or use fewer rows or variables."
    return f"{job['label']} failed unexpectedly with {error!r}. See {os.path.abspath(log_file)}"


def _capture_output(job: Job, log_file: str) -> None:
    """Send everything to the log, R's output too, and the progress to the terminal."""
    terminal = open(os.dup(2), "w", buffering=1, errors="backslashreplace")  # noqa: SIM115
    with open(log_file, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    to_file = logging.StreamHandler()
    to_file.addFilter(lambda record: not getattr(record, "done", 0))  # of a task, only its start
    log.setLevel(logging.INFO)
    log.handlers = [to_file, Progress(job["label"], terminal, job["progress"])]
