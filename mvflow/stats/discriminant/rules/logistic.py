"""The logistic regression rule for two groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.citations import Citation, cite
from mvflow.errors import UnavailableError, unknown
from mvflow.stats.core.arguments import check_whole
from mvflow.stats.core.blocks import in_threads, per_row, spans, take_rows
from mvflow.stats.core.data import Data, check_same_rows
from mvflow.stats.core.diagnosis import robust_scale
from mvflow.stats.core.distributions import Z_95, two_sided_normal_tail
from mvflow.stats.core.sample import Labels, Sample
from mvflow.stats.covariance.estimators.classical import classical_scatter
from mvflow.stats.discriminant.base import TIE_STEP, FittedRule, Rule, Setup
from mvflow.stats.discriminant.firth import FIRTH_1993, firth
from mvflow.stats.discriminant.likelihood import maximum_likelihood
from mvflow.stats.discriminant.profile import HEINZE_2002, DeferredProfile, Profile


@dataclass(frozen=True, eq=False, repr=False)
class LogisticFit(FittedRule):
    """The fit of `logistic`.

    Attributes
    ----------
    coefficients : pandas.DataFrame
        Each term's `estimate`, `std_error`, `z` and `p_value`.
    intervals : pandas.DataFrame
        Each term's 95% interval, `low` to `high`.
    odds_ratios : pandas.DataFrame
        For one unit more of each variable: the `odds_ratio` of the `positive` group, `low`, `high` and `p_value`.
    firth : bool
        Whether the groups are separated, so that the fit is by Firth's penalised likelihood.
    inference : "wald" or "profile"
        Where the intervals and p-values come from. Firth's fit profiles its likelihood, as R's `logistf` does, when
        they are first asked for, unless the table is too large.

    References
    ----------
    Firth (1993), Biometrika 80, 27–38.
    Heinze and Schemper (2002), Statistics in Medicine 21, 2409–2419.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> rule = mvflow.discriminant(x[["bill_dep"]], species == "Gentoo", "logistic")
    >>> rule.odds_ratios.columns.tolist(), rule.inference
    (['odds_ratio', 'low', 'high', 'p_value'], 'wald')
    """

    table_names = ("coefficients", "odds_ratios")
    row_table_names = ("esp", "slices")

    center: np.ndarray
    intercept_at_center: float
    slopes: np.ndarray
    std_errors: np.ndarray  # the intercept's first
    firth: bool
    profile: Profile | None = None  # only of Firth's fit; a model of format 1 has none

    @property
    def positive(self) -> object:
        """Group 1: the one whose probability is modelled."""
        return self.groups[self.setup.positive]

    @property
    def inference(self) -> str:
        return "profile" if self.profile and self.profile.limits is not None else "wald"

    @property
    def coefficients(self) -> pd.DataFrame:
        table = {
            "estimate": self._estimate,
            "std_error": self.std_errors,
            "z": self._estimate / self.std_errors,
            "p_value": self._limits["p_value"],
        }
        return pd.DataFrame(table)

    @property
    def intervals(self) -> pd.DataFrame:
        return self._limits[["low", "high"]]

    @property
    def odds_ratios(self) -> pd.DataFrame:
        with np.errstate(over="ignore"):  # one unit may be far more than a variable's range
            ratios = np.exp(self.intervals.assign(odds_ratio=self._estimate)[["odds_ratio", "low", "high"]])
        return pd.concat([pd.DataFrame(ratios), self._limits["p_value"]], axis=1).iloc[1:]

    @property
    def _estimate(self) -> np.ndarray:
        return np.append(self.intercept_at_center - self.slopes @ self.center, self.slopes)

    @property
    def _limits(self) -> pd.DataFrame:
        limits = self.profile.limits if self.profile else None
        if limits is None:
            estimate, half = self._estimate, Z_95 * self.std_errors
            p_values = two_sided_normal_tail(estimate / self.std_errors)
            limits = np.column_stack([estimate - half, estimate + half, p_values])
        return pd.DataFrame(limits, pd.Index(["(Intercept)", *self.columns], name="term"), ["low", "high", "p_value"])

    def esp(self, new: Data) -> pd.Series:
        """Find the estimated sufficient predictor, α + βᵀw.

        Parameters
        ----------
        new : data frame or 2-D array

        Returns
        -------
        pandas.Series
            Each row's log odds of the positive group.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> rule = mvflow.discriminant(x[["bill_dep"]], species == "Gentoo", "logistic")
        >>> bool(rule.esp(x[species == "Gentoo"]).median() > 0)
        True
        """
        table = self.prepare(new)
        return pd.Series(per_row(self._esp, table.x), table.index, name="esp")

    def slices(self, x: Data, groups: Labels, count: int = 10) -> pd.DataFrame:
        """Check the fit in slices of rows with similar log odds.

        Parameters
        ----------
        x : data frame or 2-D array
        groups : labels
        count : int, default 10
            How many slices, of about equal size.

        Returns
        -------
        pandas.DataFrame
            Each slice's rows, its range of log odds, and its observed and fitted shares of the positive group.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> rule = mvflow.discriminant(x[["bill_dep"]], species == "Gentoo", "logistic")
        >>> int(rule.slices(x, species == "Gentoo", count=5)["rows"].sum())
        342
        """
        esp = self.esp(x).to_numpy()
        check_whole(1, count=count)
        check_same_rows(x, groups, "groups")
        labels = pd.Series(groups)
        if len(strangers := labels[~labels.isin(self.groups)]):
            raise unknown("group", strangers.iloc[0], self.groups)
        return slice_table(esp, (labels == self.positive).to_numpy(), count)

    def costs(self, block: np.ndarray) -> np.ndarray:
        costs = np.zeros((2, len(block)))
        costs[self.setup.positive] = -2 * self._esp(block)
        return costs

    def allocate(self, costs: np.ndarray) -> np.ndarray:
        one = self.setup.positive
        return np.where(costs[one] <= costs[1 - one] + TIE_STEP, one, 1 - one)

    def how_fitted(self) -> list[tuple[str, tuple[Citation, ...]]]:
        method, intervals = "maximum likelihood", "Wald intervals"
        citations: tuple[Citation, ...] = ()
        if self.firth:
            method = f"Firth's penalised likelihood {cite(FIRTH_1993)}, because the groups were separated"
            citations += (FIRTH_1993,)
        if self.inference == "profile":
            intervals = f"profile-likelihood intervals and p-values {cite(HEINZE_2002)}"
            citations += (HEINZE_2002,)
        sentence = (
            f"The logistic model for the probability of {self.positive} was fitted by {method}. "
            f"Its odds ratios have {intervals}."
        )
        return [(sentence, citations)]

    def remarks(self) -> list[str]:
        return [*super().remarks(), *self._on_separation()]

    def _on_separation(self) -> list[str]:
        if not self.firth:
            return []
        fit = (
            "The groups are separated, so the logistic maximum likelihood estimate does not exist. "
            "The fit is by Firth's penalised likelihood"
        )
        if self.inference == "profile":
            return [f"{fit}, with profile-likelihood intervals and p-values."]
        remedy = "Fit fewer variables (setting `variables`)" if self.profile else "Fit the model again"
        return [
            f"{fit}. Its Wald intervals and p-values are only a rough guide. {remedy} to get profile-likelihood ones."
        ]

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
        scatter = classical_scatter(sample.table, sample.unless_all(rows))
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
        optimum = maximum_likelihood(signed) or firth(signed)
        terms = np.zeros((p + 1, p + 1))  # terms @ coef is the intercept and the slopes, in the variables' own units
        terms[0, 0], terms[0, 1:], terms[1:, 1:] = 1, -basis @ center, basis.T
        std_errors = np.linalg.norm(terms @ optimum.whitener.T, axis=1)
        profile = DeferredProfile(signed, optimum.coef, terms) if optimum.firth else None
        intercept = float(optimum.coef[0] + _lost_log_odds(sample))
        return LogisticFit(setup, center, intercept, optimum.coef[1:] @ basis, std_errors, optimum.firth, profile)


def slice_table(esp: np.ndarray, observed: np.ndarray, count: int) -> pd.DataFrame:
    """As `LogisticFit.slices`, from each row's log odds and whether it is in the positive group."""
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


def _lost_log_odds(sample: Sample) -> float:
    """What leaving rows out took from the log odds of group 1.

    The intercept keeps the proportions of all rows, as priors do. Or else each left-out row would count against its
    own group.
    """
    shift = np.log(sample.proportions / (sample.counts / sample.counts.sum()))
    return float(shift[sample.positive] - shift[1 - sample.positive])
