"""The bulk of a group: a tight core of rows, grown until the next rows are too far from it."""

from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, lower_product, median
from mvflow.stats.core.scatter import TIE, lower_inverse
from mvflow.stats.covariance.screen.apart import without_cluster
from mvflow.stats.covariance.screen.ordered import NORMAL_QUARTILE

LEAST_CORE = 4
CONCENTRATION_STEPS = 3
ROWS_TO_CONCENTRATE = 3  # for each variable; with fewer, any set of rows looks tight
GROWTH_STEPS = 10
CUTOFF_SPREADS = 3
LEAST_CUTOFF = 3.5  # ties in one or two variables can leave most rows at one small distance
LEAST_RIDGE = 0.01  # real relations are never quite straight, and less so once each variable is transformed
MOST_DEGREES = 60  # real rows' distances vary at least as much as a χ² with these degrees of freedom


class RidgedFit(NamedTuple):
    """The mean of some rows, and their covariance with a ridge."""

    center: np.ndarray
    whitener: np.ndarray  # lower triangular
    ridge: float
    span: np.ndarray | None = None  # with more variables than rows, the axes that `center` and `whitener` refer to

    def whiten(self, z: np.ndarray) -> np.ndarray:
        """Coordinates, a column for each row, in which Mahalanobis distance is Euclidean."""
        if self.span is None:
            return lower_product(self.whitener, (z - self.center).T)
        inside = z @ self.span
        outside = z - inside @ self.span.T
        return np.vstack([self.whitener @ (inside - self.center).T, outside.T / np.sqrt(self.ridge)])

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
    shape: RidgedFit
    squared: np.ndarray  # a fitted row's is what it would be if left out
    cutoff: float  # squared


def find_bulk(z: np.ndarray, eligible: np.ndarray, core_share: float, mean_skew: float) -> Bulk:
    """The bulk of the `eligible` rows. With more variables than rows the work is done in the rows' span."""
    span, variables = None, z.shape[1]
    if variables > len(z):
        span, coordinates = np.linalg.qr(z.T)
        z = coordinates.T
    size = min(max(round(core_share * len(z)), LEAST_CORE), int(np.count_nonzero(eligible)))
    kept = _nearest(column_squares(z.T), eligible, size)
    if len(z) >= ROWS_TO_CONCENTRATE * variables:
        shape, kept = _concentrate(z, kept, eligible, size)
        eligible = without_cluster(shape.whiten(z).T, eligible)  # growth would creep into a near one, row by row
    for _ in range(GROWTH_STEPS):
        shape, squared = _fit(z, kept, variables)
        cutoff = _cutoff(squared[kept], variables, mean_skew)
        entering = eligible & ~kept & (squared <= cutoff)
        if not entering.any():
            break
        kept |= entering
    return Bulk(shape._replace(span=span), squared, cutoff)


def _nearest(squared: np.ndarray, eligible: np.ndarray, size: int) -> np.ndarray:
    return eligible & (squared <= np.partition(squared[eligible], size - 1)[size - 1] * TIE)


def _concentrate(z: np.ndarray, core: np.ndarray, eligible: np.ndarray, size: int) -> tuple[RidgedFit, np.ndarray]:
    for _ in range(CONCENTRATION_STEPS):
        shape, squared = _fit(z, core, z.shape[1])
        core = _nearest(squared, eligible, size)
    return shape, core


def _fit(z: np.ndarray, rows: np.ndarray, variables: int) -> tuple[RidgedFit, np.ndarray]:
    """The shape of these rows, and every row's squared distance from those of them that are not itself."""
    fitted = z[rows]
    m = len(fitted)
    center = np.add.reduce(fitted) / m
    fitted -= center
    ridge = LEAST_RIDGE + min(variables / m, 2) / 4
    covariance = fitted.T @ fitted / (m - 1)
    covariance.flat[:: len(center) + 1] += ridge  # the diagonal
    shape = RidgedFit(center, lower_inverse(np.linalg.cholesky(covariance)), ridge)
    squared = column_squares(shape.whiten(z))
    leverage = squared[rows] * m / (m - 1) ** 2
    squared[rows] = (m - 2) * m / (m - 1) * leverage / np.maximum(1 - leverage, 1e-12)
    return shape, squared


def _cutoff(squared: np.ndarray, variables: int, mean_skew: float) -> float:
    """The cube root of a χ² is nearly normal. Its spread is measured, but never taken as less than the χ²'s own."""
    roots = np.cbrt(squared)
    middle = median(roots)
    measured = median(np.abs(roots - middle)) / NORMAL_QUARTILE
    of_chi2 = middle * np.sqrt(2 / (9 * min(variables, MOST_DEGREES)))
    spread = max(measured, of_chi2)
    # Few rows measure the spread roughly, and strong transforms that were fitted to them add their own error.
    doubt = np.clip(4 * mean_skew, 2, 4) / np.sqrt(len(roots))
    cutoff = (middle + CUTOFF_SPREADS * (1 + doubt) * spread) ** 3
    return max(cutoff, LEAST_CUTOFF**2)
