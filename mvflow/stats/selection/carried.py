"""Each row's D² from each group, carried along a path in single precision.

A D² is a sum of squares of terms, each linear in the row. A step adds or removes few terms, so most of the sum stays.
Arrays of terms are groups × terms × coordinates.
"""

import numpy as np

from mvflow.stats.core.blocks import column_squares, in_threads

MOST_GROWTH = 1.3  # the sums are worked out afresh once their rounding could be this many times larger


class Carried:
    def __init__(self, blocks: list[np.ndarray]) -> None:
        self.blocks, self.subset = blocks, np.empty(0, int)  # each block has a column for each row
        self.squared: list[np.ndarray] = []  # groups × rows for each block
        self.size = 0.0  # of all the terms that went into the sums, which bounds their rounding

    def move_to(self, subset: np.ndarray, terms: np.ndarray, change: np.ndarray | None) -> None:
        """`terms` give the subset's D² afresh, and `change` its difference from the last subset's."""
        if self.squared and np.array_equal(subset, self.subset):
            return
        if change is None or self.size + size_of(change) > MOST_GROWTH * size_of(terms):
            self.squared, self.size = self._sums(terms), size_of(terms)
        else:
            sign = 1 if len(subset) > len(self.subset) else -1
            with np.errstate(all="ignore"):
                for squared, difference in zip(self.squared, self._sums(change), strict=True):
                    squared += sign * difference
            self.size += size_of(change)
        self.subset = subset

    def _sums(self, terms: np.ndarray) -> list[np.ndarray]:
        flat = terms.reshape(-1, terms.shape[2]).astype(np.float32)

        def sums(points: np.ndarray) -> np.ndarray:
            with np.errstate(all="ignore"):  # a row that overflows is never settled by these sums
                return column_squares((flat @ points).reshape(*terms.shape[:2], points.shape[1]))

        return in_threads(sums, self.blocks, len(flat) * sum(points.shape[1] for points in self.blocks) / 8)


def size_of(terms: np.ndarray) -> float:
    """The largest sum of squares of one group's terms."""
    return float(column_squares(terms).sum(axis=1).max())
