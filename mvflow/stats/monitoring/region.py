"""How far from a group's centre its ordinary rows lie."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from mvflow.stats.core.blocks import per_row, take_rows
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import TIE
from mvflow.stats.covariance.screen.groups import kept
from mvflow.stats.jackknife import jackknife_rank
from mvflow.stats.monitoring.metric import LEAST_ROWS, Metric, fit_metric

TAIL_LENGTH = 6  # past the distances' ninth decile, in steps from their median to that decile
ROUGH_LEVEL = 0.999


@dataclass(frozen=True, eq=False)
class OrdinaryRegion:
    """The rows within `cutoff` of a group's centre. It is meant to hold a new ordinary row with probability 1 − α."""

    metric: Metric
    cutoff: float
    rough: bool = False  # the group is so small that a row inside may still be unusual
    used: int | None = None  # the training rows that it rests on, if known
    set_aside: int | None = None

    def distances(self, x: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        return np.sqrt(per_row(self.metric.squared, x, rows))

    def holds(self, distances: np.ndarray) -> np.ndarray:
        return distances <= self.cutoff * math.sqrt(TIE)


def ordinary_regions(sample: Sample, alpha: float) -> list[OrdinaryRegion]:
    """A region for each group, from the rows that the screen keeps."""
    clean, p = kept(sample), len(sample.table.names)
    metrics, distances = [], []
    for rows, (metric, unseen) in zip(sample.members, clean.for_each_group(partial(fit_metric, clean)), strict=True):
        flagged = take_rows(sample.table.x, rows[clean.codes[rows] < 0])
        metrics.append(metric)
        distances.append(_with_tail(unseen, per_row(metric.squared, flagged)) if len(unseen) else unseen)
    # Small groups measure distance in pooled variances, so together they can set a cutoff that none could alone.
    small = clean.counts < LEAST_ROWS
    shared = np.concatenate([np.empty(0), *compress(distances, small)])
    regions = []
    for j, (metric, used) in enumerate(zip(metrics, clean.counts.tolist(), strict=True)):
        squared = shared if small[j] else distances[j]
        rough = len(squared) < min(jackknife_rank(len(squared), alpha), LEAST_ROWS)
        limit = _rough_limit(squared, p, used) if rough else _limit(squared, p, alpha)
        regions.append(OrdinaryRegion(metric, math.sqrt(limit), rough, used, int(sample.counts[j]) - used))
    return regions


def _limit(squared: np.ndarray, p: int, alpha: float) -> float:
    """The squared cutoff, from the squared distances of left-out rows."""
    n = len(squared)
    rank = jackknife_rank(n, alpha)
    if rank <= n:
        return np.partition(squared, rank - 1)[rank - 1]
    # The furthest row gives the level n / (n + 1), and the normal distribution the rest of the way.
    return squared.max() * chi2_quantile(1 - alpha, p) / chi2_quantile(n / (n + 1), p)


def _rough_limit(squared: np.ndarray, p: int, rows: int) -> float:
    """Far for normal rows with the group's typical spread, or with the pooled variances if it is tight by chance."""
    typical = np.median(squared) / chi2_quantile(0.5, p) if len(squared) else 0
    return chi2_quantile(ROUGH_LEVEL, p) * max(typical, 1) * (1 + 1 / rows)


def _with_tail(unseen: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """The squared distances that set the cutoff.

    The screen also trims the end of a long tail, and new rows from there would be false alarms beyond α. So a flagged
    row that is not far out counts too, but only as far out as the furthest kept row, lest faults widen the region.
    """
    middle, decile = np.sqrt(np.quantile(unseen, [0.5, 0.9]))
    tail = flagged[np.sqrt(flagged) <= decile + TAIL_LENGTH * (decile - middle)]
    return np.concatenate([unseen, np.minimum(tail, unseen.max())])
