"""Prediction regions: ellipsoids meant to hold a future row with probability 1 − α."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mvflow.citations import Citation
from mvflow.errors import TooFewRowsError, UnavailableError, unknown
from mvflow.stats.core.arguments import check_share
from mvflow.stats.core.data import Data, new_rows
from mvflow.stats.core.diagnosis import check_size
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Sample, as_sample
from mvflow.stats.core.scatter import TIE
from mvflow.stats.covariance.base import Estimator, EstimatorLike, as_estimator
from mvflow.stats.covariance.ellipsoid import Ellipsoid
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.jackknife import fewest_jackknife_rows, jackknife_rank, left_out_squared

OLIVE_2013 = Citation(
    "Olive, 2013",
    "Olive, D. J. (2013). Asymptotically optimal regression prediction intervals and prediction regions for "
    "multivariate data. International Journal of Statistics and Probability, 2.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Region(Ellipsoid, Result):
    """The rows whose distance from `center`, under `covariance`, is at most `cutoff`.

    `plot()` draws the region with the rows that it was fitted to.

    Attributes
    ----------
    center : pandas.Series
    covariance, correlation : pandas.DataFrame
    kind : str
    alpha : float
        The share of future rows that the region is meant to miss.
    cutoff : float
        The largest Mahalanobis distance inside the region, not squared.
    log_volume : float

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.prediction_region(x[species == "Gentoo"]).kind
    'jackknife'
    """

    figures = "region"

    kind: str
    alpha: float
    cutoff: float
    training: Sample | None = None  # only to draw its rows

    @property
    def log_volume(self) -> float:
        p = len(self.variables)
        return p / 2 * math.log(math.pi * self.cutoff**2) - math.lgamma(p / 2 + 1) + self.scatter.log_det / 2

    def contains(self, new: Data) -> pd.Series:
        """Say which rows are inside the region.

        Parameters
        ----------
        new : data frame or 2-D array

        Returns
        -------
        pandas.Series
            A boolean for each row.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> int(mvflow.prediction_region(x[species == "Gentoo"]).contains(x[species == "Adelie"]).sum())
        0
        """
        table = new_rows(new, self.variables)
        return pd.Series(self.holds(self.scatter.squared_distances(table.x)), table.index, name="inside")

    def holds(self, squared: np.ndarray) -> np.ndarray:
        return squared <= self.cutoff**2 * TIE

    def headline(self) -> str:
        return (
            f"{self.kind} {100 * (1 - self.alpha):g}% prediction region in {len(self.variables)} variables: "
            f"distance at most {self.cutoff:.6g}, log volume {self.log_volume:.6g}"
        )


def prediction_region(
    x: Data, kind: str = "jackknife", alpha: float = 0.1, estimator: EstimatorLike = "rmvn"
) -> Region:
    """Fit an ellipsoid that is meant to hold a future row with probability 1 − α.

    To monitor new rows when the table itself may have faults, use `fit_model`.

    Parameters
    ----------
    x : data frame or 2-D array
    kind : str, default "jackknife"
        `jackknife` sets the cutoff by the rows' leave-one-out distances, and keeps its level in small samples.
        `classical` uses the χ² distribution. `nonparametric`, `semiparametric` and `parametric` are Olive's, and
        need many rows for each variable.
    alpha : float, default 0.1
    estimator : str or mapping, default "rmvn"
        It serves the semiparametric and parametric kinds. The others rest on the mean and covariance.

    Returns
    -------
    Region

    References
    ----------
    Olive, D. J. (2013). Asymptotically optimal regression prediction intervals and prediction regions for
    multivariate data. International Journal of Statistics and Probability, 2.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> gentoo = x[species == "Gentoo"]
    >>> round(float(mvflow.prediction_region(gentoo).contains(gentoo).mean()), 1)
    0.9
    """
    if kind not in KINDS:
        raise unknown("kind of region", kind, KINDS)
    sample = as_sample(x, None)
    region = group_region(sample, 0, kind, alpha, as_estimator(estimator, sample))
    return replace(region, training=sample.excerpt())


def group_region(sample: Sample, j: int, kind: str, alpha: float, estimator: Estimator = CLASSICAL) -> Region:
    fit = estimator_for(kind, estimator).fit(sample, j)
    with sample.in_group(j):
        cutoff = _cutoff(kind, fit.squared, len(sample.table.names), alpha)
    return Region(sample.table.names, fit.scatter, kind, alpha, cutoff)


def estimator_for(kind: str, robust: Estimator) -> Estimator:
    return robust if kind in ("semiparametric", "parametric") else CLASSICAL


def corrected_level(n: int, p: int, alpha: float) -> float:
    """Olive's q_n: a little above 1 − α, because fitted rows lie nearer than future ones."""
    gain = min(0.05, p / n) if alpha > 0.1 else min(alpha / 2, 10 * alpha * p / n)
    return 1 - alpha + (gain if gain * TIE >= 0.001 else 0)


def _cutoff(kind: str, squared: np.ndarray, p: int, alpha: float) -> float:
    check_share(alpha=alpha)
    limit = KINDS[kind](squared, p, alpha)
    if limit < 1e-20:
        raise UnavailableError(
            "Nearly every row equals the centre, so the region has no size. Use other variables (setting `variables`)."
        )
    return math.sqrt(limit)


def _sample_quantile(squared: np.ndarray, p: int, alpha: float) -> float:
    return float(np.quantile(squared, corrected_level(len(squared), p, alpha)))


def _jackknife(squared: np.ndarray, p: int, alpha: float) -> float:
    n = len(squared)
    check_size(n, p, spare=2)
    rank = jackknife_rank(n, alpha)
    if rank > n:
        raise TooFewRowsError(
            f"The sample size is too small: {n} rows, where a jackknife region at alpha {alpha:g} needs at least "
            f"{fewest_jackknife_rows(alpha)}. Add rows, or raise `alpha`."
        )
    # Leaving a row out keeps the order of the distances.
    (limit,) = left_out_squared(np.partition(squared, rank - 1)[[rank - 1]], n)
    if np.isinf(limit):
        raise UnavailableError(
            "Too many rows are each the only source of spread in some direction, so the jackknife region has no "
            "bound. Leave out the nearly constant variables (setting `exclude`)."
        )
    return float(limit)


# Each kind's squared cutoff, from the rows' squared distances, p and α.
KINDS: dict[str, Callable[[np.ndarray, int, float], float]] = {
    "classical": lambda squared, p, alpha: chi2_quantile(1 - alpha, p),
    "nonparametric": _sample_quantile,
    "semiparametric": _sample_quantile,
    "parametric": lambda squared, p, alpha: chi2_quantile(corrected_level(len(squared), p, alpha), p),
    "jackknife": _jackknife,
}
