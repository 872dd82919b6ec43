"""The mean and covariance of the rows that the outlier screen keeps."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mvflow.errors import TooFewRowsError
from mvflow.phrases import counted
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.diagnosis import check_width, dependent
from mvflow.stats.core.group_squares import group_squares, unless_rounding
from mvflow.stats.core.moments import Moments, moments
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter, Singular, is_noise
from mvflow.stats.covariance.base import Estimator, Fit
from mvflow.stats.covariance.screen.groups import CITATIONS, DESCRIPTION, kept, screen_group

LEAST_SHRINKAGE = 0.005


@dataclass(frozen=True)
class Screened(Estimator):
    name = "screened"
    label = "screened"
    description = f"the mean and covariance matrix of the rows kept by {DESCRIPTION}"
    citations = CITATIONS

    def check_size(self, rows: int, variables: int) -> None:
        check_width(variables)
        if rows < 2:
            raise TooFewRowsError(
                "The sample size is too small: one row has no spread. Add rows, or merge or remove its group."
            )

    def support(self, sample: Sample) -> Sample:
        """This needs no covariance matrix, so it exists for any number of variables."""
        return kept(sample)

    def _fit(self, sample: Sample, j: int) -> Fit:
        x, support = sample.table.x, ~screen_group(sample, j).flagged
        scatter, remarks = _scatter(sample, j, sample.members[j][support])
        return Fit(scatter, support, scatter.squared_distances(x, sample.unless_all(sample.members[j])), remarks)


def _scatter(sample: Sample, j: int, rows: np.ndarray) -> tuple[Scatter, tuple[str, ...]]:
    x, p = sample.table.x, len(sample.table.names)
    fitted = moments(x, rows)
    if len(rows) >= 2 * (p + 1):
        with suppress(Singular):
            return Scatter.factor(fitted.mean, fitted.covariance).refined(x, [(rows, fitted.mean)], len(rows) - 1), ()
        cause = "it is singular"
    else:
        cause = f"it rests on {counted(len(rows), 'row')} for {counted(p, 'variable')}"
    share = _shrinkage(take_rows(x, rows), fitted)
    target = sample.learned("pooled variances", lambda: _pooled_variances(sample))
    scatter = Scatter.factor(fitted.mean, (1 - share) * fitted.covariance + share * np.diag(target))
    if len(sample.groups) == 1:
        return scatter, (f"The covariance matrix is shrunk by {share:.1%} towards its diagonal, since {cause}.",)
    remark = f"is shrunk by {share:.1%} towards the pooled variances, since {cause}."
    return scatter, (f"The covariance matrix of group '{sample.groups[j]}' {remark}",)


def _shrinkage(x: np.ndarray, fitted: Moments) -> float:
    """The share of the correlations' sum of squares that is sampling noise."""
    n = len(x)
    sd = np.sqrt(fitted.products.diagonal() / n)
    varies = ~is_noise(sd, fitted.mean)
    squares = ((x - fitted.mean)[:, varies] / sd[varies]) ** 2
    correlations = fitted.products[np.ix_(varies, varies)] / np.outer(sd[varies], sd[varies]) / n
    signal = np.sum(np.triu(correlations, 1) ** 2) * 2
    if n < 3 or not signal:
        return 1.0
    mean_squared_products = (np.sum(squares.sum(axis=1) ** 2) - np.sum(squares**2)) / n
    return float(np.clip((mean_squared_products - signal) / (n - 1) / signal, LEAST_SHRINKAGE, 1))


def _pooled_variances(sample: Sample) -> np.ndarray:
    """Those of the kept rows, or of all rows for a variable in which only outliers differ."""
    variances = _within_groups(kept(sample))
    if not variances.all():
        variances = np.where(variances > 0, variances, _within_groups(sample))
    if not variances.all():
        where = " within the groups" if len(sample.groups) > 1 else ""
        raise dependent({int(column): [] for column in np.flatnonzero(variances == 0)}, sample.table.names, where)
    return variances


def _within_groups(sample: Sample) -> np.ndarray:
    means, squares = group_squares(sample)
    df = max(sample.df, 1)
    return unless_rounding(squares.sum(axis=0), df, np.abs(means).max(axis=0)) / df
