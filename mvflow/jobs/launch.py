"""The command of every rule: `python launch.py [SERVER] JOB LOG`.

The rules send its errors to the log, as one that is interrupted while Python starts would print a traceback. Its
standard output is the terminal.
"""

import _socket  # `socket` only wraps it, and takes as long to import as Python does to start
import gc
import os
import sys


def on_server(address: str, job: str, log: str) -> int:
    """Have `server` run the job, and wait for its exit status."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(address)
        connection.sendall(b"\0".join(map(os.fsencode, [os.getcwd(), job, log])))
        connection.shutdown(_socket.SHUT_WR)
        return 0 if connection.recv(1) == b"0" else 1
    except ConnectionError:
        return 1


def here(job: str, log: str) -> int:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec
    from pathlib import Path

    # Load the mvflow that planned the job. Adding its folder to sys.path would put the host's NumPy before a
    # conda environment's.
    spec = PathFinder.find_spec("mvflow", [str(Path(__file__).parents[2])])
    assert spec and spec.loader
    sys.modules["mvflow"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["mvflow"])

    from mvflow.jobs.job import main

    os.dup2(1, 2)  # where the job shows its progress
    status = main(job, log)
    gc.freeze()  # spares the interpreter a last collection of every module
    return status


if __name__ == "__main__":
    *server, job, log = sys.argv[1:]
    try:
        sys.exit(on_server(server[0], job, log) if server else here(job, log))
    except KeyboardInterrupt:
        sys.exit(1)
