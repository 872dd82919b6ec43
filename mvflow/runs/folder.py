"""What the processes that work in one results folder share: its locks and the causes of failures."""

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


def lock_run(results: Path) -> bool:
    """Wait until the folder, a resolved path, is ours. False if it already was."""
    if results in _held:
        return False
    _held[results] = _lock(results, "run", fcntl.LOCK_EX)
    _lock(results, "jobs", fcntl.LOCK_EX).close()  # the jobs of a killed run can outlive it
    shutil.rmtree(results / STATE / "failures", ignore_errors=True)
    return True


def lock_job(results: Path) -> IO[str]:
    return _lock(results, "jobs", fcntl.LOCK_SH)


def failure_file(results: Path, analysis: str, stage: str) -> Path:
    """Where a job leaves the cause of its failure."""
    return results / STATE / "failures" / analysis / f"{stage}.txt"


def failures(results: Path) -> list[str]:
    """Why jobs of this run failed. Stages that met the same cause give it once."""
    paths = sorted((results / STATE / "failures").rglob("*.txt"))
    return list(dict.fromkeys(path.read_text(encoding="utf-8") for path in paths))


def tell_failures(results: Path) -> None:
    for cause in failures(results):
        tell(f"Error: {cause}")


def _lock(results: Path, name: str, mode: int) -> IO[str]:
    (results / STATE).mkdir(parents=True, exist_ok=True)
    file = (results / STATE / f"{name}.lock").open("a+")
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        tell(f"Waiting for another run to finish in {results}")
        fcntl.flock(file, mode)
    return file
