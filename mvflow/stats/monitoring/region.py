"""How far from a group's centre its ordinary rows lie."""

import math
from dataclasses import dataclass

import numpy as np

from mvflow.stats.core.blocks import per_row
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.core.scatter import TIE
from mvflow.stats.monitoring.metric import Fitted, Metric
from mvflow.stats.regions import jackknife_rank

TAIL_LENGTH = 6  # past the distances' ninth decile, in steps from their median to that decile
LEAST_ROWS = 9  # fewer cannot say what is ordinary, though they can still show that a row is far away
ROUGH_LEVEL = 0.999


@dataclass(frozen=True, eq=False)
class OrdinaryRegion:
    """The rows within `cutoff` of a group's centre. It is meant to hold a new ordinary row with probability 1 − α."""

    metric: Metric
    cutoff: float
    rough: bool = False  # the group is so small that a row inside may still be unusual
    used: int | None = None  # the training rows that it rests on, if known
    set_aside: int | None = None

    def distances(self, x: np.ndarray) -> np.ndarray:
        return np.sqrt(per_row(self.metric.squared, x))

    def holds(self, distances: np.ndarray) -> np.ndarray:
        return distances <= self.cutoff * math.sqrt(TIE)


def ordinary_region(fitted: Fitted, flagged: np.ndarray, alpha: float) -> OrdinaryRegion:
    """The region of a fit to the rows that the screen kept. `flagged` are the group's other rows."""
    metric, p = fitted.metric, len(fitted.metric.center)
    squared = _with_tail(fitted.unseen, per_row(metric.squared, flagged))
    n = len(squared)
    rank = jackknife_rank(n, alpha)
    if rank <= n:
        limit = np.partition(squared, rank - 1)[rank - 1]
    else:  # the furthest row gives the level n / (n + 1), and the normal distribution the rest of the way
        limit = squared.max() * chi2_quantile(1 - alpha, p) / chi2_quantile(n / (n + 1), p)
    rough = n < min(rank, LEAST_ROWS)
    if rough and metric.ridge:  # so few rows may be close by chance, so allow for the pooled variances
        limit = max(limit, chi2_quantile(ROUGH_LEVEL, p) * (1 + 1 / n) / metric.ridge)
    return OrdinaryRegion(metric, math.sqrt(limit), rough, len(fitted.unseen), len(flagged))


def _with_tail(kept: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """The squared distances that set the cutoff.

    The screen also trims the end of a long tail, and new rows from there would be false alarms beyond α. So a flagged
    row that is not far out counts too, but only as far out as the furthest kept row, lest faults widen the region.
    """
    middle, decile = np.sqrt(np.quantile(kept, [0.5, 0.9]))
    tail = flagged[np.sqrt(flagged) <= decile + TAIL_LENGTH * (decile - middle)]
    return np.concatenate([kept, np.minimum(tail, kept.max())])
