"""Rules that rest on Mahalanobis distances alone, and their leave-one-out in closed form.

Leaving a row out takes one outer product from a matrix of cross-products, so the new distances follow from the
old ones (Sherman and Morrison). Here a distance is under the cross-products: D² ÷ degrees of freedom.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from mvflow.citations import Citation
from mvflow.stats.catalogs import ESTIMATORS
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.covariance.base import Estimator
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.covariance.estimators.rmvn import RMVN
from mvflow.stats.discriminant.base import FittedRule, Rule, Setup

# A row whose removal leaves less than this share of a determinant is refitted: the closed form loses its digits.
SAFE_REMAINDER = 1e-5


USUAL_ROBUST = RMVN()  # what a robust rule has until it is given an estimator

JOHNSON_1988 = Citation(
    "Johnson and Wichern, 1988",
    "Johnson, R. A. and Wichern, D. W. (1988). Applied Multivariate Statistical Analysis, 2nd edition. Prentice Hall.",
)


@dataclass(frozen=True)
class GaussianRule(Rule):
    """Cost = D² + log determinant − 2 log prior. A rule without priors has only the first term."""

    pooled: ClassVar[bool]

    estimator: Estimator = CLASSICAL

    def __post_init__(self) -> None:
        object.__setattr__(self, "estimator", ESTIMATORS.make(self.estimator))  # a config gives its name

    @property
    def title(self) -> str:
        return f"robust {self.label}" if self.estimator.robust else self.label

    def describe(self) -> str:
        plain = super().describe()
        return f"{plain} on {self.estimator.describe()}" if self.estimator.robust else plain

    def references(self) -> tuple[Citation, ...]:
        return *self.citations, *self.estimator.references()

    @property
    def has_closed_form(self) -> bool:
        return not self.estimator.robust

    def basis(self, sample: Sample) -> tuple[Sample, Estimator]:
        """The rows to fit, and how. Indicators have no outliers, so with them a robust estimator only picks rows."""
        if not (self.estimator.robust and sample.table.indicators):
            return sample, self.estimator
        if not sample.table.measured:
            return sample, CLASSICAL
        return sample.only(self.estimator.support(sample.measurements()).members), CLASSICAL

    def with_estimator(self, estimator: Estimator) -> Self:
        return replace(self, estimator=estimator)

    def with_default_estimator(self, estimator: Estimator) -> Self:
        return self.with_estimator(estimator) if self.estimator is USUAL_ROBUST else self

    def chosen_for(self, sample: Sample) -> Self:
        has_measurements = len(sample.table.names) > 0
        return self.with_estimator(self.estimator.chosen_for(sample)) if has_measurements else self


@dataclass(frozen=True, eq=False, repr=False)
class GaussianFit(FittedRule):
    @abstractmethod
    def left_out_costs(self, block: np.ndarray, j: int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For training rows of group j: their costs had each been left out, and `remainder` for each."""

    @abstractmethod
    def left_out_block_costs(self, block: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
        """For training rows of the groups `codes`: their costs had all been left out, or None if that takes a refit."""


class Remaining(NamedTuple):
    """A fit without some of its rows, in coordinates in which the cross-products of all its rows are the identity."""

    shifts: np.ndarray  # of the groups' means, a column for each
    products: np.ndarray
    log_det: float


def remaining(deviations: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> Remaining | None:
    """`deviations` are those rows less their groups' means, a column for each. None if too little is left."""
    membership = codes[:, None] == np.arange(len(counts))
    left = counts - membership.sum(axis=0)
    if not left.all() or left.sum() - len(counts) < len(deviations):
        return None
    shifts = deviations @ membership / -left
    products = np.eye(len(deviations)) - deviations @ deviations.T - (shifts * left) @ shifts.T
    sign, log_det = np.linalg.slogdet(products)
    return Remaining(shifts, products, log_det) if sign > 0 and log_det > np.log(SAFE_REMAINDER) else None


def penalties(rule: Rule, priors: np.ndarray, log_dets: np.ndarray) -> np.ndarray:
    """What is added to D². The first axis of `log_dets` is the group."""
    if not rule.has_posterior:
        return np.zeros(log_dets.shape)
    return (log_dets.T - 2 * np.log(priors)).T


def remainder(own: np.ndarray, rows: int | np.ndarray) -> np.ndarray:
    """The share of the determinant that is left without a row at distance `own` from its group of `rows`."""
    return np.maximum(1 - rows / (rows - 1) * own, SAFE_REMAINDER / 2)


def left_out_pooled(
    own: np.ndarray, left: np.ndarray, toward: np.ndarray, apart: np.ndarray, rows: int | np.ndarray
) -> np.ndarray:
    """The distance of a left-out row to another group.

    `left` is the remainder, `apart` the distance between the two means, and `toward` the inner product of the
    row's deviation with own mean − other mean.
    """
    distance = rows / (rows - 1) * toward
    distance += 2
    distance *= toward
    distance += own
    distance /= left
    distance += apart
    return distance


def left_out_own(own: np.ndarray, left: np.ndarray, rows: int | np.ndarray) -> np.ndarray:
    """The distance of a left-out row to the rest of its group."""
    return (rows / (rows - 1)) ** 2 * own / left


def left_out_separate(rule: Rule, own: np.ndarray, left: np.ndarray, rows: int | np.ndarray, p: int) -> np.ndarray:
    """The cost of a left-out row in its own group, less the penalty of the fit to the whole group."""
    cost = (rows - 2) * left_out_own(own, left, rows)
    if rule.has_posterior:
        cost += np.log(left) + p * np.log((rows - 1) / (rows - 2))
    return cost


@dataclass(frozen=True, eq=False, repr=False)
class SeparateFit(GaussianFit):
    """The fit of `qda` or `distance`, in which each group has its own covariance matrix.

    Attributes
    ----------
    means : pandas.DataFrame
        A row for each group.
    covariances : dict of pandas.DataFrame
    log_determinants : pandas.Series

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.discriminant(x, species, "qda").covariances["Gentoo"].shape
    (4, 4)
    """

    table_names = ("means", "log_determinants")

    scatters: list[Scatter]

    @property
    def means(self) -> pd.DataFrame:
        """The centre of each group."""
        return self.by_group([scatter.center for scatter in self.scatters])

    @property
    def covariances(self) -> dict[object, pd.DataFrame]:
        tables = [pd.DataFrame(scatter.covariance, self.columns, self.columns) for scatter in self.scatters]
        return dict(zip(self.groups, tables, strict=True))

    @property
    def log_determinants(self) -> pd.Series:
        """Of each group's covariance matrix. Very unequal values favour QDA over LDA."""
        return pd.Series([scatter.log_det for scatter in self.scatters], self.groups, name="log_determinant")

    def costs(self, block: np.ndarray) -> np.ndarray:
        return self._distances(block) + self._penalties()

    def left_out_costs(self, block: np.ndarray, j: int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        costs = self._distances(block)
        own = costs[j] / (counts[j] - 1)
        left = remainder(own, counts[j])
        costs[j] = left_out_separate(self.rule, own, left, counts[j], len(self.columns))
        return costs + self._penalties(), left

    def left_out_block_costs(self, block: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
        distances, log_dets = self._distances(block), np.array([scatter.log_det for scatter in self.scatters])
        for j in np.unique(codes):
            own = codes == j
            df, deviations = counts[j] - 1 - own.sum(), self.scatters[j].whiten(block) / np.sqrt(counts[j] - 1)
            rest = remaining(deviations[:, own], np.zeros(own.sum()), counts[[j]])
            if rest is None:
                return None
            deviations -= rest.shifts
            distances[j] = df * np.sum(deviations * np.linalg.solve(rest.products, deviations), axis=0)
            log_dets[j] += rest.log_det + len(deviations) * np.log((counts[j] - 1) / df)
        return distances + penalties(self.rule, self.setup.priors, log_dets)[:, None]

    def _distances(self, block: np.ndarray) -> np.ndarray:
        return np.array([scatter.block_distances(block) for scatter in self.scatters])

    def _penalties(self) -> np.ndarray:
        log_dets = np.array([scatter.log_det for scatter in self.scatters])
        return penalties(self.rule, self.setup.priors, log_dets)[:, None]


@dataclass(frozen=True)
class SeparateRule(GaussianRule):
    """Each group has its own covariance matrix."""

    pooled = False
    fitted = SeparateFit

    def _fit(self, setup: Setup, sample: Sample) -> SeparateFit:
        rows, estimator = self.basis(sample)
        return SeparateFit(setup, estimator.scatters(rows))
