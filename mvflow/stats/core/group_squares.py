"""Each group's means and sums of squares. No p × p matrix is formed, so any number of variables will do."""

from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, map_blocks
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import is_noise


class GroupSquares(NamedTuple):
    """Both are groups × variables."""

    means: np.ndarray
    squares: np.ndarray  # about those means, and exactly 0 for a variable that is constant in the group


def group_squares(sample: Sample) -> GroupSquares:
    def learn() -> GroupSquares:
        means, squares = zip(*(_mean_and_squares(sample.table.x, rows) for rows in sample.members), strict=True)
        return GroupSquares(np.array(means), np.array(squares))

    return sample.learned("group squares", learn)


def unless_rounding(squares: np.ndarray, rows: int, size: np.ndarray) -> np.ndarray:
    """The sums of squares, with 0 for any that is only the rounding of values of this size."""
    return np.where(is_noise(np.sqrt(squares / rows), size), 0, squares)


def _mean_and_squares(x: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first = x[rows[0]]  # summing from here keeps a constant variable's mean exact
    mean = first + np.sum(map_blocks(lambda block: (block - first).sum(axis=0), x, rows), axis=0) / len(rows)
    squares = np.sum(map_blocks(lambda block: column_squares(block - mean), x, rows), axis=0)
    return mean, unless_rounding(squares, len(rows), mean)
