"""What Olive's estimators share: the median ball, the choice between two attractors, and the reweighting."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.citations import Citation
from mvflow.stats.core.blocks import column_squares, in_threads, median, per_row
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.core.scatter import TIE
from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SingularSubset, Subset, concentrate, refit, rescaled

REWEIGHTING_LEVEL = 0.975

DEVLIN_1981 = Citation(
    "Devlin et al., 1981",
    "Devlin, S. J., Gnanadesikan, R. and Kettenring, J. R. (1981). Robust estimation of dispersion matrices and "
    "principal components. Journal of the American Statistical Association, 76, 354–362.",
)
OLIVE_2004 = Citation(
    "Olive, 2004",
    "Olive, D. J. (2004). A resistant estimator of multivariate location and dispersion. Computational Statistics & "
    "Data Analysis, 46.",
)
OLIVE_2017 = Citation("Olive, 2017", "Olive, D. J. (2017). Robust Multivariate Analysis. Springer.")
ZHANG_2012 = Citation(
    "Zhang et al., 2012",
    "Zhang, J., Olive, D. J. and Ye, P. (2012). Robust covariance matrix estimation with canonical correlation "
    "analysis. International Journal of Statistics and Probability, 1, 119–136.",
)


class Ball(NamedTuple):
    center: np.ndarray
    squared_radius: float
    rows: np.ndarray  # a boolean for each row


def median_ball(x: np.ndarray) -> Ball:
    """The Euclidean ball about the coordinatewise median that holds half the rows."""
    center = np.array(in_threads(median, list(x.T), x.size))
    squared = per_row(lambda block: column_squares((block - center).T), x)
    radius = median(squared)
    return Ball(center, radius, squared <= radius * TIE)


def best_attractor(x: np.ndarray) -> Subset:
    """DGK's attractor if it lies in the median ball and has the smaller determinant, and otherwise the ball's."""

    def attractor(start: np.ndarray) -> Subset | SingularSubset:
        try:
            return concentrate(x, start, steps=5)
        except SingularSubset as failure:
            return failure

    ball = median_ball(x)
    from_all, from_ball = in_threads(attractor, [np.ones(len(x), bool), ball.rows], x.size)
    if isinstance(from_all, SingularSubset):
        if isinstance(from_ball, SingularSubset):
            raise from_ball
        return from_ball
    if isinstance(from_ball, SingularSubset):
        return from_all
    near = np.sum((from_all.scatter.center - ball.center) ** 2) < ball.squared_radius
    return from_all if near and from_all.scatter.log_det < from_ball.scatter.log_det else from_ball


def reweighted(x: np.ndarray, level: Callable[[float], float]) -> Fit:
    """FCH, twice refitted to the rows near it. `level` gives the level to rescale at from the share of rows kept."""
    subset = best_attractor(x)
    fit = rescaled(x, subset, 0.5)
    for _ in range(2):
        subset = refit(x, fit.squared <= chi2_quantile(REWEIGHTING_LEVEL, x.shape[1]), subset)
        fit = rescaled(x, subset, level(subset.moments.rows / len(x)))
    return fit
