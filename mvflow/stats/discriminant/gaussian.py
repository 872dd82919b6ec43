"""Rules that rest on Mahalanobis distances alone, and their leave-one-out in closed form.

Leaving a row out takes one outer product from a matrix of cross-products, so the new distances follow from the
old ones (Sherman and Morrison). Here a distance is under the cross-products: D² ÷ degrees of freedom.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.discriminant.base import Method, Rule

# A row whose removal leaves less than this share of a determinant is refitted: the closed form loses its digits.
SAFE_REMAINDER = 1e-5


@dataclass(frozen=True, eq=False, repr=False)
class GaussianRule(Rule):
    """Cost = D² + log determinant − 2 log prior. A rule without priors has only the first term."""

    pooled: ClassVar[bool]

    @abstractmethod
    def left_out_costs(self, block: np.ndarray, j: int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For training rows of group j: their costs had each been left out, and `remainder` for each."""


def has_closed_form(method: Method) -> bool:
    return issubclass(method.rule, GaussianRule) and method.estimator == "classical"


def penalties(method: Method, log_dets: np.ndarray) -> np.ndarray:
    """What is added to D². The first axis of `log_dets` is the group."""
    if method.rule.prior_source == "none":
        return np.zeros(log_dets.shape)
    return (log_dets.T - 2 * np.log(method.priors)).T


def remainder(own: np.ndarray, rows: int) -> np.ndarray:
    """The share of the determinant that is left without a row at distance `own` from its group of `rows`."""
    return np.maximum(1 - rows / (rows - 1) * own, SAFE_REMAINDER / 2)


def left_out_pooled(own: np.ndarray, left: np.ndarray, toward: np.ndarray, apart: np.ndarray, rows: int) -> np.ndarray:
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


def left_out_own(own: np.ndarray, left: np.ndarray, rows: int) -> np.ndarray:
    """The distance of a left-out row to the rest of its group."""
    return (rows / (rows - 1)) ** 2 * own / left


def left_out_separate(method: Method, own: np.ndarray, left: np.ndarray, rows: int, p: int) -> np.ndarray:
    """The cost of a left-out row in its own group, less the penalty of the fit to the whole group."""
    cost = (rows - 2) * left_out_own(own, left, rows)
    if method.rule.prior_source != "none":
        cost += np.log(left) + p * np.log((rows - 1) / (rows - 2))
    return cost


@dataclass(frozen=True, eq=False, repr=False)
class SeparateRule(GaussianRule):
    """Each group has its own covariance matrix."""

    pooled = False

    scatters: list[Scatter]

    @classmethod
    def fit(cls, method: Method, sample: Sample) -> Self:
        return cls(method, sample.table.names, sample.scatters(method.estimator))

    @property
    def means(self) -> pd.DataFrame:
        return self.by_group([scatter.center for scatter in self.scatters])

    @property
    def covariances(self) -> dict[object, pd.DataFrame]:
        tables = [pd.DataFrame(scatter.covariance, self.variables, self.variables) for scatter in self.scatters]
        return dict(zip(self.groups, tables, strict=True))

    @property
    def log_determinants(self) -> pd.Series:
        return pd.Series([scatter.log_det for scatter in self.scatters], self.groups, name="log_determinant")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"means": self.means, "log_determinants": self.log_determinants.to_frame()}

    def costs(self, block: np.ndarray) -> np.ndarray:
        return self._distances(block) + self._penalties()

    def left_out_costs(self, block: np.ndarray, j: int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        costs = self._distances(block)
        own = costs[j] / (counts[j] - 1)
        left = remainder(own, counts[j])
        costs[j] = left_out_separate(self.method, own, left, counts[j], len(self.variables))
        return costs + self._penalties(), left

    def _distances(self, block: np.ndarray) -> np.ndarray:
        return np.array([scatter.block_distances(block) for scatter in self.scatters])

    def _penalties(self) -> np.ndarray:
        return penalties(self.method, np.array([scatter.log_det for scatter in self.scatters]))[:, None]
