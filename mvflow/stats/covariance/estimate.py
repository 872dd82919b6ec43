"""Location and scatter by any estimator."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.stats.core.data import Data
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Sample, as_sample
from mvflow.stats.covariance.base import Estimator, EstimatorLike, as_estimator
from mvflow.stats.covariance.ellipsoid import Ellipsoid
from mvflow.stats.covariance.screen.groups import screen_group


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Ellipsoid, Result):
    """A centre and covariance matrix, with each row's distance from them.

    `plot()` draws the DD plot.

    Attributes
    ----------
    center : pandas.Series
    covariance, correlation : pandas.DataFrame
    estimator : str
        The name of the estimator that was used.
    support : pandas.Series
        Whether each row is among those that the estimate rests on.
    distances : pandas.Series
        Each row's Mahalanobis distance, not squared.
    outliers : pandas.Series
        Whether the screen of `mvflow.outliers` flags each row. It is the same for every estimator.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> fit = mvflow.estimate(x[species == "Gentoo"])
    >>> fit.estimator, len(fit.distances)
    ('rmvn', 123)
    """

    figures = "estimate"

    method: Estimator
    sample: Sample
    support: pd.Series
    distances: pd.Series

    @property
    def estimator(self) -> str:
        return self.method.name

    @cached_property
    def outliers(self) -> pd.Series:
        return pd.Series(screen_group(self.sample, 0).flagged, self.support.index, name="outlier")

    def headline(self) -> str:
        return (
            f"{self.estimator} estimate from {self.support.sum()} of {len(self.support)} rows; "
            f"{self.outliers.sum()} flagged as outliers"
        )

    def remarks(self) -> list[str]:
        return list(self.method.fit(self.sample).remarks)


def estimate(x: Data, estimator: EstimatorLike = "rmvn") -> Estimate:
    """Estimate the centre and covariance matrix, robustly by default.

    Parameters
    ----------
    x : data frame or 2-D array
        A row for each case, with numbers only.
    estimator : str or mapping, default "rmvn"
        `classical`, `screened`, `auto`, `mcd`, `mrcd`, `ogk`, or Olive's `dgk`, `mb`, `fch`, `rfch` or `rmvn`.
        A mapping gives its `name` and parameters.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> round(float(mvflow.estimate(x[species == "Gentoo"], "classical").center["bill_len"]), 1)
    47.5
    """
    given = as_sample(x, None)
    sample = replace(given, table=replace(given.table, x=given.table.x.copy(order="F")))  # the result keeps it
    method, table = as_estimator(estimator, sample), sample.table
    fit = method.fit(sample)
    support = pd.Series(fit.support, table.index, name="support", copy=False)
    distances = pd.Series(np.sqrt(fit.squared), table.index, name="distance", copy=False)
    return Estimate(table.names, fit.scatter, method, sample, support, distances)
