"""Runs one stage as a Snakemake job."""

import gc
import logging
import os
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from mvflow.errors import MvflowError, UnavailableError
from mvflow.runs.folder import failure_file, lock_job
from mvflow.runs.ledger import Ledger, file_signature
from mvflow.runs.notes import note_lines
from mvflow.stages.results import RECORD, Results, read_record

SECONDS_BETWEEN_PROGRESS = 3


def main(snakemake: Any) -> int:
    """Run the job that `describe` made, and return its exit status."""
    gc.set_threshold(100_000)  # the default collects hundreds of times during the imports, to no end
    job = snakemake.params.job
    results, log = Path(job["results"]), snakemake.log[0]
    _capture_output(log, f"{job['name']}: {job['stage']}")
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


def _run(job: dict[str, Any], declared: dict[str, str]) -> None:
    results = Path(job["results"])
    ledger = Ledger(results / job["folder"], job["stage"])
    files = {key: Path(declared.pop(key, path)) for key, path in job["files"].items()}
    upstream = {stage: Path(record).parent for stage, record in declared.items()}
    if job["stage"] == "index":
        upstream = {folder: results / folder for folder in job["settings"]["folders"]}
    made_from = {"recipe": job["recipe"], "signatures": {key: file_signature(files[key]) for key in files}}

    if not made_from.items() <= ledger.entry.items():
        ledger.clear_dependents()
    ledger.clear()
    index = Ledger(results, "index")
    if job["folder"] in index.entry.get("upstream", []) and not (ledger.root / "report.html").exists():
        index.clear()  # it quotes a report that has gone

    ledger.start_draft()
    try:
        _write(job, upstream | files, Results(job["stage"], ledger.draft))
    except MvflowError:  # what the stage wrote, such as the differences from R, explains the failure
        ledger.publish(_written(ledger.draft), list(upstream))
        raise
    ledger.publish(_written(ledger.draft), list(upstream), **made_from)


def _write(job: dict[str, Any], inputs: dict[str, Path], out: Results) -> None:
    if job["stage"] == "index":
        import_module("mvflow.report.index").write_index(list(inputs.values()), out.path("index.html"))
    elif job["stage"] == "report":
        _require_a_result(inputs)
        import_module("mvflow.stages.report.run").run(inputs, job["settings"], out)
        out.path("config.yaml").write_text(job["config"], encoding="utf-8")
    else:
        import_module(f"mvflow.stages.{job['stage']}.run").run(inputs, job["settings"], out)
        out.close()


def _require_a_result(stages: dict[str, Path]) -> None:
    records = [read_record(folder) for stage, folder in stages.items() if stage != "clean"]
    if not any(record["summary"] for record in records):
        causes = note_lines([note for record in records for note in record["notes"]])
        raise UnavailableError("\n  ".join(["Nothing could be computed.", *causes]))


def _written(draft: Path) -> list[str]:
    """The files of a draft, with the record that marks the stage as finished last."""
    names = [path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()]
    return sorted(names, key=lambda name: (name == RECORD, name))


def _cause(error: Exception, job: dict[str, Any], log: str) -> str:
    if isinstance(error, MvflowError | OSError):
        return f"{job['name']}: {error}"
    if isinstance(error, MemoryError):
        return f"{job['name']}: {job['stage']} ran out of memory. Give it more, or use fewer rows or variables."
    traceback.print_exception(error)
    return f"{job['name']}: {job['stage']} failed unexpectedly with {error!r}. See {os.path.abspath(log)}"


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
