"""Regularised discriminant analysis: QDA, shrunk towards LDA and towards uncorrelated variables."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, cast

import numpy as np
import pandas as pd

from mvflow.citations import Citation
from mvflow.errors import InputError, UnavailableError
from mvflow.phrases import counted, listed, quoted
from mvflow.stats.core.diagnosis import FEWER
from mvflow.stats.core.limits import MAX_INVERTED_VARIABLES, check_limit
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.screen.explain import LEAST_CLUSTER_ROWS
from mvflow.stats.discriminant.base import FittedRule, Rule, Setup
from mvflow.stats.discriminant.regularised.densities import Densities
from mvflow.stats.discriminant.regularised.shrinkage import candidates
from mvflow.stats.discriminant.regularised.spread import Spread
from mvflow.stats.discriminant.regularised.tuning import tuned
from mvflow.stats.discriminant.rules.lda import LDA
from mvflow.stats.discriminant.rules.qda import QDA

MANY_SET_ASIDE = 0.2  # of a group; so many outliers are seldom all errors
LARGE_VARIABLES, LARGE_ROWS = 200, 500  # past both, each candidate takes long enough to be worth skipping

FRIEDMAN_1989 = Citation(
    "Friedman, 1989",
    "Friedman, J. H. (1989). Regularized discriminant analysis. Journal of the American Statistical Association, "
    "84, 165–175. doi:10.1080/01621459.1989.10478752",
)


@dataclass(frozen=True, eq=False, repr=False)
class Regularised(FittedRule):
    """A fitted `rda` or `robust_rda` rule.

    Attributes
    ----------
    a : float
        The weight of each group's own covariance matrix against the pooled one.
    gamma : float
        The weight of the pooled matrix's diagonal.
    shrinkage : pandas.DataFrame
        Both values, and whether each was given or tuned.
    means : pandas.DataFrame
        Each group's mean over the rows that the rule used.
    rows : pandas.DataFrame
        How many of each group's rows the rule used, and how many it set aside as outliers.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.discriminant(x, species, {"name": "rda", "a": 0.5}).shrinkage["chosen"].tolist()
    ['given', 'tuned']
    """

    table_names = ("shrinkage", "means", "rows")

    densities: Densities
    a: float
    gamma: float
    used: np.ndarray
    set_aside: np.ndarray
    constant: np.ndarray  # whether each column has only one value in the rows that were used

    def costs(self, block: np.ndarray) -> np.ndarray:
        return self.densities.costs(block) - 2 * np.log(self.setup.priors)[:, None]

    @property
    def shrinkage(self) -> pd.DataFrame:
        """The weight of each group's own covariance matrix (a), and of the pooled matrix's diagonal (gamma)."""
        names = pd.Index(["a", "gamma"], name="parameter")
        chosen = ["given" if name in self.rule.parameters() else "tuned" for name in names]
        return pd.DataFrame({"value": [self.a, self.gamma], "chosen": chosen}, names)

    @property
    def means(self) -> pd.DataFrame:
        """Each group's mean over the rows that the rule used."""
        return self.by_group(self.densities.means)

    @property
    def rows(self) -> pd.DataFrame:
        """How many of each group's rows the rule used, and how many it set aside as outliers."""
        return pd.DataFrame({"used": self.used, "set_aside": self.set_aside}, self.groups)

    def remarks(self) -> list[str]:
        how_a, how_gamma = self.shrinkage["chosen"]
        remarks = [
            *super().remarks(),
            f"Each group's covariance matrix is shrunk: it has weight a = {self.a:.2g} ({how_a}) against the pooled "
            f"matrix, and the pooled matrix's diagonal has weight γ = {self.gamma:.2g} ({how_gamma}).",
        ]
        if self._skipped_candidates:
            remarks.append(
                "The tuning ended once it had stopped improving. To try every candidate, give the rule as "
                f"`{{name: {self.rule.name}, exhaustive: true}}`."
            )
        if self.set_aside.any():
            remarks.append(f"The rule was fitted without {counted(self.set_aside.sum(), 'outlying row')}.")
        many = self.set_aside >= np.maximum(MANY_SET_ASIDE * (self.used + self.set_aside), LEAST_CLUSTER_ROWS)
        if many.any():
            remarks.append(
                f"They are {MANY_SET_ASIDE:.0%} or more of {quoted(self.groups[many])}. If new rows will be like them "
                "too, the rda rule, which keeps them, may err less."
            )
        if len(unused := self.columns[self.constant]):
            remarks.append(f"The rule gives no weight to {quoted(unused)}, with only one value in the rows it used.")
        return remarks

    def how_fitted(self) -> list[tuple[str, tuple[Citation, ...]]]:
        sentence = (
            f"For {self.rule.title}, each group's own covariance matrix had weight a = {self.a:.2g} against the pooled "
            f"matrix, and the pooled matrix's diagonal had weight γ = {self.gamma:.2g}"
        )
        if free := [symbol for name, symbol in [("a", "a"), ("gamma", "γ")] if name not in self.rule.parameters()]:
            sentence += (
                f"; the choice of {listed(free)} minimised the Brier score plus a smoothed error on left-out rows"
            )
        if self._skipped_candidates:
            sentence += ", in a search that ended once it had stopped improving"
        return [*super().how_fitted(), (f"{sentence}.", ())]

    @property
    def _skipped_candidates(self) -> bool:
        return not cast(RDA, self.rule).is_exhaustive(int(np.sum(self.used + self.set_aside)), len(self.columns))


