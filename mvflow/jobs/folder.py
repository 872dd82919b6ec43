"""What the processes that work in one results folder share: its locks and the causes of failures.

`state` is the resolved path of the folder's bookkeeping.
"""

import atexit
import fcntl
import shutil
from pathlib import Path
from typing import IO

from mvflow.errors import InputError
from mvflow.terminal import tell

LAST_RUN = "last-run"  # what the run that holds the lock shares with its jobs
FAILURES = Path(LAST_RUN, "failures")

# A lock lasts while its file is open, so a killed run cannot leave one behind.
_held: dict[Path, IO[str]] = {}


def claim(state: Path) -> None:
    """Take the folder for this run, once any other has finished."""
    if state in _held:
        return
    _held[state] = _lock_file(state, "run")
    _acquire(_held[state], state)
    with _lock_file(state, "jobs") as jobs:  # the jobs of a killed run can outlive it
        _acquire(jobs, state)
    shutil.rmtree(state / LAST_RUN, ignore_errors=True)
    (state / LAST_RUN).mkdir(exist_ok=True)
    atexit.register(_tell_failures, state)  # after Snakemake's last words; a module has no `onerror`


def lock_job(state: Path) -> IO[str]:
    file = _lock_file(state, "jobs")
    fcntl.flock(file, fcntl.LOCK_SH)
    return file


def failure_file(state: Path, root: Path, stage: str) -> Path:
    return state / FAILURES / root.name / f"{stage}.txt"


def failures(state: Path) -> list[str]:
    """Why jobs of this run failed. Stages that met the same cause give it once."""
    paths = sorted((state / FAILURES).rglob("*.txt"))
    return list(dict.fromkeys(filter(None, (path.read_text(encoding="utf-8") for path in paths))))


def failed_folders(state: Path) -> set[str]:
    return {path.parent.name for path in (state / FAILURES).rglob("*.txt")}


def _tell_failures(state: Path) -> None:
    for cause in failures(state):
        tell(f"Error: {cause}")


def _lock_file(state: Path, name: str) -> IO[str]:
    try:
        state.mkdir(parents=True, exist_ok=True)
        return (state / f"{name}.lock").open("a+")
    except OSError as error:
        raise InputError(
            f"Cannot write results to {state.parent}: {error.strerror}. Choose another folder (--out)."
        ) from None


def _acquire(file: IO[str], state: Path) -> None:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        tell(f"Waiting for another run to finish in {state.parent}")
        fcntl.flock(file, fcntl.LOCK_EX)
    except OSError as error:
        raise InputError(
            f"Cannot lock {state.parent} against other runs, as its file system has no `flock` ({error.strerror}). "
            "Choose a folder on another disk (--out)."
        ) from None
