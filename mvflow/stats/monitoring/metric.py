"""The distance from a group's centre, and what it is for each of the group's rows when that row is left out."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import column_squares, take_rows
from mvflow.stats.core.group_squares import group_squares
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter, is_constant, is_noise
from mvflow.stats.core.shape import Shape, principal_axes
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.jackknife import left_out_squared

LEAST_ROWS = 9  # fewer cannot say what is ordinary, though they can still show that a row is far away
ROWS_PER_AXIS = 3  # a shrunk covariance matrix keeps one principal axis for so many rows
FOLDS = 10
MOST_LEFT_OUT_SINGLY = 40


@dataclass(frozen=True, eq=False)
class Metric:
    center: np.ndarray
    scales: np.ndarray  # 1 ÷ each variable's spread, or 0 for one that was constant
    shape: Shape  # of the scaled variables
    ridge: float = 0  # what was added to each variance of `shape`
    novelty: float = 0  # what a change in a constant variable adds to the squared distance

    @classmethod
    def of(cls, scatter: Scatter) -> Metric:
        """The Mahalanobis distance."""
        sd = np.sqrt(scatter.covariance.diagonal())
        _, stretches, directions = np.linalg.svd(scatter.whitener * sd)
        return cls(scatter.center, 1 / sd, Shape(directions.T, stretches**-2, 0))

    def squared(self, block: np.ndarray) -> np.ndarray:
        return self.shape.squared_distances(self._scaled(block)) + self.novelty * self._changed(block).sum(axis=1)

    def most_responsible(self, block: np.ndarray) -> np.ndarray:
        """For each row, the variable whose correction alone would bring it nearest."""
        gains = self.shape.gains(self._scaled(block))
        gains[self.scales == 0] = self.novelty * self._changed(block).T
        return gains.argmax(axis=0)

    def _scaled(self, block: np.ndarray) -> np.ndarray:
        return ((block - self.center) * self.scales).T

    def _changed(self, block: np.ndarray) -> np.ndarray:
        """Rows × the variables that were constant."""
        values, usual = block[:, self.scales == 0], self.center[self.scales == 0]
        return ~is_constant(np.minimum(values, usual), np.maximum(values, usual))


class Fitted(NamedTuple):
    metric: Metric
    unseen: np.ndarray  # each row's squared distance under a fit without it, in no particular order


def fit_metric(sample: Sample, j: int) -> Fitted:
    """Group j's mean and covariance where they are well determined, and otherwise a shrunk covariance."""
    n, p = sample.counts[j], len(sample.table.names)
    if n < max(2 * (p + 1), LEAST_ROWS):
        return _shrunk(sample, j)
    with suppress(UnavailableError):
        fit = CLASSICAL.fit(sample, j)
        unseen = left_out_squared(fit.squared, n)
        if not np.isinf(unseen).any():
            return Fitted(Metric.of(fit.scatter), unseen if sample.blocks is None else _without_blocks(sample, j))
    return _shrunk(sample, j)


def _without_blocks(sample: Sample, j: int) -> np.ndarray:
    """The squared distances of group j's rows, each under the fit without its block's fold."""
    rows, folds, group = sample.members[j], _folds(sample, j), sample.group(j)
    fits = [CLASSICAL.fit(group.only([rows[folds != fold]]), 0) for fold in range(folds.max() + 1)]
    x = sample.table.x
    return np.concatenate([fit.scatter.squared_distances(x, rows[folds == fold]) for fold, fit in enumerate(fits)])


def _folds(sample: Sample, j: int) -> np.ndarray:
    """The fold of each of group j's rows. A block's rows share one, unless the group has no other block."""
    rows = sample.members[j]
    units = np.arange(len(rows))
    if sample.blocks is not None and np.ptp(sample.blocks[rows]) > 0:
        units = np.unique(sample.blocks[rows], return_inverse=True)[1]
    return units if units.max() < MOST_LEFT_OUT_SINGLY else units % FOLDS


def _shrunk(sample: Sample, j: int) -> Fitted:
    """Each fold is refitted whole: on a wide table, even the variances flatter the rows that they came from."""
    x, folds = take_rows(sample.table.x, sample.members[j]), _folds(sample, j)
    sums = group_squares(sample).squares
    other_sums, other_df = np.delete(sums, j, axis=0).sum(axis=0), int(np.delete(sample.counts - 1, j).sum())
    n, p = x.shape
    ridge = 1.0 if n < LEAST_ROWS else 0.01 + 0.5 * p / (p + n)
    fit = partial(_shrunk_metric, ridge=ridge, other_sums=other_sums, other_df=other_df)
    if n == 1:
        return Fitted(fit(x), np.empty(0))
    unseen = [fit(x[folds != fold]).squared(x[folds == fold]) for fold in range(folds.max() + 1)]
    return Fitted(fit(x), np.concatenate(unseen))


def _shrunk_metric(x: np.ndarray, ridge: float, other_sums: np.ndarray, other_df: int) -> Metric:
    """The leading principal axes, one variance for the rest, and a share of the pooled variances added to all."""
    n, p = x.shape
    center = x[0] + (x - x[0]).mean(axis=0)  # exact for a constant variable
    deviations = x - center
    df = max(other_df + n - 1, 1)
    sd = np.sqrt((other_sums + column_squares(deviations)) / df)
    scales = 1 / np.where(is_noise(sd, center), np.inf, sd)
    directions, sizes = principal_axes(deviations * scales)
    directions, variances = directions[:, ::-1], sizes[::-1] / max(n - 1, 1)
    leading = min(n // ROWS_PER_AXIS, len(variances))
    rest = variances[leading:].sum() / max(p - leading, 1)
    shape = Shape(directions[:, :leading], variances[:leading] + ridge, rest + ridge)
    # Had one row differed in a constant variable, its squared standard score would have been about the number of rows.
    return Metric(center, scales, shape, ridge, novelty=df + 1)
