"""The logistic regression rule for two groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError, unknown
from mvflow.stats.core.blocks import in_threads, per_row, spans, take_rows
from mvflow.stats.core.data import Data, check_same_rows, check_whole
from mvflow.stats.core.diagnosis import robust_scale
from mvflow.stats.core.distributions import two_sided_normal_tail
from mvflow.stats.core.sample import Labels, Sample
from mvflow.stats.covariance.estimators.classical import classical_scatter
from mvflow.stats.discriminant.base import TIE_STEP, FittedRule, Rule, Setup
from mvflow.stats.discriminant.likelihood import fit_logistic


@dataclass(frozen=True, eq=False, repr=False)
class LogisticFit(FittedRule):
    table_names = ("coefficients",)

    center: np.ndarray
    intercept_at_center: float
    slopes: np.ndarray
    std_errors: np.ndarray  # the intercept's first
    firth: bool  # the groups are separated, so the fit is by Firth's penalised likelihood

    @property
    def positive(self) -> object:
        """Group 1: the one whose probability is modelled."""
        return self.groups[self.setup.positive]

    @property
    def coefficients(self) -> pd.DataFrame:
        estimate = np.append(self.intercept_at_center - self.slopes @ self.center, self.slopes)
        z = estimate / self.std_errors
        table = {
            "estimate": estimate,
            "std_error": self.std_errors,
            "z": z,
            "p_value": two_sided_normal_tail(z),
        }
        return pd.DataFrame(table, pd.Index(["(Intercept)", *self.columns], name="term"))

    def esp(self, new: Data) -> pd.Series:
        """The estimated sufficient predictor α + βᵀw: the log odds of group 1."""
        table = self.prepare(new)
        return pd.Series(per_row(self._esp, table.x), table.index, name="esp")

    def slices(self, x: Data, groups: Labels, count: int = 10) -> pd.DataFrame:
        """The rows in slices of about equal size by ESP, with the observed and fitted shares of group 1."""
        esp = self.esp(x).to_numpy()
        check_whole(1, count=count)
        check_same_rows(x, groups, "groups")
        labels = pd.Series(groups)
        if len(strangers := labels[~labels.isin(self.groups)]):
            raise unknown("group", strangers.iloc[0], self.groups)
        observed = (labels == self.positive).to_numpy()
        rows = pd.DataFrame({"esp": esp, "observed": observed, "fitted": (1 + np.tanh(esp / 2)) / 2})
        # Equal values of ESP share a slice.
        slice_of = np.searchsorted(np.sort(esp), esp) * min(count, len(esp)) // len(esp)
        table = rows.groupby(slice_of).agg(
            rows=("esp", "size"),
            low=("esp", "min"),
            high=("esp", "max"),
            observed=("observed", "mean"),
            fitted=("fitted", "mean"),
        )
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="slice"))

    def costs(self, block: np.ndarray) -> np.ndarray:
        costs = np.zeros((2, len(block)))
        costs[self.setup.positive] = -2 * self._esp(block)
        return costs

    def allocate(self, costs: np.ndarray) -> np.ndarray:
        one = self.setup.positive
        return np.where(costs[one] <= costs[1 - one] + TIE_STEP, one, 1 - one)

    def remarks(self) -> list[str]:
        separated = (
            "The groups are separated, so the logistic maximum likelihood estimate does not exist. "
            "The fit is by Firth's penalised likelihood, and its Wald p-values are only a rough guide."
        )
        return [separated] if self.firth else []

    def _esp(self, block: np.ndarray) -> np.ndarray:
        return (block - self.center) @ self.slopes + self.intercept_at_center


@dataclass(frozen=True)
class Logistic(Rule):
    name = label = "logistic"
    description = "logistic regression"
    prior_source = "sample"
    advised_rows = 5
    fitted = LogisticFit

    def check_size(self, sample: Sample) -> None:
        if len(sample.groups) != 2:
            raise UnavailableError(f"It needs two groups, and there are {len(sample.groups)}. Use the lda rule.")

    def _fit(self, setup: Setup, sample: Sample) -> LogisticFit:
        x, p = sample.table.x, len(sample.table.names)
        rows = np.sort(sample.rows)
        scatter = classical_scatter(sample.table, None if len(rows) == len(x) else rows)
        center, scale = robust_scale(take_rows(x, rows[:: len(rows) // 2000 + 1]))
        # Whitening cures near dependence, but would spread one variable's outlier over all of them.
        basis = scatter.whitener if scatter.is_ill_conditioned else np.diag(1 / scale)
        sign = np.full(len(x), -1.0)
        sign[sample.members[sample.positive]] = 1
        signed = np.empty((p + 1, len(rows)))

        def fill(span: slice) -> None:
            signed[0, span] = sign[rows[span]]
            signed[1:, span] = basis @ (take_rows(x, rows[span]) - center).T * signed[0, span]

        in_threads(fill, spans(len(rows), p))
        coef, whitener, firth = fit_logistic(signed)
        spread = whitener[:, 1:] @ basis
        std_errors = np.linalg.norm(np.column_stack([whitener[:, 0] - spread @ center, spread]), axis=0)
        intercept = float(coef[0] + _lost_log_odds(sample))
        return LogisticFit(setup, center, intercept, coef[1:] @ basis, std_errors, firth)


def _lost_log_odds(sample: Sample) -> float:
    """What leaving rows out took from the log odds of group 1.

    The intercept keeps the proportions of all rows, as priors do. Or else each left-out row would count against its
    own group.
    """
    shift = np.log(sample.proportions / (sample.counts / sample.counts.sum()))
    return float(shift[sample.positive] - shift[1 - sample.positive])
