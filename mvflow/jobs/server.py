"""Imports the stages once, and forks workers that run the single-threaded jobs. Imports outlast a small job's work.

The jobs could be `run:` blocks in Snakemake's own process only under --force-use-threads, which a module cannot set.
"""

import atexit
import gc
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

lazy from mvflow.jobs.job import main, peak_mb
lazy from mvflow.jobs.warm_up import warm_up

# A process with threads cannot fork safely.
ONE_THREAD = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}
# A fresh fork is slow until it has touched its memory, so a worker takes further jobs until it has grown to this.
MOST_WORKER_MB = 300
SECONDS_FOR_IDLE_WORKERS = 0.02


@cache
def private_folder() -> tempfile.TemporaryDirectory:
    """Only this user can enter it, and it lasts as long as this process."""
    return tempfile.TemporaryDirectory(prefix="mvflow-")


@cache
def start() -> str:
    """Start the server, once. Returns its address, which is empty if this system gives it no socket."""
    command = [sys.executable, "-m", __name__, os.path.join(private_folder().name, "server")]
    library = Path(__file__).parents[2]  # so that it imports this very mvflow
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, cwd=library, env=os.environ | ONE_THREAD, stdin=pipe, stdout=pipe, text=True)
    atexit.register(process.wait)
    atexit.register(process.kill)
    assert process.stdout
    return process.stdout.readline().strip()


def serve(address: str) -> None:
    """Fork a worker whenever a job finds none idle."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # stop without a traceback
    try:
        listener = socket.create_server(address, family=socket.AF_UNIX, backlog=socket.SOMAXCONN)
    except OSError:  # as when the path is too long for a socket
        return
    listener.setblocking(False)
    print(address, flush=True)

    gc.disable()
    warm_up()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nothing waits for the workers
    while _job_comes(listener):
        time.sleep(SECONDS_FOR_IDLE_WORKERS)
        if select.select([listener], [], [], 0)[0] and not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            with suppress(KeyboardInterrupt):  # which Ctrl-C raises again once a job has loaded R
                _work(listener)
            os._exit(0)


def _job_comes(listener: socket.socket) -> bool:
    """Wait for a job, or for the run's end. That closes standard input, even if the run is killed."""
    return sys.stdin not in select.select([sys.stdin, listener], [], [])[0]


def _work(listener: socket.socket) -> None:
    """Run jobs until one fails, the worker has grown too large, or the run ends."""
    is_spent = False
    while not is_spent and _job_comes(listener):
        # Another worker may be quicker to accept, and the job's command may have been killed.
        with suppress(BlockingIOError, ConnectionError), listener.accept()[0] as connection:
            connection.setblocking(True)
            folder, job, log = map(os.fsdecode, connection.makefile("rb").read().split(b"\0"))
            os.chdir(folder)
            status = main(job, log)
            is_spent = status != 0 or peak_mb() > MOST_WORKER_MB
            connection.sendall(b"%d" % status)


if __name__ == "__main__":
    serve(sys.argv[1])
