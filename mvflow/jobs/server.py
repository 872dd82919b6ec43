"""Imports the stages once, and forks for each job on one thread. On a small table, imports take longer than the work.

The jobs could be `run:` blocks in Snakemake's own process only under --force-use-threads, which a module cannot set.
"""

import atexit
import gc
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from socketserver import ForkingMixIn, StreamRequestHandler, UnixStreamServer

# A process with threads cannot fork safely.
ONE_THREAD = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
}


@cache
def private_folder() -> tempfile.TemporaryDirectory:
    """Only this user can enter it, and it lasts as long as this process."""
    return tempfile.TemporaryDirectory(prefix="mvflow-")


@cache
def start() -> str:
    """Start the server, once. Returns its address, which is empty if this system gives it no socket."""
    command = [sys.executable, "-m", __name__, os.path.join(private_folder().name, "server")]
    library = Path(__file__).parents[2]  # so that it imports this very mvflow
    process = subprocess.Popen(command, cwd=library, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, text=True)
    atexit.register(process.wait)
    atexit.register(process.kill)
    assert process.stdout
    return process.stdout.readline().strip()


class Handler(StreamRequestHandler):
    def handle(self) -> None:
        folder, job, log = map(os.fsdecode, self.rfile.read().split(b"\0"))
        os.chdir(folder)
        self.wfile.write(b"%d" % import_module("mvflow.jobs.job").main(job, log))


class Server(ForkingMixIn, UnixStreamServer):
    max_children = request_queue_size = 1024  # Snakemake limits the jobs
    parent = os.getppid()

    def service_actions(self) -> None:
        super().service_actions()
        if os.getppid() != self.parent:  # the run was killed
            sys.exit()


def serve(address: str) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # stop without a traceback
    try:
        server = Server(address, Handler)
    except OSError:  # as when the path is too long for a socket
        return
    print(address, flush=True)

    gc.disable()
    import_module("mvflow.jobs.warm_up").warm_up()
    gc.freeze()
    gc.enable()
    server.serve_forever()


if __name__ == "__main__":
    serve(sys.argv[1])
