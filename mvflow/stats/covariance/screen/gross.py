"""Gross values: those far beyond all the nearer values of their variable, in its own units."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

from mvflow.stats.core.scatter import is_noise
from mvflow.stats.covariance.screen.ordered import CORE_SHARE, NORMAL_QUARTILE, Ordered

TIED_CORE_SHARE = 0.85  # of all rows; faults can outnumber the other values of a tied variable
LEAST_RATIO = 6.0  # of a gross deviation to the root mean square of the smaller ones
CHANCE = 0.002  # that a normal row of a small group has a gross value
ROW_SPREADS = 2.5  # how far a row's largest deviation must lie above the median row's, on a log scale

# At each of these skews, the limit on the long side is so many times further out.
SKEWS = (0, 1, 2)
STRETCHES = (1, 2, 6)

# Gross values are bunched when there are enough of them, and most lie within a factor of the middle one.
BUNCH_ROWS = 3
BUNCH_SHARE = 0.05
BUNCH_MAJORITY = 0.67
BUNCH_WIDTH = 1.4


class Limits(NamedTuple):
    """A value is gross if it is further from `center` than `below` or `above`."""

    center: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def excess(self, x: np.ndarray) -> np.ndarray:
        """Each value's deviation as a multiple of its limit."""
        deviations = x - self.center
        return np.maximum(deviations / self.above, deviations / -self.below)

    def allowing_for(self, skew: np.ndarray, excess: np.ndarray) -> Limits:
        """Further out on a variable's long side, unless its far values are bunched together as no tail is."""
        stretch = np.where(_is_bunched(excess), 1, np.interp(np.abs(skew), SKEWS, STRETCHES))
        below, above = np.where(skew < 0, stretch, 1), np.where(skew > 0, stretch, 1)
        return Limits(self.center, self.below * below, self.above * above)


def fit_limits(x: np.ndarray, ordered: Ordered) -> Limits:
    center = ordered.median
    deviations = np.abs(x - center)
    deviations[is_noise(deviations, center)] = 0
    reach = _reach(np.sort(deviations, axis=0), ordered)
    reach *= _allowance((deviations / reach).max(axis=1), x.shape[1])
    return Limits(center, reach, reach)


def _reach(deviations: np.ndarray, ordered: Ordered) -> np.ndarray:
    """Walk up each column of sorted deviations, and stop before the first that is too large for those passed."""
    n, p = deviations.shape
    passed = np.arange(1, n + 1)[:, None]
    # A value that fills half the rows says nothing of the spread, so there the walk is over the other values.
    ties = np.where(ordered.is_tied, ordered.ties, 0)
    others = np.maximum(passed - ties, 1) if ties.any() else passed
    spread = np.sqrt(np.cumsum(deviations**2, axis=0) / others)
    # Rare departures from the tied value get as little as half the room: a minority value is still within it.
    room = np.maximum(np.sqrt(np.sqrt(others / passed)), 0.5)
    reach = spread * (_ratios(n, p)[others - 1] * room)
    stops = np.ones_like(deviations, bool)
    stops[:-2] = deviations[1:-1] > reach[:-2]  # at the latest it stops before the largest, which must not judge itself
    enough_others = np.minimum(CORE_SHARE * (n - ties), np.maximum(TIED_CORE_SHARE * n - ties, 3))
    core_rows = np.where(ordered.is_tied, ties + enough_others, ordered.core_share * n)
    stops &= passed >= core_rows - 1e-9  # the walk starts after the core
    reach = reach[stops.argmax(axis=0), np.arange(p)]
    return np.where(reach > 0, reach, np.inf)


@lru_cache(maxsize=256)
def _ratios(n: int, p: int) -> np.ndarray:
    """How many spreads are too far once 1 to n values are passed. After few values it is Student's quantile."""
    few = np.arange(min(n, 100))
    ratios = np.full(n, LEAST_RATIO)
    ratios[few] = np.maximum(-stdtrit(np.maximum(few, 1), CHANCE / (2 * p)), LEAST_RATIO)
    return ratios


def _allowance(largest: np.ndarray, variables: int) -> float:
    """Among many long-tailed variables most rows have a far value, so a row's must be far among the rows' too."""
    logs = np.sort(np.log(np.maximum(largest, 1e-3)))
    middle, upper = np.interp([0.5, 0.75], np.linspace(0, 1, len(logs)), logs)
    spread = (upper - middle) / NORMAL_QUARTILE
    # Faults inflate that spread, so it and the allowance are capped.
    usual = min(np.exp(middle + ROW_SPREADS * min(spread, 1)), np.sqrt(variables))
    return max(1, usual, 2 * np.exp(middle))  # the last keeps at least half the rows


def _is_bunched(excess: np.ndarray) -> np.ndarray:
    """Whether each variable has several gross values, most of them about equally far out."""
    counts = np.count_nonzero(excess > 1, axis=0)
    bunched = counts >= max(BUNCH_ROWS, BUNCH_SHARE * len(excess))
    if bunched.any():
        far = np.sort(excess[:, bunched], axis=0)
        middle = far[-1 - counts[bunched] // 2, np.arange(far.shape[1])]
        near_middle = (far > np.maximum(middle / BUNCH_WIDTH, 1)) & (far < middle * BUNCH_WIDTH)
        bunched[bunched] = np.count_nonzero(near_middle, axis=0) > BUNCH_MAJORITY * counts[bunched]
    return bunched
