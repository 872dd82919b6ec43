"""Location and scatter by any estimator."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.errors import unknown
from mvflow.stats.core.blocks import one_blas_thread, take_rows
from mvflow.stats.core.data import Data, Table, as_table, new_rows
from mvflow.stats.core.diagnosis import check_size, singular_rows, singular_subset
from mvflow.stats.core.moments import Moments, moments
from mvflow.stats.core.scatter import Scatter, Singular
from mvflow.stats.covariance.concentration import ROBUST_ESTIMATORS, Fit, SingularSubset, flagged

ESTIMATORS = ("classical", *ROBUST_ESTIMATORS)


@dataclass(frozen=True, eq=False, repr=False)
class Ellipsoid:
    """A centre and a covariance matrix, labelled by variable."""

    variables: pd.Index
    scatter: Scatter

    @cached_property
    def center(self) -> pd.Series:
        return pd.Series(self.scatter.center, self.variables, name="center")

    @cached_property
    def covariance(self) -> pd.DataFrame:
        return pd.DataFrame(self.scatter.covariance, self.variables, self.variables)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        sd = np.sqrt(self.scatter.covariance.diagonal())
        return self.covariance / np.outer(sd, sd)

    def distance(self, new: Data) -> pd.Series:
        """The Mahalanobis distance, not squared, of each new row."""
        table = new_rows(new, self.variables)
        return pd.Series(np.sqrt(self.scatter.squared_distances(table.x)), table.index, name="distance")


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Ellipsoid):
    estimator: str
    support: pd.Series  # whether each row is among those of the last refit
    distances: pd.Series  # not squared

    @cached_property
    def outliers(self) -> pd.Series:
        """Whether each row's squared distance is past the 0.975 quantile of χ²."""
        return pd.Series(flagged(self.distances**2, len(self.variables)), name="outlier")

    def __repr__(self) -> str:
        table = pd.DataFrame({"center": self.center, "sd": np.sqrt(self.scatter.covariance.diagonal())})
        return (
            f"{self.estimator} estimate from {self.support.sum()} of {len(self.support)} rows; "
            f"{self.outliers.sum()} flagged as outliers\n{table}"
        )


def estimate(x: Data, estimator: str = "rmvn") -> Estimate:
    """The centre and covariance of `x` by `classical`, `dgk`, `mb`, `fch`, `rfch` or `rmvn`."""
    table = as_table(x)
    fit = fit_estimator(table, estimator)
    support = pd.Series(fit.support, table.index, name="support", copy=False)
    distances = pd.Series(np.sqrt(fit.squared), table.index, name="distance", copy=False)
    return Estimate(table.names, fit.scatter, estimator, support, distances)


def check_estimator(estimator: str) -> None:
    if estimator not in ESTIMATORS:
        raise unknown("estimator", estimator, ESTIMATORS)


def fit_estimator(table: Table, estimator: str, rows: np.ndarray | None = None) -> Fit:
    """The fit to the numbered rows, or an error that says why there is none."""
    check_estimator(estimator)
    if estimator == "classical":
        scatter = classical_scatter(table, rows)
        squared = scatter.squared_distances(table.x, rows)
        return Fit(scatter, np.ones(len(squared), bool), squared)
    x = take_rows(table.x, rows)
    check_size(len(x), x.shape[1], spare=2, per_variable=2)
    try:
        with one_blas_thread():
            return ROBUST_ESTIMATORS[estimator](x)
    except SingularSubset as failure:
        raise singular_subset(x, failure.rows, table.names) from None


def classical_scatter(table: Table, rows: np.ndarray | None = None, known: Moments | None = None) -> Scatter:
    """The mean and covariance of the numbered rows, whose moments may be `known` already."""
    check_size(len(table.x if rows is None else rows), len(table.names), spare=1)
    fitted = known or moments(table.x, rows)
    try:
        return Scatter.factor(fitted.mean, fitted.covariance).refined(table.x, [(rows, fitted.mean)], fitted.rows - 1)
    except Singular:
        raise singular_rows(take_rows(table.x, rows), table.names) from None
