"""The rows of the library's table, by name."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.library import classical, robust, searches
from benchmarks.library.case import Case, r
from benchmarks.measure import duration, header, line, measure

# Each takes the share of its full size to run at.
ROWS = {
    "rmvn": robust.rmvn,
    "outliers": robust.outliers,
    "mcd": robust.mcd,
    "ogk": robust.ogk,
    "mrcd": robust.mrcd,
    "pca": classical.pca,
    "cca": classical.cca,
    "loo": classical.leave_one_out,
    "predict": classical.fit_and_predict,
    "logistic": classical.logistic,
    "tall-paths": searches.tall_paths,
    "satellite-paths": searches.satellite_paths,
    "kfold-path": searches.kfold_path,
    "rda": searches.rda,
    "small-calls": classical.small_calls,
}


def main(names: Iterable[str] = ROWS, scale: float = 1) -> bool:
    """Print the named rows, and say whether every answer agrees with its peer's."""
    print("R's BLAS:", Path(r()('extSoftVersion()[["BLAS"]]')[0]).name, end="\n\n")
    header("work", "mvflow", "its memory", "peer", "peer's time", "its memory", "ratio", "goal", "same answer")
    agreed = [_print_case(case) for name in names for case in ROWS[name](scale)]
    return all(agreed)


def _print_case(case: Case) -> bool:
    ours = measure(case.ours)
    agreed = True
    for name, goal, call in case.peers:
        theirs = measure(call)
        r()("gc()")
        is_same = case.agree(np.asarray(ours.result), np.asarray(theirs.result))
        agreed &= is_same
        ratio = theirs.seconds / ours.seconds
        line(
            case.work,
            duration(ours.seconds),
            f"{ours.megabytes:.0f} MB",
            name,
            duration(theirs.seconds),
            f"{theirs.megabytes:.0f} MB",
            f"{ratio:.1f}×" if ratio < 20 else f"{ratio:.0f}×",
            f"{goal:g}× MISSED" if ratio < goal else f"{goal:g}×",
            "yes" if is_same else "NO",
        )
    return agreed
