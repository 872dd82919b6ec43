"""A second cluster that stands well apart. Left among the rest, it would pass for skewness or for spread."""

import numpy as np

from mvflow.stats.core.blocks import column_squares

# The sizes that a cluster may have. The largest also counts the rows that are set aside already.
LEAST_ROWS = 3
LEAST_SHARE = 0.05
MOST_SHARE = 0.45
# In standard deviations. One normal cloud cut in two gives about 2.7, and a uniform one 3.5.
LEAST_SEPARATION = 5
CHANCE_SEPARATION = 8  # over √n, since few rows can give more by chance
STARTING_SHARE = 0.15  # the outermost rows, whose direction is tried first
SEARCH_STEPS = 3


def without_cluster(z: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """The `eligible` rows, less any that lie far out together in one direction. `z` is centred and standardised."""
    rows = np.flatnonzero(eligible)
    n = len(rows)
    set_aside = len(z) - n
    sizes = np.arange(max(LEAST_ROWS, int(LEAST_SHARE * n)), int(MOST_SHARE * len(z)) - set_aside + 1)
    if len(sizes) < 3:
        return eligible
    z = z[rows]
    squares = column_squares(z.T)
    outer = np.argsort(-squares, kind="stable")[: max(int(STARTING_SHARE * n), LEAST_ROWS)]
    for _ in range(SEARCH_STEPS):
        along = z @ z[outer].sum(axis=0)
        # A row must not vote for its own direction: among many variables that alone would set it apart.
        along[outer] = (along[outer] - squares[outer]) * len(outer) / (len(outer) - 1)
        order = np.argsort(-along, kind="stable")
        separations = _separations(along[order], sizes)
        outer = order[: sizes[separations.argmax()]]
    if separations.max() <= LEAST_SEPARATION + CHANCE_SEPARATION / np.sqrt(n):
        return eligible
    remaining = eligible.copy()
    remaining[rows[outer]] = False
    return remaining


def _separations(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each size, how far the mean of so many first values is from that of the rest, in the larger of their SDs."""
    powers = np.cumsum([values, values**2], axis=1)
    first, first_square = powers[:, sizes - 1] / sizes
    rest, rest_square = (powers[:, -1:] - powers[:, sizes - 1]) / (len(values) - sizes)
    variance = np.maximum(first_square - first**2, rest_square - rest**2)
    return (first - rest) / np.sqrt(np.maximum(variance, 1e-12))
