"""The bulk of a group: a tight core of rows, grown until the next rows are too far from it."""

from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, median
from mvflow.stats.covariance.screen.gross import CORE_SHARE

LEAST_RIDGE = 0.01
RIDGE = 0.25
SPREADS = 3.0
SMALL = 2.0
CONCENTRATION_STEPS = 3
GROWTH_STEPS = 10


class Shape(NamedTuple):
    """The mean of some rows, and their covariance with a ridge."""

    center: np.ndarray
    whitener: np.ndarray
    ridge: float
    span: np.ndarray | None = None  # with more variables than rows, the axes that `center` and `whitener` refer to

    def squared(self, z: np.ndarray) -> np.ndarray:
        """The rows' squared Mahalanobis distances."""
        if self.span is None:
            return column_squares(self.whitener @ (z - self.center).T)
        inside = z @ self.span
        outside = column_squares((z - inside @ self.span.T).T)
        return column_squares(self.whitener @ (inside - self.center).T) + outside / self.ridge

    def contributions(self, z: np.ndarray) -> np.ndarray:
        """A term for each row and variable. A row's terms add up to its squared distance."""
        if self.span is None:
            centred = z - self.center
            return centred * (centred @ self.whitener.T @ self.whitener)
        centred = z - self.span @ self.center
        inside = centred @ self.span
        weighted = (inside @ self.whitener.T @ self.whitener - inside / self.ridge) @ self.span.T
        return centred * (weighted + centred / self.ridge)


class Bulk(NamedTuple):
    shape: Shape
    squared: np.ndarray  # a fitted row's is what it would be if left out
    cutoff: float  # squared


def find_bulk(z: np.ndarray, eligible: np.ndarray) -> Bulk:
    """The bulk of the `eligible` rows. With more variables than rows the work is done in the rows' span."""
    span, variables = None, z.shape[1]
    if variables > len(z):
        span, coordinates = np.linalg.qr(z.T)
        z = coordinates.T
    kept = _core(z, eligible, variables)
    for _ in range(GROWTH_STEPS):
        shape, squared = _fit(z, kept, variables)
        cutoff = _cutoff(squared[kept], variables)
        grown = kept | (eligible & (squared <= cutoff))
        if (grown == kept).all():
            break
        kept = grown
    return Bulk(shape._replace(span=span), squared, cutoff)


def _core(z: np.ndarray, eligible: np.ndarray, variables: int) -> np.ndarray:
    size = min(max(int(np.ceil(CORE_SHARE * len(z))), 4), np.count_nonzero(eligible))

    def nearest(squared: np.ndarray) -> np.ndarray:
        squared = np.where(eligible, squared, np.inf)
        return squared <= np.partition(squared, size - 1)[size - 1] * (1 + 1e-9)

    def concentrated(rows: np.ndarray) -> tuple[float, np.ndarray]:
        for _ in range(CONCENTRATION_STEPS):
            shape, squared = _fit(z, rows, variables)
            rows = nearest(squared)
        return -np.log(shape.whitener.diagonal()).sum(), rows

    ball = nearest(np.einsum("ij,ij->i", z, z))
    if len(z) < 3 * variables:
        return ball
    return min(concentrated(ball), concentrated(eligible), key=lambda found: found[0])[1]


def _fit(z: np.ndarray, rows: np.ndarray, variables: int) -> tuple[Shape, np.ndarray]:
    from scipy.linalg.lapack import dpotrf, dtrtri

    fitted = z[rows]
    m = len(fitted)
    center = np.add.reduce(fitted) / m
    fitted -= center
    ridge = LEAST_RIDGE + RIDGE * min(variables / m, 2)
    covariance = fitted.T @ fitted / (m - 1)
    covariance.flat[:: len(center) + 1] += ridge
    shape = Shape(center, dtrtri(dpotrf(covariance, lower=True)[0], lower=True)[0], ridge)
    squared = shape.squared(z)
    leverage = squared[rows] * m / (m - 1) ** 2
    squared[rows] = (m - 2) * m / (m - 1) * leverage / np.maximum(1 - leverage, 1e-12)
    return shape, squared


def _cutoff(squared: np.ndarray, variables: int) -> float:
    roots = np.cbrt(squared)
    middle = median(roots)
    spread = max(1.4826 * median(np.abs(roots - middle)), middle * np.sqrt(2 / (9 * variables)))
    return (middle + SPREADS * (1 + SMALL / np.sqrt(len(roots))) * spread) ** 3
