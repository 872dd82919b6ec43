"""Canonical correlations, as the cosines between the spans of two blocks of columns."""

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.moments import root
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Singular, is_dependent, is_noise


def orthonormal(matrix: np.ndarray, mean: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of the columns, and the coefficients that give it."""
    length = np.sqrt(column_squares(matrix))
    basis, triangle = np.linalg.qr(matrix)
    if is_noise(length / np.sqrt(n), mean).any() or not triangle.diagonal().all():
        raise Singular
    inverse = np.linalg.inv(triangle)
    if is_dependent(column_squares(inverse.T) * length**2).any():
        raise Singular
    return basis, inverse


def within_correlations(sample: Sample, split: int) -> np.ndarray | None:
    """Of the first `split` variables with the rest, about each group's mean. None if a block is then singular."""
    n = int(sample.counts.sum())
    if n - len(sample.groups) < len(sample.table.names):
        return None
    roots = [root(sample.table.x, sample.unless_all(rows)) for rows in sample.members if len(rows)]
    pooled, sizes = np.vstack([own.matrix for own in roots]), np.abs([own.mean for own in roots]).max(axis=0)
    try:
        first, second = (orthonormal(pooled[:, side], sizes[side], n)[0] for side in (slice(split), slice(split, None)))
    except Singular:
        return None
    return np.minimum(np.linalg.svd(first.T @ second, compute_uv=False), 1)
