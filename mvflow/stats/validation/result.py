"""Error rates, overall and by group, and the measures of a diagnostic test."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.phrases import quoted
from mvflow.stats.core.catalog import Procedure
from mvflow.stats.core.distributions import Z_95, wilson_interval
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Sample
from mvflow.stats.validation.outcomes import Allocation
from mvflow.stats.validation.roc import Area, area_under_curves, curves
from mvflow.stats.validation.tally import Tally


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRate(Result):
    """How a rule did on the rows that it was tested on.

    With repeated folds, counts and rates are means over the rounds. Intervals are at 95%, and allow for blocks.

    Attributes
    ----------
    rows, errors, rate, interval
        How many rows a round tests, how many of them are wrong, their share, and its interval.
    weighted_rate, weighted_interval, weights, baseline
        The groups' rates weighted by their priors, and the same for always choosing the likeliest group.
    by_group, confusion : pandas.DataFrame
    predicted : pandas.Series
        The group that each tested row got most often.
    posterior : pandas.DataFrame or None
        Of each tested row, from the fits that left it out. None for a rule without posteriors.
    auc, auc_interval, auc_by_group, roc
        The area under the ROC curve, and the curve. With more than two groups each has a curve against the others,
        and `auc` is their mean area. None for a rule without posteriors.
    positive, sensitivity, specificity
        For two groups, and otherwise None: the positive group, and the shares of it and of the other that are right.
    diagnostics : pandas.DataFrame or None
        For two groups: `sensitivity`, `specificity`, the predictive values `ppv` and `npv`, and `auc`, with their
        intervals. Predictive values hold where the positive group is as common as among the tested rows.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837–845.
    Hand and Till (2001), Machine Learning 45, 171–186.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> error = mvflow.error_rate(x, species == "Chinstrap", repeats=5)
    >>> error.rows, error.positive, error.auc > 0.99
    (342, True, True)
    """

    figures = "error_rate"

    scheme: str
    rule: Procedure
    _sample: Sample
    _allocation: Allocation

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self._sample, self._allocation, self.scheme in ("loo", "kfold", "nested"))

    @cached_property
    def _area(self) -> Area | None:
        is_textbook = self._tally.is_plain and len(self.groups) == 2
        return area_under_curves(self._allocation, self._sample, np.ones(2) if is_textbook else self._tally.inflation)

    @property
    def groups(self) -> pd.Index:
        return self._sample.groups

    @property
    def repeats(self) -> int:
        return len(self._allocation.codes)

    @property
    def weights(self) -> pd.Series:
        """What each group counts for in `weighted_rate`: the priors, also for a rule that does not use them."""
        return pd.Series(self._weights, self.groups, name="weight")

    @property
    def _weights(self) -> np.ndarray:
        return self._tally.over_tested(self._sample.priors)

    @property
    def rows(self) -> int:
        return round(self._tally.rows.sum())

    @property
    def errors(self) -> float:
        """A whole number, unless the folds were repeated."""
        return self._tally.errors.sum().item()

    @property
    def rate(self) -> float:
        return float(self.errors / self._tally.rows.sum())

    @property
    def interval(self) -> tuple[float, float]:
        return self._tally.interval()

    @property
    def weighted_rate(self) -> float:
        return float(self._weights @ self._tally.rates)

    @cached_property
    def weighted_interval(self) -> tuple[float, float]:
        return self._tally.weighted_interval(self._weights)

    @property
    def baseline(self) -> float:
        return float(1 - self._weights.max())

    @cached_property
    def by_group(self) -> pd.DataFrame:
        tally, tested = self._tally, self._tally.rows > 0
        rates = np.where(tested, tally.rates, np.nan)
        low, high = wilson_interval(rates, np.where(tested, tally.effective_rows, np.nan))
        rows = tally.rows.round().astype(int)
        return pd.DataFrame(
            {"rows": rows, "errors": tally.errors, "rate": rates, "low": low, "high": high}, self.groups
        )

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return pd.DataFrame(self._tally.confusion, self.groups.rename("actual"), self.groups.rename("predicted"))

    @property
    def allocated(self) -> pd.Categorical:
        """As `predicted`, but for every row of the table; missing for a row that was not tested."""
        return pd.Categorical.from_codes(self._allocation.commonest(), self.groups)

    @cached_property
    def predicted(self) -> pd.Series:
        codes = self._allocation.commonest()
        tested = codes >= 0
        return pd.Series(self.groups.array.take(codes[tested]), self._sample.table.index[tested], name="predicted")

    @cached_property
    def posterior(self) -> pd.DataFrame | None:
        shares = self._allocation.mean_posteriors()
        if shares is None:
            return None
        tested = (self._allocation.codes >= 0).any(axis=0)
        return pd.DataFrame(shares.T, self._sample.table.index[tested], self.groups, copy=False)

    @property
    def auc(self) -> float | None:
        return None if self._area is None else self._area.value

    @property
    def auc_interval(self) -> tuple[float, float] | None:
        return None if self._area is None else (self._area.low, self._area.high)

    @property
    def auc_by_group(self) -> pd.Series | None:
        if self._area is None:
            return None
        return pd.Series(list(self._area.by_group.values()), self.groups[list(self._area.by_group)], name="auc")

    @cached_property
    def roc(self) -> pd.DataFrame | None:
        """The `sensitivity` and `specificity` of calling a row `group` when its posterior reaches `threshold`."""
        return curves(self._allocation, self._sample)

    @property
    def positive(self) -> Hashable | None:
        return self.groups.tolist()[self._sample.positive] if len(self.groups) == 2 else None

    @property
    def sensitivity(self) -> float | None:
        return self._share_right(self._sample.positive)

    @property
    def specificity(self) -> float | None:
        return self._share_right(1 - self._sample.positive)

    def _share_right(self, j: int) -> float | None:
        return float(1 - self._tally.rates[j]) if len(self.groups) == 2 and self._tally.rows[j] else None

    @cached_property
    def diagnostics(self) -> pd.DataFrame | None:
        if len(self.groups) != 2:
            return None
        positive, negative = self._sample.positive, 1 - self._sample.positive
        measures = {
            "sensitivity": self._tally.right_among_actual(positive),
            "specificity": self._tally.right_among_actual(negative),
            "ppv": self._tally.right_among_predicted(positive),
            "npv": self._tally.right_among_predicted(negative),
            "auc": (np.nan,) * 3 if self._area is None else (self._area.value, self._area.low, self._area.high),
        }
        return pd.DataFrame(measures.values(), pd.Index(measures, name="measure"), ["estimate", "low", "high"])

    def headline(self) -> str:
        (low, high), (weighted_low, weighted_high) = self.interval, self.weighted_interval
        count = f"{self.errors} of {self.rows}"
        if self.repeats > 1:
            count = f"over {self.repeats} rounds, a mean of {self.errors:.1f} of {self.rows}"
        return (
            f"{self.scheme} error of {self.rule.title}: {count} = {self.rate:.4g} "
            f"(95% interval {low:.4g} to {high:.4g}); weighted {self.weighted_rate:.4g} "
            f"({weighted_low:.4g} to {weighted_high:.4g}), baseline {self.baseline:.4g}"
        )

    def remarks(self) -> list[str]:
        remarks = []
        if len(untested := self.groups[self._tally.rows == 0]):
            remarks.append(f"No tested row is of {quoted(untested)}, so the rates speak only of the other groups.")
        if self.scheme != "apparent" and self._tally.lead_over_chance < -Z_95:
            remarks.append(_LEFT_OUT_ABOVE_CHANCE if self._tally.cross_validated else _TEST_SET_ABOVE_CHANCE)
        return remarks

    def shown(self) -> dict[str, pd.DataFrame]:
        tables = {"By group": self.by_group, "Confusion matrix": self.confusion}
        if self.diagnostics is not None:
            tables[f"As a test for '{self.positive}'"] = self.diagnostics
        return tables


_LEFT_OUT_ABOVE_CHANCE = (
    "The error is above chance. That is the bias of leave-one-out and other cross-validation when the groups do not "
    "differ: leaving a row out moves its own group's mean away from it. Read it as no evidence of a difference."
)
_TEST_SET_ABOVE_CHANCE = (
    "The error is above chance. Check that the labels mean the same in the tested rows as in the training rows."
)
