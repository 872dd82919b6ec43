"""A process that imports the stages once, and forks a copy of itself for each job on one thread.

On a small table the imports take longer than the work. A fork keeps them, and still gives each job its own log, memory
and Matplotlib. The server listens in a folder that only its user can enter, and ends with the run.
"""

import atexit
import gc
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

# As Snakemake sets them for a job on one thread.
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
NO_ARROW_THREAD = {"JE_ARROW_MALLOC_CONF": "background_thread:false"}  # a process with threads cannot fork safely
IMPORTED_ON_FIRST_USE = (
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "matplotlib.style",
    "mvflow.tables.write",
    "pyarrow.dataset",
    "scipy.linalg",
    "scipy.special",
)


@cache
def private_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="mvflow-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@cache
def start() -> str | None:
    """Start the server unless it runs already, and give its address. Without one, each job does its own imports."""
    address = str(private_folder() / "server")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(address)
        except OSError:  # the path is too long for a socket, or the file system has none
            return None
        listener.listen(socket.SOMAXCONN)
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=Path(__file__).parents[2],  # so that it imports this very mvflow
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | dict.fromkeys(THREAD_SETTINGS, "1") | NO_ARROW_THREAD,
        )
    atexit.register(process.wait)
    atexit.register(process.kill)
    return address


def serve() -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # stop without a traceback
    signal.signal(signal.SIGCHLD, _reap)
    listener = socket.socket(fileno=int(sys.argv[1]))
    _import_stages()
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:  # it closes when the run is killed
        connection, _ = listener.accept()
        with connection:
            if os.fork() == 0:
                listener.close()
                _run_job(connection)
    shutil.rmtree(Path(listener.getsockname()).parent, ignore_errors=True)


def _reap(number: int, frame: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _import_stages() -> None:
    from mvflow.stages.catalog import STAGES

    gc.disable()
    usual = [name for name, stage in STAGES.items() if not stage.on_request]
    stages = [f"mvflow.stages.{name}.run" for name in (*usual, "report")]
    for module in "mvflow.runs.job", *stages, *IMPORTED_ON_FIRST_USE:
        import_module(module)
    gc.freeze()
    gc.enable()


def _run_job(connection: socket.socket) -> None:
    from mvflow.runs.job import main

    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        folder, job, log = map(os.fsdecode, connection.makefile("rb").read().split(b"\0"))
        os.chdir(folder)
        status = main(job, log)
        sys.stdout.flush()
        connection.sendall(str(status).encode())
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()