@dataclass(frozen=True)
class RDA(Rule):
    """C_j = (1 − γ)((1 − a) S_pool + a S_j) + γ diag(S_pool). A parameter that is not given is tuned."""

    name = "rda"
    label = "RDA"
    description = "regularised discriminant analysis with a diagonal target, RDA"
    citations = (FRIEDMAN_1989,)
    terms: ClassVar[dict[str, str]] = {
        "RDA": "regularised discriminant analysis, which steadies the groups' covariance matrices by shrinking them; "
        "robust RDA fits it without the outliers"
    }
    fitted = Regularised

    a: float | None = None
    gamma: float | None = None
    exhaustive: bool | None = None  # whether tuning tries every candidate; by default it does unless the table is large

    def __post_init__(self) -> None:
        for name, value in self.parameters().items():
            if name == "exhaustive":
                if not isinstance(value, bool):
                    raise InputError(f"The {self.name} rule's `exhaustive` is {value!r}. It must be true or false.")
            elif isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
                raise InputError(f"The {self.name} rule's `{name}` is {value!r}. It must be a number from 0 to 1.")

    def parameters(self) -> dict[str, float]:
        return {name: value for name, value in super().parameters().items() if value is not None}

    def check_size(self, sample: Sample) -> None:
        if len(sample.rows) > MAX_INVERTED_VARIABLES:
            what = f"variables in a table of over {MAX_INVERTED_VARIABLES:,} rows"
            check_limit(len(sample.table.names), MAX_INVERTED_VARIABLES, what, FEWER)

    def is_exhaustive(self, rows: int, variables: int) -> bool:
        if self.a is not None or self.gamma is not None:  # few candidates are left
            return True
        if self.exhaustive is not None:
            return self.exhaustive
        return rows <= LARGE_ROWS or variables <= LARGE_VARIABLES

    def rows_to_fit(self, sample: Sample) -> Sample:
        return sample

    def rows_to_score(self, sample: Sample) -> Sample:
        """Those that judge the tuning. They include the rows to fit."""
        return sample

    def _fit(self, setup: Setup, sample: Sample) -> Regularised:
        used = self.rows_to_fit(sample)
        if self.gamma == 0:
            self._check_invertible(used)
        spread = Spread.of(used)
        shrinkage = tuned(
            self.rows_to_score(sample),
            used,
            spread,
            candidates(self.a, self.gamma, wide=len(setup.columns) >= spread.df),
            self.is_exhaustive(len(sample.rows), len(setup.columns)),
        )
        a = shrinkage.a if self.a is None else self.a
        gamma = shrinkage.gamma if self.gamma is None else self.gamma
        densities = Densities.of(spread, shrinkage)
        return Regularised(setup, densities, a, gamma, used.counts, sample.counts - used.counts, spread.scales == 0)

    def _check_invertible(self, sample: Sample) -> None:
        """With no weight on the diagonal, the rule exists only where LDA does, or QDA if a is 1."""
        try:
            (QDA() if self.a == 1 else LDA()).fit(sample)
        except UnavailableError as error:
            raise type(error)(f"{error} Or leave out `gamma`, which is 0.") from None
