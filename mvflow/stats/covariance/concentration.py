"""Estimators that rest on a subset of the rows, and the concentration steps that find it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import BLOCK_CELLS, median, take_rows
from mvflow.stats.core.diagnosis import singular_subset
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.core.moments import Moments, merge, moments
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import TIE, Scatter, Singular
from mvflow.stats.covariance.base import Estimator, Fit


class SingularSubset(Singular):
    def __init__(self, support: np.ndarray) -> None:
        self.rows = np.flatnonzero(support)


class Subset(NamedTuple):
    """The classical estimate from some of the rows."""

    support: np.ndarray
    moments: Moments
    scatter: Scatter


@dataclass(frozen=True)
class SubsetEstimator(Estimator):
    @abstractmethod
    def fit_rows(self, x: np.ndarray) -> Fit:
        """The fit to all of `x`. Raises SingularSubset if the rows that it narrows to have no inverse."""

    def _fit(self, sample: Sample, j: int) -> Fit:
        x = take_rows(sample.table.x, sample.unless_all(sample.members[j]))
        try:
            return self.fit_rows(x)
        except SingularSubset as failure:
            raise singular_subset(x, failure.rows, sample.table.names) from None


def refit(x: np.ndarray, support: np.ndarray, previous: Subset | None = None) -> Subset:
    if np.count_nonzero(support) <= x.shape[1]:
        raise SingularSubset(support)
    fitted = (previous and _updated(x, support, previous)) or moments(x, support.nonzero()[0])
    try:
        return Subset(support, fitted, Scatter.factor(fitted.mean, fitted.covariance))
    except Singular:
        raise SingularSubset(support) from None


def _updated(x: np.ndarray, support: np.ndarray, previous: Subset) -> Moments | None:
    """The moments from the rows that enter and leave, where that is both quicker and safe."""
    if x.size < BLOCK_CELLS:
        return None
    changed = np.flatnonzero(support != previous.support)
    entering, leaving = changed[support[changed]], changed[~support[changed]]
    if len(changed) > np.count_nonzero(support) * 0.9:
        return None
    parts = [previous.moments]
    if len(entering):
        parts.append(moments(x, entering))
    if len(leaving):
        parts.append(moments(x, leaving).negated())
    updated = merge(parts)
    # Subtracting most of a sum, as a gross outlier's share is, would leave only rounding error.
    return updated if (4 * updated.products.diagonal() > previous.moments.products.diagonal()).all() else None


def nearest_half(squared: np.ndarray) -> np.ndarray:
    """Which distances are at most the median."""
    return squared <= median(squared) * TIE


def concentrate(
    x: np.ndarray,
    start: np.ndarray,
    steps: int,
    keep: Callable[[np.ndarray], np.ndarray] = nearest_half,
    fit: Callable[[np.ndarray, np.ndarray, Subset | None], Subset] = refit,
) -> Subset:
    """From the `start` rows, fit again and again to the rows that `keep` picks by their squared distances."""
    subset = fit(x, start, None)
    for _ in range(steps):
        kept = keep(subset.scatter.squared_distances(x))
        if (kept == subset.support).all():
            break
        subset = fit(x, kept, subset)
    return subset


def rescaled(x: np.ndarray, subset: Subset, level: float) -> Fit:
    """The subset's fit, scaled so that the median squared distance is the `level` quantile of χ²."""
    rows, mean, _ = subset.moments
    scatter = subset.scatter.refined(x, [(subset.support.nonzero()[0], mean)], rows - 1)
    squared = scatter.squared_distances(x)
    factor = median(squared) / chi2_quantile(level, x.shape[1])
    if not factor > 0:
        raise SingularSubset(squared == 0)
    return Fit(scatter.scaled(factor), subset.support, squared / factor)
