"""Means and centred cross-products, and a square root of the cross-products."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import BLOCK_CELLS, map_blocks, take_rows

# Cross-products lose this factor of precision; up to it they still agree with a QR factor to about 1e-11.
SAFE_CONDITION = 1e5


class Moments(NamedTuple):
    rows: int
    mean: np.ndarray
    products: np.ndarray  # centred

    @property
    def covariance(self) -> np.ndarray:
        return self.products / (self.rows - 1)

    def negated(self) -> Moments:
        """Merging the result takes these rows out."""
        return Moments(-self.rows, self.mean, -self.products)


def merge(parts: Sequence[Moments]) -> Moments:
    """The moments of several sets of rows together."""
    if len(parts) == 1:
        return parts[0]
    counts = np.array([part.rows for part in parts])
    shifts = np.array([part.mean for part in parts]) - parts[0].mean
    shift = counts @ shifts / counts.sum()
    shifts -= shift
    products = sum(part.products for part in parts) + (shifts.T * counts) @ shifts
    return Moments(int(counts.sum()), parts[0].mean + shift, products)


def moments(x: np.ndarray, rows: np.ndarray | None = None) -> Moments:
    return merge(map_blocks(_block_moments, x, rows, least=4 * x.shape[1]))


def _block_moments(block: np.ndarray) -> Moments:
    mean = np.add.reduce(block) / len(block)
    centred = block - mean
    return Moments(len(block), mean, centred.T @ centred)


class Root(NamedTuple):
    """`matrix.T @ matrix` is the centred cross-products. It has no more rows than columns, and may be singular."""

    rows: int
    mean: np.ndarray
    matrix: np.ndarray


def root(x: np.ndarray, rows: np.ndarray | None = None) -> Root:
    """As precise as a QR factor of the centred rows, and as quick as cross-products where those suffice."""
    n, p = len(x if rows is None else rows), x.shape[1]
    if n <= 4 * p or n * p <= BLOCK_CELLS // 10:
        x = take_rows(x, rows)
        mean = np.add.reduce(x) / n
        return Root(n, mean, compact(x - mean))
    _, mean, products = moments(x, rows)
    scale = np.sqrt(products.diagonal())
    if scale.all():
        correlation = products / scale / scale[:, None]
        eigenvalues = np.linalg.eigvalsh(correlation)
        if eigenvalues[0] * SAFE_CONDITION > eigenvalues[-1]:
            return Root(n, mean, np.linalg.cholesky(correlation).T * scale)
    factors = map_blocks(lambda block: compact(block - mean), x, rows, least=4 * p)
    return Root(n, mean, compact(np.vstack(factors)))


def compact(matrix: np.ndarray) -> np.ndarray:
    """A matrix with the same cross-products and no more rows than columns."""
    return np.asarray(np.linalg.qr(matrix, mode="r")) if len(matrix) > matrix.shape[1] else matrix
