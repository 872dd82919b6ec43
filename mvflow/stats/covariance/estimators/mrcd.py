"""The minimum regularised covariance determinant estimator, which exists with more variables than rows."""

from dataclasses import dataclass
from functools import partial
from itertools import compress
from math import ceil

import numpy as np

from mvflow.citations import Citation
from mvflow.errors import TooFewRowsError, UnavailableError
from mvflow.phrases import counted
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.diagnosis import check_width, dependent
from mvflow.stats.core.moments import moments
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import TIE, Scatter, Singular
from mvflow.stats.covariance.base import Estimator, Fit
from mvflow.stats.covariance.concentration import Subset, concentrate
from mvflow.stats.covariance.mcd_factors import consistency_factor
from mvflow.stats.covariance.qn import qn
from mvflow.stats.covariance.scales import check_pairwise_size
from mvflow.stats.covariance.starts import (
    MOST_STEPS,
    check_fraction,
    determined_axes,
    directions,
    lowest_determinant,
    nearest,
    standardise,
    starting_subsets,
)

LARGEST_CONDITION = 50
MODEST_SHRINKAGE = 0.1
FEWEST_ROWS = 5  # so that half of them are three

BOUDT_2020 = Citation(
    "Boudt et al., 2020",
    "Boudt, K., Rousseeuw, P. J., Vanduffel, S. and Verdonck, T. (2020). The minimum regularized covariance "
    "determinant estimator. Statistics and Computing, 30, 113–128.",
)


@dataclass(frozen=True)
class MRCD(Estimator):
    name = "mrcd"
    label = "MRCD"
    description = "the minimum regularised covariance determinant estimator"
    citations = (BOUDT_2020,)

    fraction: float = 0.5

    def __post_init__(self) -> None:
        check_fraction(self.fraction)

    def check_size(self, rows: int, variables: int) -> None:
        check_width(variables)
        check_pairwise_size(rows, variables)
        if rows < FEWEST_ROWS:
            raise TooFewRowsError(
                f"The sample size is too small: {counted(rows, 'row')}, where it takes {FEWEST_ROWS}. "
                "Add rows, or merge or remove any group this small."
            )

    def _fit(self, sample: Sample, j: int) -> Fit:
        x = take_rows(sample.table.x, sample.unless_all(sample.members[j]))
        z, scales = standardise(x.T, qn)
        if not scales.all():
            raise dependent({int(column): [] for column in np.flatnonzero(scales == 0)}, sample.table.names, "")
        search = Search(z, self.fraction)
        try:
            support = search.best()
            weight, ridge = (1 - search.shrinkage) * search.consistency, search.shrinkage * scales**2
            scatter = _regularised(weight, ridge, x, support).scatter
        except Singular:
            raise UnavailableError(
                f"The central {search.size:,} rows have too little spread, because so many of their values are tied. "
                "Raise `fraction`, or use the estimator `screened`."
            ) from None
        remark = f"The MRCD's covariance matrix is shrunk by {search.shrinkage:.1%} towards a diagonal one."
        return Fit(scatter, support, scatter.squared_distances(x), (remark,) if search.shrinkage else ())


class Search:
    """The search for the best subset of a standardised table, which has a row for each variable."""

    def __init__(self, z: np.ndarray, fraction: float) -> None:
        p, n = z.shape
        self.size = ceil(round(fraction * n, 9))
        self.consistency = consistency_factor(p, self.size / n)
        # The target is a sphere, so a rotation into the rows' span changes no distance and no choice of subset.
        self.x = z.T @ determined_axes(directions(z)) if p >= n else z.T
        starts = starting_subsets(z, qn, self.size)
        needs = np.array([self._shrinkage_needed(start, is_singular=p >= self.size) for start in starts])
        is_usable = needs <= max(MODEST_SHRINKAGE, np.median(needs)) * TIE
        self.starts = list(compress(starts, is_usable))
        self.shrinkage = float(needs[is_usable].max())  # ρ, the weight of the target

    def best(self) -> np.ndarray:
        """Which rows are in the best subset that the starts lead to."""
        weight = (1 - self.shrinkage) * self.consistency * (self.size - 1) / self.size  # the search's divisor is h
        fit = partial(_regularised, weight, np.full(self.x.shape[1], self.shrinkage))
        keep = partial(nearest, count=self.size)
        return lowest_determinant([concentrate(self.x, start, MOST_STEPS, keep, fit) for start in self.starts]).support

    def _shrinkage_needed(self, support: np.ndarray, is_singular: bool) -> float:
        """The least ρ that brings the condition number down to the largest allowed."""
        variances = self.consistency * np.linalg.eigvalsh(moments(self.x, support.nonzero()[0]).covariance)
        excess = max(variances[-1] - LARGEST_CONDITION * (0 if is_singular else variances[0]), 0)
        return excess / (excess + LARGEST_CONDITION - 1)


def _regularised(
    weight: float, ridge: np.ndarray, x: np.ndarray, support: np.ndarray, previous: Subset | None = None
) -> Subset:
    """The rows' mean, and `weight` times their covariance matrix with `ridge` added to its diagonal.

    `concentrate` passes the `previous` subset, which this has no use for.
    """
    fitted = moments(x, support.nonzero()[0])
    return Subset(support, fitted, Scatter.factor(fitted.mean, weight * fitted.covariance + np.diag(ridge)))
