"""What ending a forward search early does to the chosen subset, and to its error on new rows."""

import numpy as np

import mvflow
from benchmarks.measure import header, line

NEW_ROWS = 2000
# Rows, variables, how many of them are real, how far apart each real one puts the two groups, and tables to draw.
CASES = [
    (40, 500, 1, 2.0, 50),
    (40, 500, 3, 2.0, 50),
    (100, 500, 5, 1.0, 20),
    (500, 150, 5, 0.8, 8),
    (1000, 200, 200, 0.15, 6),
    (1000, 300, 300, 0.12, 4),
]


def simulate(rows: int, variables: int, real: int, apart: float, seed: int) -> list[float]:
    """The size and the error of the subset that is chosen by default, and from the whole path."""
    groups = np.arange(rows + NEW_ROWS) % 2
    x = np.random.default_rng(seed).normal(size=(len(groups), variables))
    x[:, :real] += apart * groups[:, None]
    found = []
    for whole_path in (False, True):
        chosen = x[:, mvflow.select(x[:rows], groups[:rows], whole_path=whole_path).selected]
        rule = mvflow.discriminant(chosen[:rows], groups[:rows])
        found += [chosen.shape[1], rule.evaluate(chosen[rows:], groups[rows:]).rate]
    return found


if __name__ == "__main__":
    header("table", "real variables", "chosen", "error", "chosen from the whole path", "error")
    for rows, variables, real, apart, tables in CASES:
        size, error, whole_size, whole_error = np.mean(
            [simulate(rows, variables, real, apart, seed) for seed in range(tables)], axis=0
        )
        cells = [f"{size:.1f}", f"{error:.1%}", f"{whole_size:.1f}", f"{whole_error:.1%}"]
        line(f"{rows:,} × {variables}", f"{real}, {apart:g} SD apart", *cells)
