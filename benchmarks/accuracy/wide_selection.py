"""What the shortcuts for wide tables do to the chosen subset, and to its error on new rows."""

from typing import Any, NamedTuple

import numpy as np

import mvflow
from benchmarks.measure import header, line

NEW_ROWS = 4000


class Case(NamedTuple):
    rows: int
    variables: int
    real: int  # variables in which the two groups differ
    apart: float  # in each of those
    tables: int  # to draw
    correlation: float = 0  # between neighbouring variables, which lets one that is not real help too

    def cells(self) -> list[str]:
        real = f"{self.real}, {self.apart:g} SD apart"
        real += f", correlated {self.correlation:g}" if self.correlation else ""
        return [f"{self.rows:,} × {self.variables}", real]

    def drawn(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        random, groups = np.random.default_rng(seed), np.arange(self.rows + NEW_ROWS) % 2
        x = random.normal(size=(len(groups), self.variables))
        for j in range(1, self.variables):
            x[:, j] = self.correlation * x[:, j - 1] + np.sqrt(1 - self.correlation**2) * x[:, j]
        x[:, random.permutation(self.variables)[: self.real]] += self.apart * groups[:, None]
        return x, groups


FORWARD = [
    Case(40, 500, 1, 2.0, 50),
    Case(40, 500, 3, 2.0, 50),
    Case(100, 500, 5, 1.0, 20),
    Case(500, 150, 5, 0.8, 8),
    Case(1000, 200, 200, 0.15, 4),
    Case(1000, 400, 10, 0.6, 4),
    Case(1000, 300, 60, 0.3, 4),
    Case(1000, 300, 300, 0.12, 4),
    Case(2000, 300, 50, 0.15, 4, correlation=0.8),
    Case(1000, 300, 300, 0.07, 6),
    Case(1500, 600, 600, 0.1, 3),
]
BOTH_WAYS = [
    Case(5000, 120, 10, 0.5, 6),
    Case(5000, 120, 120, 0.15, 6),
    Case(5000, 120, 10, 0.2, 6, correlation=0.9),
]


def chosen(case: Case, **settings: Any) -> list[str]:
    """The mean size of the chosen subset, and its mean error on new rows."""
    sizes, errors, rows = [], [], case.rows
    for seed in range(case.tables):
        x, groups = case.drawn(seed)
        x = x[:, mvflow.select(x[:rows], groups[:rows], **settings).selected]
        sizes.append(x.shape[1])
        errors.append(mvflow.discriminant(x[:rows], groups[:rows]).evaluate(x[rows:], groups[rows:]).rate)
    return [f"{np.mean(sizes):.1f}", f"{np.mean(errors):.1%}"]


def nested(case: Case) -> str:
    tables = (case.drawn(seed) for seed in range(case.tables))
    return f"{np.mean([mvflow.nested_error(x[: case.rows], groups[: case.rows]).rate for x, groups in tables]):.1%}"


if __name__ == "__main__":
    header("table", "real variables", "chosen", "error", "nested error", "chosen from the whole path", "error")
    for case in FORWARD:
        line(*case.cells(), *chosen(case), nested(case), *chosen(case, whole_path=True))
    print()
    header("table", "real variables", "chosen forward", "error", "chosen backward", "error")
    for case in BOTH_WAYS:
        line(*case.cells(), *chosen(case), *chosen(case, direction="backward"))
