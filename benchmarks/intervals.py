"""How often the 95% intervals of `error_rate` cover the truth: `python -m benchmarks.intervals [trials]`.

The truth is how the rule that was fitted to all of a simulated table does on a large fresh one.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

import mvflow

FRESH_ROWS = 4000  # in each group


class Study(NamedTuple):
    """Normal groups, `apart` standard deviations from one another."""

    units: tuple[int, ...]  # of each group: its rows, or its blocks
    apart: float
    variables: int = 4
    block_rows: tuple[int, ...] = (1,)  # the blocks' sizes, in turn
    shared: float = 0  # the share of a row's variance that is its block's
    spanning: bool = False  # each block has rows of every group
    rule: str = "lda"


STUDIES = {
    "50 + 50 rows": Study((50, 50), 2),
    "10 + 10 rows": Study((10, 10), 2),
    "15 + 150 rows": Study((15, 150), 2),
    "8 + 200 rows, QDA": Study((8, 200), 2.5, 3, rule="qda"),
    "6 + 30 + 120 rows": Study((6, 30, 120), 2.5),
    "12 groups of 4 rows": Study((4,) * 12, 4, 12),
    "10 + 60 rows, mostly no error": Study((10, 60), 5),
    "30 + 30 rows, barely apart": Study((30, 30), 0.7),
    "20 + 40 rows, no difference": Study((20, 40), 0),
    "20 + 20 blocks of 5": Study((20, 20), 2, block_rows=(5,), shared=0.7),
    "6 + 6 blocks of 10": Study((6, 6), 2, block_rows=(10,), shared=0.5),
    "8 + 40 blocks of 1 to 12": Study((8, 40), 2, block_rows=(1, 3, 12), shared=0.8),
    "15 + 15 blocks of near copies": Study((15, 15), 2, block_rows=(4,), shared=0.98),
    "10 + 20 blocks, mostly no error": Study((10, 20), 4.5, block_rows=(6,), shared=0.9),
    "15 + 15 blocks of unrelated rows": Study((15, 15), 2, block_rows=(8,)),
    "8 blocks that span the groups": Study((8, 8), 2, block_rows=(10,), shared=0.5, spanning=True),
}
SCHEMES = {"loo": {"scheme": "loo"}, "5 × 10 folds": {"scheme": "kfold", "repeats": 5}}


def draw(study: Study, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A table, its groups and its blocks."""
    sizes = np.concatenate([np.resize(study.block_rows, count) for count in study.units])
    groups = np.repeat(np.repeat(np.arange(len(study.units)), study.units), sizes)
    blocks = np.repeat(np.arange(len(sizes)), sizes)
    if study.spanning:
        blocks %= study.units[0]
    of_block, of_row = (random.normal(size=(count, study.variables)) for count in (len(sizes), len(groups)))
    x = np.sqrt(study.shared) * of_block[blocks] + np.sqrt(1 - study.shared) * of_row
    x[np.arange(len(x)), groups] += study.apart / np.sqrt(2)
    return x, groups, blocks


def coverage(study: Study, trials: int, scheme: str, repeats: int = 1) -> pd.Series:
    """The share of trials in which each interval covers its truth, and the weighted interval's mean width."""
    random = np.random.default_rng(1)
    fresh = Study((FRESH_ROWS,) * len(study.units), study.apart, study.variables)
    fresh_x, fresh_groups, _ = draw(fresh, random)
    outcomes = []
    for _ in range(trials):
        x, groups, blocks = draw(study, random)
        named_blocks = blocks if max(study.block_rows) > 1 else None
        found = mvflow.error_rate(x, groups, study.rule, scheme, blocks=named_blocks, repeats=repeats)
        truth = mvflow.discriminant(x, groups, study.rule).evaluate(fresh_x, fresh_groups)
        rates = truth.by_group["rate"].to_numpy()
        outcomes.append(
            {
                "rate": _covers(found.interval, rates[groups].mean()),
                "weighted": _covers(found.weighted_interval, truth.weighted_rate),
                "first group": _covers(found.by_group[["low", "high"]].to_numpy()[0], rates[0]),
                "auc": _covers(found.auc_interval, truth.auc),
                "width": np.ptp(found.weighted_interval),
            }
        )
    return pd.DataFrame(outcomes).mean()


def _covers(interval, truth: float) -> bool:
    return interval[0] <= truth <= interval[1]


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for title, settings in SCHEMES.items():
        table = pd.DataFrame({name: coverage(study, trials, **settings) for name, study in STUDIES.items()}).T
        print(f"{title}, {trials} trials", table.round(3).to_string(), sep="\n", flush=True)
