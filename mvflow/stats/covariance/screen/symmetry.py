"""A Yeo–Johnson transform of each variable that draws in its long tail, and gives its central values unit spread."""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtri

from mvflow.stats.covariance.screen.ordered import Ordered

TAILS = np.array([2, 3, 4, 5]) / 16  # the spread is that between these quantiles and their mirror images
NORMAL_WIDTH = -2 * sum(NormalDist().inv_cdf(tail) for tail in TAILS)
LARGEST_SCORE = 1e6  # so that one wild value costs the other rows no precision

LEAST_DISTINCT = 5
TRIMMED_SHARE = 0.1
FULL_CURVATURE = 0.5  # of a variable that gets the logarithm; a lognormal's is about the SD of its logarithm
LARGEST_COUNTED_SKEW = 2  # so that one wild variable does not decide the mean
CHANCE_CURVATURE = 0.7  # about the mean squared curvature of a normal sample, times its size


class Symmetry(NamedTuple):
    columns: np.ndarray  # the variables that enter the distance
    center: np.ndarray
    scale: np.ndarray
    skew: np.ndarray  # from 1 on, the upper tail is logged, and from −1 the lower; 0 changes nothing
    rescale: np.ndarray
    core_share: float  # the least share of the rows in which all these variables have some spread

    @property
    def mean_skew(self) -> float:
        return float(np.minimum(np.abs(self.skew), LARGEST_COUNTED_SKEW).mean())

    def standardised(self, x: np.ndarray) -> np.ndarray:
        return np.clip((x[:, self.columns] - self.center) / self.scale, -LARGEST_SCORE, LARGEST_SCORE)

    def scores(self, x: np.ndarray) -> np.ndarray:
        return _draw_in(self.standardised(x), self.skew) / self.rescale


def fit_symmetry(ordered: Ordered) -> Symmetry:
    """A variable in which one value fills half the rows is left out: its other values would all look far."""
    columns = np.flatnonzero(~ordered.is_tied)
    center = ordered.median[columns]
    quantiles = ordered.quantiles(np.concatenate([TAILS, 1 - TAILS]))[:, columns] - center
    scale = _spread(quantiles)
    skew = np.where(ordered.distinct[columns] >= LEAST_DISTINCT, _skew(ordered.values[:, columns] - center), 0)
    rescale = _spread(_draw_in(quantiles / scale, skew))
    return Symmetry(columns, center, scale, skew, rescale, ordered.core_share[columns].max(initial=0))


def _spread(quantiles: np.ndarray) -> np.ndarray:
    return (quantiles[len(TAILS) :] - quantiles[: len(TAILS)]).sum(axis=0) / NORMAL_WIDTH


def _skew(ordered: np.ndarray) -> np.ndarray:
    """From the curvature of the normal quantile plot, less the part that chance would give.

    The end of the long tail is left out, since outliers would lie there. The short tail counts in full.
    """
    weights = _parabola_weights(len(ordered))
    upward = _curvature(weights, ordered)
    downward = _curvature(-weights[:, ::-1], ordered)  # of the negated values
    curvature = np.maximum(np.maximum(upward, downward), 1e-9)
    size = np.maximum(curvature - CHANCE_CURVATURE / len(ordered) / curvature, 0) / FULL_CURVATURE
    is_lopsided = np.abs(upward - downward) > 1e-9  # rounding must not choose the side
    return np.where(is_lopsided, np.sign(upward - downward) * size, 0)


def _curvature(weights: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    slope, curve = weights @ ordered
    return curve / slope


@lru_cache(maxsize=256)
def _parabola_weights(n: int) -> np.ndarray:
    """They give b and c of the least-squares fit a + bq + cq²/2 to n sorted values, where q is the normal score."""
    used = n - int(np.ceil(TRIMMED_SHARE * n))
    q = ndtri((np.arange(used) + 0.625) / (n + 0.25))
    design = np.array([np.ones(used), q, q**2 / 2])
    return np.pad(np.linalg.solve(design @ design.T, design)[1:], [(0, 0), (0, n - used)])


def _draw_in(z: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """Yeo–Johnson's transform on the long side. Stretching the short side, as theirs does, would invent outliers."""
    scores, skewed = z.copy(order="K"), skew != 0
    z, skew = z[:, skewed], skew[skewed]
    power = np.maximum(1 - np.abs(skew), 1e-9)  # in the limit, the logarithm
    drawn_in = np.copysign(np.expm1(power * np.log1p(np.abs(z))) / power, z)
    scores[:, skewed] = np.where(z * skew > 0, drawn_in, z)
    return scores
