"""Runs one stage as a Snakemake job. `Project.job` describes it."""

import gc
import hashlib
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

from mvflow.errors import MvflowError, UnavailableError
from mvflow.runs.folder import lock_job
from mvflow.runs.notes import note_lines
from mvflow.runs.placeholders import write_placeholder
from mvflow.runs.progress import Progress
from mvflow.runs.stored import Stored
from mvflow.stages.results import Results, read_record

Job = dict[str, Any]

log = logging.getLogger("mvflow")


def main(description: str, log_file: str) -> int:
    """Run the job in a JSON file, and return its exit status."""
    job = json.loads(Path(description).read_bytes()) | {"log": log_file}
    gc.set_threshold(100_000)  # the default collects hundreds of times during the imports, to no end
    began, state = time.monotonic(), Path(job["state"])
    _capture_output(job)
    failure = state / "failures" / Path(job["root"]).name / f"{job['stage']}.txt"
    with lock_job(state):
        failure.unlink(missing_ok=True)  # of an earlier attempt
        try:
            _run(job)
        except Exception as error:
            cause = _cause(error, job)
            failure.parent.mkdir(parents=True, exist_ok=True)
            failure.write_text(cause, encoding="utf-8", errors="backslashreplace")
            log.error("%s", cause)
            return 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    log.info("finished in %.2f s, with a peak of %.0f MB", time.monotonic() - began, peak)
    gc.freeze()  # spares the interpreter a last collection of every module
    return 0


def _run(job: Job) -> None:
    """Write to a draft folder, so that nothing is replaced unless the whole stage succeeds."""
    stored = Stored(Path(job["root"]), job["stage"])
    if job["stage"] == "index":
        upstream = {folder: Stored(stored.root / folder, "report") for folder in job["upstream"]}
    else:
        upstream = {stage: Stored(stored.root, stage) for stage in job["upstream"]}
    inputs = {name: other.folder for name, other in upstream.items()}
    inputs |= {key: Path(path) for key, path in job["tables"].items()}

    draft, failed = stored.state("draft"), Path(job["log"]).with_suffix(".failed")
    for folder in draft, failed:
        shutil.rmtree(folder, ignore_errors=True)
    draft.mkdir(parents=True)
    out = Results(job["stage"], draft)
    try:
        _write(job, inputs, out)
    except MvflowError as error:
        if not out.files or job["stage"] != "parity":
            raise
        shutil.move(draft, failed)  # the differences from R explain the failure
        raise MvflowError(f"{error} The job's files are in {failed.absolute()}.") from None
    else:
        _complete(job, out)
        _publish(job, stored, list(dict.fromkeys([*job["outputs"], *out.files])), _fingerprint(job, upstream))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(job: Job, inputs: dict[str, Path], out: Results) -> None:
    if job["stage"] == "index":
        import_module("mvflow.report.index").write_index(list(inputs.values()), out.path("index.html"))
    elif job["stage"] == "report":
        _require_a_result(inputs)
        import_module("mvflow.stages.report.run").run(inputs, job["settings"], out)
    else:
        import_module(f"mvflow.stages.{job['stage']}.run").run(inputs, job["settings"], out)
        out.close()


def _require_a_result(stages: dict[str, Path]) -> None:
    records = [read_record(folder) for stage, folder in stages.items() if stage != "clean"]
    if not any(record["summary"] for record in records):
        causes = note_lines([note for record in records for note in record["notes"]])
        raise UnavailableError("\n  ".join(["Nothing could be computed.", *causes]))


def _complete(job: Job, out: Results) -> None:
    """Give the draft every declared output."""
    for name, text in job["texts"].items():
        (out.folder / name).write_text(text, encoding="utf-8")
    for name in job["outputs"]:
        if not (out.folder / name).exists():
            write_placeholder(out.folder / name, getattr(out, "causes", {}).get(name))


def _fingerprint(job: Job, upstream: dict[str, Stored]) -> str:
    """Changes with anything that the results are made from, back to the tables."""
    parts = [job["params"], [other.receipt.get("fingerprint") for other in upstream.values()]]
    for path in job["tables"].values():  # the params lack those that a rule makes or storage holds
        with open(path, "rb") as file:
            parts.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _publish(job: Job, stored: Stored, written: list[str], fingerprint: str) -> None:
    """Move the draft into place, and remove the results that no longer belong with it."""
    stored.check_free(set(written) - set(job["outputs"]))  # the declared ones were checked before any job
    if fingerprint != stored.receipt.get("fingerprint") and stored.stage != "index":
        _remove_outdated(job, stored)
    for stage in job["retires"]:
        Stored(stored.root, stage).remove_all(job["keep"])
    files, draft = list(dict.fromkeys([*written, *job["texts"]])), stored.state("draft")
    stored.remove(set(stored.listed_files()) - set(files), job["keep"])

    stored.save_receipt({"files": files})  # first, so that a killed job's files are known as ours
    sizes = {name: (draft / name).stat().st_size for name in files}
    for name in written:
        (stored.folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.replace(draft / name, stored.folder / name)
    made_from = {key: job[key] for key in ("params", "upstream", "origin")}
    stored.save_receipt({"files": files, "sizes": sizes, "fingerprint": fingerprint, **made_from})


def _remove_outdated(job: Job, stored: Stored) -> None:
    """Delete what was computed from the stage's earlier results, so that no page shows those."""
    report, index = Stored(stored.root, "report"), Stored(stored.root.parent, "index")
    outdated = [Stored(stored.root, stage) for stage in job["outdates"]]
    if stored != report and report.was_made_from(stored.stage):
        outdated.append(report)
    if report in (stored, *outdated) and index.was_made_from(stored.root.name):
        outdated.append(index)
    for other in reversed(outdated):
        other.remove_all(job["keep"])


def _cause(error: Exception, job: Job) -> str:
    name = job["label"].removesuffix(f": {job['stage']}")
    if isinstance(error, MvflowError):
        return f"{name}: {error}"
    if isinstance(error, OSError):
        return f"{job['label']} could not use {error.filename or job['root']}: {error.strerror or error}."
    if isinstance(error, MemoryError):
        return f"{job['label']} ran out of memory. Give it more, or use fewer rows or variables."
    traceback.print_exception(error)
    return f"{job['label']} failed unexpectedly with {error!r}. See {os.path.abspath(job['log'])}"


def _capture_output(job: Job) -> None:
    """Send everything to the log, R's output too, and the progress to the terminal."""
    terminal = open(os.dup(2), "w", buffering=1, errors="backslashreplace")  # noqa: SIM115
    with open(job["log"], "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    to_file = logging.StreamHandler()
    to_file.addFilter(lambda record: not getattr(record, "done", 0))  # of a task, only its start
    log.setLevel(logging.INFO)
    log.handlers = [to_file, Progress(job["label"], terminal, job["progress"])]
