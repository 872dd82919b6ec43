"""Whether the cross-validated error under imputation matches the error on new rows. This also draws docs/gaps.png."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import mvflow
from benchmarks.measure import header, line

NEW_ROWS = 2000
FIGURE = Path(__file__).parents[2] / "docs" / "gaps.png"


class Case(NamedTuple):
    rows: int
    variables: int
    rule: str
    chance: Callable[[np.ndarray, np.ndarray], np.ndarray | float]  # of a gap in each cell, given values and groups


def _where_the_first_is_high(x: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.outer(np.where(x[:, 0] > 0, 0.5, 0.1), np.arange(x.shape[1]) > 0)


CASES = {
    "10% of cells, at random": Case(200, 8, "lda", lambda x, groups: 0.1),
    "30% of cells, at random": Case(200, 8, "lda", lambda x, groups: 0.3),
    "More gaps where another value is high": Case(200, 8, "lda", _where_the_first_is_high),
    "More gaps in one group": Case(200, 8, "lda", lambda x, groups: np.where(groups, 0.45, 0.15)[:, None]),
    "High values missing": Case(200, 8, "qda", lambda x, groups: np.where(x > 0.5, 0.5, 0.05)),
    "20% of cells, 60 × 300": Case(60, 300, "rda", lambda x, groups: 0.2),
}


def simulate(case: Case, tables: int, folds: int = 10) -> pd.DataFrame:
    """Each table's errors: on new rows, cross-validated, and cross-validated after filling with the groups' means."""
    errors = []
    for seed in range(tables):
        random, p = np.random.default_rng(seed), case.variables
        groups = np.arange(case.rows + NEW_ROWS) % 2
        x = random.normal(size=(len(groups), 2)) @ random.normal(0, 0.7, (2, p)) + random.normal(size=(len(groups), p))
        x += np.outer(groups - 0.5, random.choice([-1, 1], p) * 2 / p**0.45)
        table = pd.DataFrame(x).mask(random.random(x.shape) < case.chance(x, groups))
        train, labels = table[: case.rows], groups[: case.rows]
        rule = mvflow.discriminant(train, labels, case.rule, gaps="impute")
        leaky = train.fillna(train.groupby(labels).transform("mean"))
        errors.append(
            {
                "new rows": rule.evaluate(table[case.rows :], groups[case.rows :]).rate,
                "cross-validated": mvflow.error_rate(
                    train, labels, case.rule, "kfold", folds=folds, gaps="impute"
                ).rate,
                "group means": mvflow.error_rate(leaky, labels, case.rule, "kfold", folds=folds).rate,
            }
        )
    return pd.DataFrame(errors)


def draw(results: dict[str, pd.DataFrame]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    series = [
        ("new rows", "Error on new rows", "s", "#222222"),
        ("cross-validated", "Cross-validated, imputed in each fold", "o", "#0072b2"),
        ("group means", "Cross-validated, filled with group means", "x", "#d55e00"),
    ]
    for place, (column, label, marker, color) in enumerate(series):
        values = 100 * pd.DataFrame({name: errors[column] for name, errors in results.items()})
        heights = np.arange(len(results)) + 0.2 * (place - 1)
        axes.errorbar(values.mean(), heights, xerr=2 * values.sem(), fmt=marker, color=color, ms=4.5, label=label)
    axes.set_yticks(range(len(results)), list(results))
    axes.set(xlabel="Mean error (%), ± 2 standard errors", xlim=(0, None), ylim=(len(results) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9, handletextpad=0.3, columnspacing=1)
    figure.savefig(FIGURE, dpi=110)


if __name__ == "__main__":
    found = {name: simulate(case, tables=60) for name, case in CASES.items()}
    header("gaps", "rule", "new rows", "cross-validated", "filled with group means")
    for name, errors in found.items():
        line(name, f"`{CASES[name].rule}`", *(f"{error:.1%}" for error in errors.mean()))
    draw(found)
