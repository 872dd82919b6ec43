"""Why rows are flagged: the variables most responsible, and whether the rows lie together."""

import numpy as np

from mvflow.stats.covariance.screen.rows import Boundary

MOST_REASONS = 5
EXPLAINED_SHARE = 2 / 3

LEAST_CLUSTER_ROWS = 5
LEAST_CLUSTER_SHARE = 0.1
LEAST_COSINE = 0.6
MOST_CANDIDATES = 200


def responsible(boundary: Boundary, flagged: np.ndarray) -> list[np.ndarray]:
    """For each of the `flagged` rows, the numbers of the variables most responsible, the worst first.

    They are those with gross values, or else the fewest that make up two thirds of the squared distance.
    """
    excess = boundary.limits.excess(flagged)
    weights = np.where(excess > 1, excess, 0)
    counts = np.count_nonzero(weights, axis=1)
    if boundary.symmetry is not None and boundary.shape is not None:
        joint = np.flatnonzero(counts == 0)
        terms = np.maximum(boundary.shape.contributions(boundary.symmetry.scores(flagged[joint])), 0)
        weights[np.ix_(joint, boundary.symmetry.columns)] = terms
        running = np.cumsum(-np.sort(-terms, axis=1), axis=1)
        counts[joint] = 1 + np.count_nonzero(running < EXPLAINED_SHARE * running[:, -1:], axis=1)
    worst = np.argsort(-weights, axis=1, kind="stable")[:, :MOST_REASONS]
    return [variables[:count] for variables, count in zip(worst, counts, strict=True)]


def in_cluster(boundary: Boundary, flagged: np.ndarray, group_size: int) -> np.ndarray:
    """Which of the `flagged` rows leave the bulk in one direction, if a tenth of the group does."""
    least = max(LEAST_CLUSTER_ROWS, LEAST_CLUSTER_SHARE * group_size)
    if len(flagged) < least:
        return np.zeros(len(flagged), bool)
    directions = _directions(boundary, flagged)
    candidates = directions[:: len(directions) // MOST_CANDIDATES + 1]
    neighbours = max((directions @ candidate > LEAST_COSINE for candidate in candidates), key=np.count_nonzero)
    axis = directions[neighbours].sum(axis=0)
    together = directions @ axis > LEAST_COSINE * np.linalg.norm(axis)
    return together if np.count_nonzero(together) >= least else np.zeros(len(flagged), bool)


def _directions(boundary: Boundary, flagged: np.ndarray) -> np.ndarray:
    """A unit vector for each row, from its gross values and from its place beside the bulk."""
    excess = boundary.limits.excess(flagged)
    offsets = np.where(excess > 1, np.sign(flagged - boundary.limits.center), 0)
    if boundary.symmetry is not None and boundary.shape is not None:
        whitened = boundary.shape.whiten(boundary.symmetry.scores(flagged)).T
        offsets = np.hstack([offsets, whitened / boundary.cutoff])
    return offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
