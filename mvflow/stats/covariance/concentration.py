"""Olive's estimators of location and scatter: DGK, MB, FCH, RFCH and RMVN."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import BLOCK_CELLS, column_squares, in_threads, median, per_row
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.core.moments import Moments, merge, moments
from mvflow.stats.core.scatter import TIE, Scatter, Singular

FLAG_LEVEL = 0.975


class Fit(NamedTuple):
    scatter: Scatter
    support: np.ndarray  # a boolean for each row
    squared: np.ndarray  # each row's squared distance


class SingularSubset(Singular):
    def __init__(self, support: np.ndarray) -> None:
        self.rows = np.flatnonzero(support)


class _Subset(NamedTuple):
    """The classical estimate from some of the rows."""

    support: np.ndarray
    moments: Moments
    scatter: Scatter


def dgk(x: np.ndarray) -> Fit:
    return _rescaled(x, _concentrate(x, np.ones(len(x), bool), steps=10), 0.5)


def mb(x: np.ndarray) -> Fit:
    return _rescaled(x, _concentrate(x, _median_ball(x)[2], steps=5), 0.5)


def fch(x: np.ndarray) -> Fit:
    return _rescaled(x, _best_attractor(x), 0.5)


def rfch(x: np.ndarray) -> Fit:
    return _reweighted(x, lambda kept_share: 0.5)


def rmvn(x: np.ndarray) -> Fit:
    return _reweighted(x, lambda kept_share: min(0.5 * FLAG_LEVEL / kept_share, 0.995))


ROBUST_ESTIMATORS = {"dgk": dgk, "mb": mb, "fch": fch, "rfch": rfch, "rmvn": rmvn}


def flagged(squared: np.ndarray, variables: int) -> np.ndarray:
    """Which squared distances mark an outlier."""
    return squared > chi2_quantile(FLAG_LEVEL, variables)


def _refit(x: np.ndarray, support: np.ndarray, previous: _Subset | None = None) -> _Subset:
    if np.count_nonzero(support) <= x.shape[1]:
        raise SingularSubset(support)
    fitted = (previous and _updated(x, support, previous)) or moments(x, support.nonzero()[0])
    try:
        return _Subset(support, fitted, Scatter.factor(fitted.mean, fitted.covariance))
    except Singular:
        raise SingularSubset(support) from None


def _updated(x: np.ndarray, support: np.ndarray, previous: _Subset) -> Moments | None:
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


def _concentrate(x: np.ndarray, start: np.ndarray, steps: int) -> _Subset:
    subset = _refit(x, start)
    for _ in range(steps):
        squared = subset.scatter.squared_distances(x)
        half = squared <= median(squared) * TIE
        if (half == subset.support).all():
            break
        subset = _refit(x, half, subset)
    return subset


def _median_ball(x: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """The coordinatewise median, the squared radius that holds half the rows, and those rows."""
    center = np.array(in_threads(median, list(x.T), x.size))
    squared = per_row(lambda block: column_squares((block - center).T), x)
    radius = median(squared)
    return center, radius, squared <= radius * TIE


def _best_attractor(x: np.ndarray) -> _Subset:
    def attractor(start: np.ndarray) -> _Subset | SingularSubset:
        try:
            return _concentrate(x, start, steps=5)
        except SingularSubset as failure:
            return failure

    center, radius, ball = _median_ball(x)
    from_all, from_ball = in_threads(attractor, [np.ones(len(x), bool), ball], x.size)
    if isinstance(from_all, SingularSubset):
        if isinstance(from_ball, SingularSubset):
            raise from_ball
        return from_ball
    if isinstance(from_ball, SingularSubset):
        return from_all
    near = np.sum((from_all.scatter.center - center) ** 2) < radius
    return from_all if near and from_all.scatter.log_det < from_ball.scatter.log_det else from_ball


def _rescaled(x: np.ndarray, subset: _Subset, level: float) -> Fit:
    rows, mean, _ = subset.moments
    scatter = subset.scatter.refined(x, [(subset.support.nonzero()[0], mean)], rows - 1)
    squared = scatter.squared_distances(x)
    factor = median(squared) / chi2_quantile(level, x.shape[1])
    if not factor > 0:
        raise SingularSubset(squared == 0)
    return Fit(scatter.scaled(factor), subset.support, squared / factor)


def _reweighted(x: np.ndarray, level: Callable[[float], float]) -> Fit:
    subset = _best_attractor(x)
    fit = _rescaled(x, subset, 0.5)
    for _ in range(2):
        subset = _refit(x, ~flagged(fit.squared, x.shape[1]), subset)
        fit = _rescaled(x, subset, level(subset.moments.rows / len(x)))
    return fit
