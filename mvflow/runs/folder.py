"""What the processes that work in one results folder share: its locks and the causes of failures."""

import atexit
import fcntl
import shutil
import sys
from pathlib import Path
from typing import IO

from mvflow.runs.ledger import STATE

# A lock lasts while its file is open, so a killed run cannot leave one behind.
_held: dict[Path, IO[str]] = {}


def tell(message: str) -> None:
    """Write to the terminal, even while Snakemake's output is being held back."""
    print(message, file=sys.__stderr__, flush=True)


def claim(results: Path) -> bool:
    """Take the folder, a resolved path, for this run. Says whether another run had to finish first."""
    if results in _held:
        return False
    _held[results] = _lock_file(results, "run")
    waited = _acquire(_held[results], results)
    with _lock_file(results, "jobs") as jobs:  # the jobs of a killed run can outlive it
        waited |= _acquire(jobs, results)
    shutil.rmtree(results / STATE / "failures", ignore_errors=True)
    atexit.register(_tell_failures, results)  # after Snakemake's last words; a module has no `onerror`
    return waited


def lock_job(results: Path) -> IO[str]:
    file = _lock_file(results, "jobs")
    fcntl.flock(file, fcntl.LOCK_SH)
    return file


def failure_file(results: Path, analysis: str, stage: str) -> Path:
    """Where a job leaves the cause of its failure."""
    return results / STATE / "failures" / analysis / f"{stage}.txt"


def failures(results: Path) -> list[str]:
    """Why jobs of this run failed. Stages that met the same cause give it once."""
    paths = sorted((results / STATE / "failures").rglob("*.txt"))
    return list(dict.fromkeys(path.read_text(encoding="utf-8") for path in paths))


def _tell_failures(results: Path) -> None:
    for cause in failures(results):
        tell(f"Error: {cause}")


def _lock_file(results: Path, name: str) -> IO[str]:
    (results / STATE).mkdir(parents=True, exist_ok=True)
    return (results / STATE / f"{name}.lock").open("a+")


def _acquire(file: IO[str], results: Path) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        tell(f"Waiting for another run to finish in {results}")
        fcntl.flock(file, fcntl.LOCK_EX)
        return True
    return False
