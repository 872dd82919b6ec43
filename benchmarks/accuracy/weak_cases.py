"""Simulated cases at the edge of what the screen can do. They have no targets."""

from typing import NamedTuple

import numpy as np

import mvflow
from benchmarks.measure import header, line

SAMPLES = 200


class Case(NamedTuple):
    """Normal variables with one correlation. The first `faulty` rows are moved by `shift`, in SD."""

    title: str
    rows: int
    variables: int
    correlation: float = 0.5
    faulty: int = 0
    shift: tuple[float, ...] = ()
    log_sd: float = 0  # if not 0, the variables are lognormal


CASES = [
    Case("lognormal, correlation 0.9", 22, 9, correlation=0.9, log_sd=1),
    Case("lognormal", 8, 4, log_sd=1),
    Case("lognormal, SD of the log 2", 30, 5, log_sd=2),
    Case("lognormal, SD of the log 2", 200, 5, log_sd=2),
    Case("one value moved 5 SD", 30, 4, faulty=1, shift=(5,)),
    Case("one value moved 5 SD", 40, 100, faulty=1, shift=(5,)),
    Case("one value moved 10 SD", 40, 100, faulty=1, shift=(10,)),
    Case("one value moved 10 SD", 8, 4, faulty=1, shift=(10,)),
    Case("one value moved 20 SD", 5, 4, faulty=1, shift=(20,)),
    Case("a fifth of the rows break a correlation of 0.95", 200, 5, 0.95, faulty=40, shift=(1.2, -1.2)),
    Case("a third of the rows break a correlation of 0.95", 200, 5, 0.95, faulty=67, shift=(1.2, -1.2)),
]


def report() -> bool:
    header("case", "size", "clean rows flagged", "faulty rows found")
    for case in CASES:
        rng = np.random.default_rng(0)
        flagged = np.array([mvflow.outliers(_draw(case, rng)).flagged for _ in range(SAMPLES)])
        found = f"{flagged[:, : case.faulty].mean():.0%}" if case.faulty else "–"
        line(case.title, f"{case.rows} × {case.variables}", f"{flagged[:, case.faulty :].mean():.1%}", found)
    return True


def _draw(case: Case, rng: np.random.Generator) -> np.ndarray:
    common, own = rng.normal(size=(case.rows, 1)), rng.normal(size=(case.rows, case.variables))
    x = np.sqrt(case.correlation) * common + np.sqrt(1 - case.correlation) * own
    x[: case.faulty, : len(case.shift)] += case.shift
    return np.exp(case.log_sd * x) if case.log_sd else x
