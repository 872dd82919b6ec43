"""The deterministic, reweighted minimum covariance determinant estimator."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mvflow.citations import Citation
from mvflow.errors import TooFewRowsError
from mvflow.stats.core.blocks import in_threads
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SingularSubset, Subset, SubsetEstimator, concentrate, refit
from mvflow.stats.covariance.mcd_factors import RAW, REWEIGHTED, consistency_factor
from mvflow.stats.covariance.qn import qn
from mvflow.stats.covariance.scales import check_pairwise_size, tau
from mvflow.stats.covariance.starts import (
    HUBERT_2012,
    MOST_STEPS,
    check_fraction,
    lowest_determinant,
    nearest,
    standardise,
    starting_subsets,
)

REWEIGHTING_LEVEL = 0.975
FEWEST_ROWS_FOR_TAU = 1000  # the starts use Qn on fewer rows

PISON_2002 = Citation(
    "Pison et al., 2002",
    "Pison, G., Van Aelst, S. and Willems, G. (2002). Small sample corrections for LTS and MCD. Metrika, 55, 111–123.",
)


@dataclass(frozen=True)
class MCD(SubsetEstimator):
    name = "mcd"
    label = "MCD"
    description = "the deterministic, reweighted minimum covariance determinant estimator"
    citations = (HUBERT_2012, PISON_2002)

    fraction: float = 0.5

    def __post_init__(self) -> None:
        check_fraction(self.fraction)

    def check_size(self, rows: int, variables: int) -> None:
        try:
            super().check_size(rows, variables)
        except TooFewRowsError as error:
            raise TooFewRowsError(f"{error} The estimator `mrcd` is an MCD for few rows.") from None
        check_pairwise_size(rows, variables)

    def fit_rows(self, x: np.ndarray) -> Fit:
        n, p = x.shape
        raw = self.best_subset(x)
        size = raw.moments.rows
        factor = consistency_factor(p, size / n) * RAW.factor(n, p, self.fraction)
        if p == 1 and size < n:  # Pison's factors for one variable go with the divisor h
            factor *= (size - 1) / size
        kept = _fitted(x, raw, factor).squared < chi2_quantile(REWEIGHTING_LEVEL, p)
        share = REWEIGHTING_LEVEL if size < n else kept.mean()  # as covMcd takes it
        factor = consistency_factor(p, share) * REWEIGHTED.factor(n, p, self.fraction)
        return _fitted(x, refit(x, kept), 1 if kept.all() else factor)

    def best_subset(self, x: np.ndarray) -> Subset:
        """The rows whose covariance matrix has the smallest determinant that any start leads to."""
        n, p = x.shape
        fewest = (n + p + 1) // 2
        size = int(2 * fewest - n + 2 * (n - fewest) * self.fraction)
        if p == 1:
            return refit(x, _tightest_run(x[:, 0], size))
        scale = qn if n < FEWEST_ROWS_FOR_TAU else tau
        z, scales = standardise(x.T, scale)
        if not scales.all():
            raise SingularSubset(np.ones(n, bool))
        settle = partial(concentrate, x, steps=MOST_STEPS, keep=partial(nearest, count=size))
        return lowest_determinant(in_threads(settle, starting_subsets(z, scale, size), x.size))


def _fitted(x: np.ndarray, subset: Subset, factor: float) -> Fit:
    rows, mean, _ = subset.moments
    scatter = subset.scatter.refined(x, [(subset.support.nonzero()[0], mean)], rows - 1).scaled(factor)
    return Fit(scatter, subset.support, scatter.squared_distances(x))


def _tightest_run(values: np.ndarray, size: int) -> np.ndarray:
    """The exact answer for one variable: the `size` neighbouring values with the least variance."""
    order = values.argsort(kind="stable")
    runs = len(values) - size + 1
    ordered = values[order] - values[order[runs - 1]]

    def run_sums(terms: np.ndarray) -> np.ndarray:
        # Every run holds the value at runs − 1. Summing outwards from it keeps far outliers out of the other sums.
        below = np.append(terms[: runs - 1][::-1].cumsum()[::-1], 0)
        return below + terms[runs - 1 :].cumsum()[-runs:]

    squares = run_sums(ordered**2) - run_sums(ordered) ** 2 / size
    first = nearest(squares.clip(0), 1).argmax()
    support = np.zeros(len(values), bool)
    support[order[first : first + size]] = True
    return support
