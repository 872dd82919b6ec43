"""Work on cache-sized blocks of rows, on threads.

Matrices are rows × variables with each column contiguous, as pandas holds them. The blocks never depend on
the number of threads, so neither do the results.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

BLOCK_CELLS = 120_000
BAND_ROWS = 48
LEAST_THREADED_CELLS = 15_000  # in a group; a smaller fit is mostly Python, which runs on one thread at a time
MOST_THREADED_CELLS = 5_000_000  # a larger fit has threads of its own, and two at once would double the memory


_this_thread = threading.local()


@cache
def _blas(has_scipy: bool) -> ThreadpoolController:
    """A controller knows only the libraries loaded before it, and SciPy brings a BLAS of its own."""
    return ThreadpoolController()


def thread_count() -> int:
    """OMP_NUM_THREADS, which Snakemake sets to a rule's threads, or else every core that we may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdigit():
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For runs of small products. BLAS's own threads gain nothing on them, and on a busy machine cost tenfold."""
    blas = _blas("scipy.linalg" in sys.modules)
    is_limited = hasattr(_this_thread, "busy") or all(library.num_threads == 1 for library in blas.lib_controllers)
    with nullcontext() if is_limited else blas.limit(limits=1):
        yield


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], cells: float = np.inf
) -> list[Result]:
    """`work` on each item, in order. A job of few cells in all is quicker on one thread."""
    if len(items) < 2 or cells < 2 * BLOCK_CELLS or not _has_spare_threads():
        return [work(item) for item in items]
    with _pool() as pool:
        return list(pool.map(work, items))


def stream_in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], pays: bool
) -> Iterator[Result]:
    """As `in_threads`, for items that are too many or too large to hold at once. The caller may stop early."""
    if not pays or not _has_spare_threads():
        yield from map(work, items)
        return
    with _pool() as pool:
        running: deque[Future[Result]] = deque()
        for future in _submitted(pool, work, items):
            running.append(future)
            if len(running) > thread_count():
                yield running.popleft().result()
        yield from (future.result() for future in running)


def folds_share_threads(cells: int, groups: int = 1) -> bool:
    """Whether it pays to fit several folds of a table at once."""
    return LEAST_THREADED_CELLS * groups <= cells <= MOST_THREADED_CELLS


def _submitted[Item, Result](
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    """An item that cannot be made fails in its turn, after the earlier ones, as it would on one thread."""
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed


def _has_spare_threads() -> bool:
    return not hasattr(_this_thread, "busy") and thread_count() > 1


@contextmanager
def _pool() -> Iterator[ThreadPoolExecutor]:
    """Work on its threads starts no further ones."""
    with (
        one_blas_thread(),
        ThreadPoolExecutor(thread_count(), initializer=setattr, initargs=(_this_thread, "busy", True)) as pool,
    ):
        yield pool


def spans(count: int, width: float, least: int = 64) -> list[slice]:
    """Slices that cut `count` rows of `width` cells into blocks."""
    step = max(int(BLOCK_CELLS / width), least)
    return [slice(start, start + step) for start in range(0, max(count, 1), step)]


def take_rows(x: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    return x if rows is None else x.T.take(rows, axis=1).T


def take_columns(x: np.ndarray, columns: Sequence[int] | np.ndarray) -> np.ndarray:
    return x.T.take(columns, axis=0).T


def map_blocks[Result](
    work: Callable[[np.ndarray], Result], x: np.ndarray, rows: np.ndarray | None = None, least: int = 64
) -> list[Result]:
    """`work` on each block of `x`, or of the numbered `rows` of it."""
    if rows is None:
        return in_threads(lambda span: work(x[span]), spans(len(x), x.shape[1], least))
    return in_threads(lambda span: work(take_rows(x, rows[span])), spans(len(rows), x.shape[1], least))


def per_row(work: Callable[[np.ndarray], np.ndarray], x: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """The results of `work`, whose last axis is a block's rows, joined."""
    parts = map_blocks(work, x, rows)
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def project(x: np.ndarray, center: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """(x − center) @ axes, without a centred copy of x."""
    out = np.empty((axes.shape[1], len(x)))
    blocks = spans(len(x), x.shape[1])
    in_threads(lambda span: np.matmul(axes.T, (x[span] - center).T, out=out[:, span]), blocks)
    return out.T


def lower_product(lower: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`lower @ matrix`, in bands that skip most of the triangle's zeros. SciPy's own would hold up other threads."""
    product = np.empty(matrix.shape)
    for start in range(0, len(lower), BAND_ROWS):
        end = start + BAND_ROWS
        np.matmul(lower[start:end, :end], matrix[:end], out=product[start:end])
    return product


def column_squares(matrix: np.ndarray) -> np.ndarray:
    """The sum of squares of each column, also in a stack of matrices."""
    return np.einsum("...ij,...ij->...j", matrix, matrix)


def median(values: np.ndarray) -> float:
    """As `np.median`, several times quicker: one split, and no search for NaN."""
    half = len(values) // 2
    split = np.partition(values, half)
    return split[half] if len(values) % 2 else (split[:half].max() + split[half]) / 2
