"""Error rates, overall and by group."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.stats.core.catalog import Procedure
from mvflow.stats.core.distributions import wilson_interval
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Sample
from mvflow.stats.validation.outcomes import Allocation, posteriors


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRate(Result):
    figures = "error_rate"

    scheme: str
    rule: Procedure
    _sample: Sample
    _allocation: Allocation

    @cached_property
    def _confusion(self) -> np.ndarray:
        return self._allocation.confusion(self._sample)

    @property
    def groups(self) -> pd.Index:
        return self._sample.groups

    @property
    def weights(self) -> pd.Series:
        """What each group counts for in `weighted_rate`: the priors, also for a rule that does not use them."""
        return pd.Series(self._sample.priors, self.groups, name="weight")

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
        return float(self._sample.priors @ ((tested - self._confusion.diagonal()) / tested))

    @property
    def baseline(self) -> float:
        """The weighted rate of always choosing the group with the largest prior."""
        return float(1 - self._sample.priors.max())

    @cached_property
    def by_group(self) -> pd.DataFrame:
        rows = self._confusion.sum(axis=1)
        errors = rows - self._confusion.diagonal()
        low, high = wilson_interval(errors / rows, rows)
        table = {"rows": rows, "errors": errors, "rate": errors / rows, "low": low, "high": high}
        return pd.DataFrame(table, self.groups)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return pd.DataFrame(self._confusion, self.groups.rename("actual"), self.groups.rename("predicted"))

    @property
    def allocated(self) -> pd.Categorical:
        """The group of every row of the table, in the first round; missing for a row that was not tested."""
        return pd.Categorical.from_codes(self._allocation.codes[0], self.groups)

    @cached_property
    def predicted(self) -> pd.Series:
        """The group of each tested row, in the table's order."""
        codes = self._allocation.codes[0]
        tested = codes >= 0
        return pd.Series(self.groups.array.take(codes[tested]), self._sample.table.index[tested], name="predicted")

    @cached_property
    def posterior(self) -> pd.DataFrame | None:
        """Of each tested row, from the fit that left it out. None for a rule without posteriors."""
        codes, costs = self._allocation
        if costs is None:
            return None
        tested = codes[0] >= 0
        return pd.DataFrame(posteriors(costs[0][:, tested]).T, self._sample.table.index[tested], self.groups)

    def headline(self) -> str:
        low, high = self.interval
        return (
            f"{self.scheme} error of {self.rule.title}: {self.errors} of {self.rows} = {self.rate:.4g} "
            f"(95% interval {low:.4g} to {high:.4g}); weighted {self.weighted_rate:.4g}, baseline {self.baseline:.4g}"
        )

    def shown(self) -> dict[str, pd.DataFrame]:
        return {"By group": self.by_group, "Confusion matrix": self.confusion}
