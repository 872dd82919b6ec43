"""Time and peak memory of one call, on Linux, and the tables that show them."""

import ctypes
import gc
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

ENOUGH_SECONDS = 1  # repeat a quick call for this long, and keep its best time


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # the peak above what was in use before the call
    result: Any


def measure(call: Callable[[], Any], enough: float = ENOUGH_SECONDS, pause: float = 0.2) -> Measured:
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed memory unseen
    time.sleep(pause)  # the last contender's BLAS threads stop spinning
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times, peak = _megabytes("VmRSS"), [], 0.0
    while sum(times) < enough or not times:
        result = None
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        peak = peak or _megabytes("VmHWM")
    return Measured(min(times), peak - before, result)


def job_peaks(call: Callable[[], Any]) -> tuple[float, dict[str, float]]:
    """The seconds of a run, and each job's peak memory. Snakemake's own samples are too sparse to catch it."""
    peaks, start = {}, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(call)
        while not wait([run], timeout=0.05).done:
            for output in Path("/proc").glob("[0-9]*/fd/1"):
                with suppress(OSError, IndexError):  # the process has ended
                    if (log := output.readlink()).suffix == ".log":
                        peaks[log.stem] = _megabytes("VmHWM", output.parts[2])
        run.result()
    return time.perf_counter() - start, peaks


def _megabytes(field: str, process: str = "self") -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def header(*titles: str) -> None:
    line(*titles)
    print("|---" * len(titles) + "|")


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{2 if seconds < 10 else 0}f} s"
