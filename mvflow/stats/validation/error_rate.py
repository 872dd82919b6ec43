"""Error rates, overall and by group."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.stats.core.data import Data
from mvflow.stats.core.distributions import wilson_interval
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.discriminant.base import Method, posteriors
from mvflow.stats.discriminant.methods import Priors, make_method
from mvflow.stats.validation.allocation import Allocation, allocate
from mvflow.stats.validation.folds import Scheme


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRate:
    scheme: str
    method: Method
    _index: pd.Index
    _allocation: Allocation
    _confusion: np.ndarray

    @property
    def rows(self) -> int:
        """How many rows were tested."""
        return int(self._confusion.sum())

    @property
    def errors(self) -> int:
        return self.rows - int(self._confusion.trace())

    @property
    def rate(self) -> float:
        return self.errors / self.rows

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for `rate`."""
        low, high = wilson_interval(self.rate, self.rows)
        return float(low), float(high)

    @property
    def weighted_rate(self) -> float:
        """The groups' rates, weighted by their priors."""
        tested = self._confusion.sum(axis=1)
        return float(self.method.priors @ ((tested - self._confusion.diagonal()) / tested))

    @property
    def baseline(self) -> float:
        """The weighted rate of always choosing the group with the largest prior."""
        return float(1 - self.method.priors.max())

    @cached_property
    def by_group(self) -> pd.DataFrame:
        rows = self._confusion.sum(axis=1)
        errors = rows - self._confusion.diagonal()
        low, high = wilson_interval(errors / rows, rows)
        table = {"rows": rows, "errors": errors, "rate": errors / rows, "low": low, "high": high}
        return pd.DataFrame(table, self.method.groups)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        groups = self.method.groups
        return pd.DataFrame(self._confusion, groups.rename("actual"), groups.rename("predicted"))

    @property
    def allocated(self) -> pd.Categorical:
        """The group of every row of the table; missing for a row that was not tested."""
        return pd.Categorical.from_codes(self._allocation.codes, self.method.groups)

    @cached_property
    def predicted(self) -> pd.Series:
        """The group of each tested row, in the table's order."""
        codes, tested = self._allocation.codes, self._allocation.codes >= 0
        return pd.Series(self.method.groups.array.take(codes[tested]), self._index[tested], name="predicted")

    @cached_property
    def posterior(self) -> pd.DataFrame | None:
        """Of each tested row, from the fit that left it out. None for a rule without posteriors."""
        codes, costs = self._allocation
        if costs is None:
            return None
        return pd.DataFrame(posteriors(costs[:, codes >= 0]).T, self._index[codes >= 0], self.method.groups)

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"{self.scheme} error of {self.method.estimator} {self.method.name}: {self.errors} of {self.rows} = "
            f"{self.rate:.4g} (95% interval {low:.4g} to {high:.4g}); weighted {self.weighted_rate:.4g}, "
            f"baseline {self.baseline:.4g}\n{self.by_group}"
        )


def error_rate(
    x: Data,
    groups: Labels,
    rule: str = "lda",
    scheme: str = "loo",
    *,
    estimator: str = "classical",
    priors: Priors = "equal",
    positive: Hashable | None = None,
    blocks: Labels | None = None,
    folds: int = 10,
    holdout: float = 0.3,
    seed: int = 1,
) -> ErrorRate:
    """A rule's `apparent`, `loo`, `kfold` or `holdout` error. Rows that share a block are left out together."""
    sample = as_sample(x, groups, blocks)
    method = make_method(sample, rule, estimator, priors, positive)
    keep_costs = method.rule.prior_source != "none"
    allocation = allocate(method, sample, Scheme(scheme, folds, holdout, seed), keep_costs)
    return summarize(scheme, method, sample, allocation)


def summarize(scheme: str, method: Method, sample: Sample, allocation: Allocation) -> ErrorRate:
    return ErrorRate(scheme, method, sample.table.index, allocation, allocation.confusion(sample))
