"""The mean and covariance."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.data import Table
from mvflow.stats.core.diagnosis import check_size, singular_rows
from mvflow.stats.core.moments import Moments, moments
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter, Singular
from mvflow.stats.covariance.base import Estimator, Fit


@dataclass(frozen=True)
class Classical(Estimator):
    name = "classical"
    label = "classical"
    description = "the sample mean and covariance matrix"
    robust = False

    def check_size(self, rows: int, variables: int) -> None:
        check_size(rows, variables, spare=1)

    def _fit(self, sample: Sample, j: int) -> Fit:
        rows = sample.unless_all(sample.members[j])
        scatter = classical_scatter(sample.table, rows)
        squared = scatter.squared_distances(sample.table.x, rows)
        return Fit(scatter, np.ones(len(squared), bool), squared)

    def _scatters(self, sample: Sample) -> list[Scatter]:
        """From the moments that the sample keeps, and without the rows' distances."""
        scatters = []
        for j, rows in enumerate(sample.members):
            with sample.in_group(j):
                self.check_size(len(rows), len(sample.table.names))
                scatters.append(classical_scatter(sample.table, rows, sample.moments[j]))
        return scatters

    def support(self, sample: Sample) -> Sample:
        return sample


CLASSICAL = Classical()


def classical_scatter(table: Table, rows: np.ndarray | None = None, known: Moments | None = None) -> Scatter:
    """The mean and covariance of the numbered rows, whose moments may be `known` already."""
    CLASSICAL.check_size(len(table.x if rows is None else rows), len(table.names))
    fitted = known or moments(table.x, rows)
    try:
        return Scatter.factor(fitted.mean, fitted.covariance).refined(table.x, [(rows, fitted.mean)], fitted.rows - 1)
    except Singular:
        raise singular_rows(take_rows(table.x, rows), table.names) from None
