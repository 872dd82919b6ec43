"""Runs one stage as a Snakemake job."""

import gc
import logging
import os
import sys
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from mvflow.errors import MvflowError, UnavailableError
from mvflow.runs.folder import failure_file, lock_job
from mvflow.runs.ledger import Ledger, file_signature
from mvflow.stages.results import RECORD, Results, read_record

SECONDS_BETWEEN_PROGRESS = 3


def main(snakemake: Any) -> int:
    """Run the job that `Plan.job` describes, and return its exit status."""
    gc.set_threshold(100_000)  # the default collects hundreds of times during the imports, to no end
    job = snakemake.params.job
    results, log = Path(job["results"]), snakemake.log[0]
    _capture_output(log, job["label"])
    failure = failure_file(results, job["folder"], job["stage"])
    with lock_job(results):
        failure.unlink(missing_ok=True)  # of an earlier attempt
        try:
            _run(job, dict(snakemake.input.items()))
        except Exception as error:
            cause = _cause(error, job, log)
            print(cause, file=sys.stderr)
            failure.parent.mkdir(parents=True, exist_ok=True)
            failure.write_text(cause, encoding="utf-8", errors="backslashreplace")
            return 1
    gc.freeze()  # spares the interpreter a last collection of every module
    return 0


def _run(job: dict[str, Any], declared: dict[str, Any]) -> None:
    stage = job["stage"]
    ledger = Ledger(Path(job["results"], job["folder"]), stage)
    files = {key: Path(declared.pop(key, path)) for key, path in job["files"].items()}
    made_from = {"recipe": job["recipe"], "signatures": {key: file_signature(files[key]) for key in files}}
    if any(ledger.entry.get(key) != value for key, value in made_from.items()):
        ledger.clear_dependents()
    ledger.clear()
    ledger.start_draft()

    out = Results(stage, ledger.draft)
    upstream = {name: Path(record).parent for name, record in declared.items()}
    try:
        _stage_function(job)(upstream | files, job["settings"], out)
    except MvflowError:  # what the stage wrote, such as the differences from R, explains the failure
        ledger.publish(_written(ledger.draft), list(upstream))
        raise
    if stage == "report":
        out.path("config.yaml").write_text(job["config"], encoding="utf-8")
    elif stage != "index":
        out.close()
    ledger.publish(_written(ledger.draft), list(upstream), **made_from)


def _stage_function(job: dict[str, Any]) -> Callable[..., None]:
    if job["stage"] == "index":
        return _index
    run = import_module(f"mvflow.stages.{job['stage']}").run

    def report(inputs: dict[str, Path], settings: dict[str, Any], out: Results) -> None:
        _require_a_result(inputs)
        run(inputs, settings, out)

    return report if job["stage"] == "report" else run


def _index(inputs: dict[str, Path], settings: dict[str, Any], out: Results) -> None:
    from mvflow.report.index import write_index

    write_index([out.folder.parents[1] / name for name in settings["folders"]], out.path("index.html"))


def _require_a_result(stages: dict[str, Path]) -> None:
    records = [read_record(folder) for stage, folder in stages.items() if stage != "clean"]
    if not any(record["summary"] for record in records):
        causes = [note["message"] for r in records for note in r["notes"] if note["kind"] == "unavailable"]
        raise UnavailableError("\n".join(["Nothing could be computed.", *dict.fromkeys(causes)]))


def _written(draft: Path) -> list[str]:
    """The files of a draft, with the record that marks the stage as finished last."""
    names = [path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()]
    return sorted(names, key=lambda name: (name == RECORD, name))


def _cause(error: Exception, job: dict[str, Any], log: str) -> str:
    if isinstance(error, MvflowError | OSError):
        return f"{job['name']}: {error}"
    if isinstance(error, MemoryError):
        return f"{job['label']} ran out of memory. Give it more, or use fewer rows or variables."
    traceback.print_exception(error)
    return f"{job['label']} met a fault in mvflow ({error!r}). {os.path.abspath(log)} has the details."


def _capture_output(log: str, label: str) -> None:
    """Send everything to the log, R's output too, and now and then a line of progress to the terminal."""
    terminal = open(os.dup(2), "w", buffering=1, errors="backslashreplace")  # noqa: SIM115
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    last_shown = time.monotonic()

    def is_due(record: logging.LogRecord) -> bool:
        nonlocal last_shown
        if time.monotonic() - last_shown < SECONDS_BETWEEN_PROGRESS:
            return False
        last_shown = time.monotonic()
        return True

    progress = logging.StreamHandler(terminal)
    progress.setFormatter(logging.Formatter("%(label)s: %(message)s", defaults={"label": label}))
    progress.addFilter(is_due)
    logger = logging.getLogger("mvflow")
    logger.setLevel(logging.INFO)
    logger.handlers = [logging.StreamHandler(), progress]
