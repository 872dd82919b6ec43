"""Time and peak memory of one call, on Linux, and the tables that show them."""

import ctypes
import gc
import re
import time
from collections.abc import Callable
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


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def header(*titles: str) -> None:
    line(*titles)
    print("|---" * len(titles) + "|")


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{2 if seconds < 10 else 0}f} s"
