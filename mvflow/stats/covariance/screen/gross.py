"""Gross values: those far beyond all the nearer values of their variable, in its own units."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import median

CORE_SHARE = 0.6  # so many of the rows are taken to be good
LEAST_RATIO = 6.0
CHANCE = 0.002  # that a normal row of a small group has a gross value
ROW_SPREADS = 2.5
TIED_POWER = 0.5


class Limits(NamedTuple):
    """A value is gross if it is further than `reach` from `center`."""

    center: np.ndarray
    reach: np.ndarray

    def excess(self, x: np.ndarray) -> np.ndarray:
        """Each value's deviation as a multiple of the limit."""
        return np.abs(x - self.center) / self.reach


def fit_limits(x: np.ndarray, center: np.ndarray) -> Limits:
    """Walk outwards from the median, and stop at the first value that is too far for the spread of those before it."""
    n, p = x.shape
    deviations = np.abs(x - center)
    ordered = np.sort(deviations, axis=0)
    ties = np.count_nonzero(ordered == 0, axis=0)
    # A value that fills half the rows says nothing of the spread, so there the walk is over the other values.
    skipped = np.where(2 * ties >= n, ties, 0)
    passed = np.arange(1, n + 1)[:, None]
    informative = np.maximum(passed - skipped, 1)
    spread = np.sqrt(np.cumsum(ordered**2, axis=0) / (informative**TIED_POWER * passed ** (1 - TIED_POWER)))
    reach = spread * _ratios(n, p)[informative - 1]
    stops = (ordered[1:] > reach[:-1]) & (passed[:-1] - skipped >= CORE_SHARE * (n - skipped))
    last = np.vstack([stops, np.ones(p, bool)]).argmax(axis=0)
    reach = reach[last, np.arange(p)]
    reach[reach == 0] = np.inf
    return Limits(center, reach * _allowance((deviations / reach).max(axis=1)))


def _ratios(n: int, p: int) -> np.ndarray:
    """How many spreads are too far after 1 to n values: Student's quantile, by Wallace's approximation."""
    z = NormalDist().inv_cdf(CHANCE / (2 * p))
    df = np.maximum(np.arange(n), 2)
    return np.maximum(np.sqrt(df * np.expm1(z**2 * (df - 1.0) / (df - 0.5) ** 2)), LEAST_RATIO)


def _allowance(largest: np.ndarray) -> float:
    """Among many long-tailed variables most rows have a far value, so a row's must be far among the rows' too."""
    logs = np.log(np.maximum(largest, 1e-3))
    middle = median(logs)
    return max(1.0, np.exp(middle + ROW_SPREADS * 1.4826 * median(np.abs(logs - middle))))
