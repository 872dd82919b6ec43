"""What every rule offers. A `Rule` holds parameters and implements `_fit`; its `FittedRule` implements `costs`."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from mvflow.citations import Citation
from mvflow.errors import InputError, TooFewRowsError, UnavailableError
from mvflow.phrases import counted
from mvflow.stats.core.blocks import in_threads, per_row, spans
from mvflow.stats.core.catalog import Procedure
from mvflow.stats.core.data import Data, Table, new_rows
from mvflow.stats.core.labels import group_number
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import FittedStep, Labels, Sample, encode_labels, split_off_labels
from mvflow.stats.covariance.base import Estimator
from mvflow.stats.prepare.blame import blame_categories
from mvflow.stats.prepare.categories import Coding
from mvflow.stats.prepare.imputation import Imputer, imputed_cells
from mvflow.stats.validation.outcomes import Allocation, posteriors
from mvflow.stats.validation.result import ErrorRate

# Added to the costs in the groups' order, so that a tie goes to the first group whatever the rounding.
TIE_STEP = 1e-10


@dataclass(frozen=True)
class Rule(Procedure, ABC):
    """A way to tell groups apart, with its parameters."""

    # Whether the rule weighs groups by the given priors, by the sample's proportions, or not at all.
    prior_source: ClassVar[Literal["given", "sample", "none"]] = "given"
    advised_rows: ClassVar[int] = 0  # per variable, in each group
    terms: ClassVar[Mapping[str, str]] = {}  # words of its title, and what they mean to a newcomer
    fitted: ClassVar[type[FittedRule]]  # what `_fit` returns, and a saved model is read into

    @abstractmethod
    def _fit(self, setup: Setup, sample: Sample) -> FittedRule:
        """The fit to a prepared sample, or an UnavailableError that says why there is none."""

    def check_size(self, sample: Sample) -> None:
        """Refuse a sample whose shape the rule cannot take."""

    @property
    def has_posterior(self) -> bool:
        return self.prior_source != "none"

    @property
    def has_closed_form(self) -> bool:
        """Whether leaving out a row, or changing a variable, needs no refitting."""
        return False

    def with_estimator(self, estimator: Estimator) -> Rule:
        """The rule on a robust estimator that the user asked for."""
        raise InputError(f"The {self.name} rule takes no robust estimator. Leave out `estimator`.")

    def with_default_estimator(self, estimator: Estimator) -> Rule:
        """The rule on this estimator, if it wants a robust one and was given none."""
        return self

    def chosen_for(self, sample: Sample) -> Rule:
        """The rule to use on all these rows and in every fold of them."""
        return self

    def priors(self, sample: Sample) -> np.ndarray:
        return sample.proportions if self.prior_source == "sample" else sample.priors

    def fit(self, sample: Sample) -> FittedRule:
        """Learn the sample's steps and then the rule, from the sample's rows alone."""
        check_groups(sample)
        ready = sample.prepared()
        check_columns(ready)
        self.check_size(ready)
        setup = Setup(
            rule=self,
            variables=sample.table.names,
            steps=ready.applied,
            columns=ready.table.names,
            groups=sample.groups,
            priors=self.priors(sample),
            weights=sample.priors,
            positive=sample.positive,
        )
        try:
            return self._fit(setup, ready)
        except TooFewRowsError:
            raise
        except UnavailableError:
            if not ready.table.indicators:
                raise
        if ready.table.measured:
            self.fit(ready.measurements())  # raises the cause, if it lies in the measurements
        raise blame_categories(ready)


def check_groups(sample: Sample) -> None:
    if len(sample.groups) < 2:
        raise UnavailableError(f"Every row is in group '{sample.groups[0]}', and a rule needs at least two groups.")


def check_columns(ready: Sample) -> None:
    if not len(ready.table.names):
        raise UnavailableError("No category has two levels that are common enough to use. Add other variables.")


@dataclass(frozen=True, eq=False)
class Setup:
    """What a rule was fitted to tell apart, and from what."""

    rule: Rule
    variables: pd.Index  # what new rows must have
    steps: tuple[FittedStep, ...]  # turn the variables into the columns
    columns: pd.Index  # what `costs` takes
    groups: pd.Index
    priors: np.ndarray  # those that the rule uses
    weights: np.ndarray  # of the weighted error rate
    positive: int
    training: Sample | None = None  # only to draw them; never saved


@dataclass(frozen=True, eq=False, repr=False)
class FittedRule(Result):
    """A rule that is ready to classify rows.

    `plot()` draws the training rows on the discriminant axes. The other kinds are `densities` and, for the logistic
    rule, `response`.

    Attributes
    ----------
    variables, groups : pandas.Index
    columns : pandas.Index
        The variables, with each category replaced by its indicators, such as `sex=male`.
    categories : dict
        The levels that each category had in the training rows.
    imputes : bool
        Whether the rule fills the gaps of new rows.
    priors : pandas.Series or None
        None for a rule that uses no priors, and for a scikit-learn classifier.
    has_posterior : bool
        Whether `posterior` exists for this rule.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> rule = mvflow.discriminant(x, species)
    >>> rule.predict(x[species == "Gentoo"]).unique().tolist()
    ['Gentoo']
    """

    figures = "rule"
    table_names: ClassVar[tuple[str, ...]] = ()  # the attributes that are worth reporting
    row_table_names: ClassVar[tuple[str, ...]] = ()  # the tables of its training rows that a run writes

    # A subclass's own fields are what a saved model stores: numbers, arrays, and dataclasses or lists of those.
    setup: Setup

    @abstractmethod
    def costs(self, block: np.ndarray) -> np.ndarray:
        """Groups × rows; the smallest wins. With priors, −2 log(prior × density), up to a constant per row."""

    def allocate(self, costs: np.ndarray) -> np.ndarray:
        """The number of each row's group."""
        return (costs.T + TIE_STEP * np.arange(len(costs))).argmin(axis=1)

    def decide(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the rows' groups, and their costs."""
        costs = self.costs(block)
        return self.allocate(costs), costs

    @property
    def rule(self) -> Rule:
        return self.setup.rule

    @property
    def variables(self) -> pd.Index:
        return self.setup.variables

    @property
    def columns(self) -> pd.Index:
        return self.setup.columns

    @property
    def groups(self) -> pd.Index:
        return self.setup.groups

    @property
    def has_posterior(self) -> bool:
        return self.rule.has_posterior

    @property
    def priors(self) -> pd.Series | None:
        return pd.Series(self.setup.priors, self.groups, name="prior") if self.has_posterior else None

    @property
    def categories(self) -> dict[Hashable, list[str]]:
        return {category.name: category.levels for category in self._coding.categories}

    @property
    def imputes(self) -> bool:
        return any(isinstance(step, Imputer) for step in self.setup.steps)

    @property
    def _coding(self) -> Coding:
        return next((step for step in self.setup.steps if isinstance(step, Coding)), Coding([]))

    def keeping(self, training: Sample) -> Self:
        """The same rule, able to draw its training rows."""
        return replace(self, setup=replace(self.setup, training=training.excerpt()))

    def read(self, new: Data) -> Table:
        """New rows as the variables, with their categories and gaps."""
        return new_rows(new, self.variables, self.categories, self.imputes)

    def apply_steps(self, table: Table) -> Table:
        """The variables as the columns that `costs` takes."""
        for step in self.setup.steps:
            table = step.apply(table)
        return table

    def prepare(self, new: Data) -> Table:
        """New rows as the columns that `costs` takes, with a warning that names any level unseen in training."""
        table = self.read(new)
        for sentence in self.unseen_levels(table):
            warnings.warn(sentence, stacklevel=3)
        return self.apply_steps(table)

    def unseen_levels(self, table: Table) -> list[str]:
        """A sentence for each category in which rows from `read` have a level that no training row had."""
        return self._coding.unseen(table)

    def groups_and_posteriors(self, ready: Table) -> tuple[pd.api.extensions.ExtensionArray, np.ndarray | None]:
        """The group of each prepared row, and any posteriors as groups × rows, from one pass over the rows."""
        codes = np.empty(len(ready.x), int)
        shares = np.empty((len(self.groups), len(codes))) if self.has_posterior else None

        def fill(span: slice) -> None:
            codes[span], costs = self.decide(ready.x[span])
            if shares is not None:
                shares[:, span] = posteriors(costs)

        in_threads(fill, spans(*ready.x.shape))
        return self.groups.array.take(codes), shares

    def imputed(self, new: Data) -> pd.DataFrame:
        """List the gaps in some rows, and what a rule that was fitted with `gaps="impute"` fills them with.

        Parameters
        ----------
        new : data frame or 2-D array
            The training rows, or any others.

        Returns
        -------
        pandas.DataFrame
            A row for each gap, under its row's label, with the `variable` and the `value`. For a category the value
            is the likeliest level, although the rule uses the probabilities of all levels.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> x.iloc[0, 1] = float("nan")
        >>> mvflow.discriminant(x, species, gaps="impute").imputed(x)["variable"].tolist()
        ['bill_dep']
        """
        table = self.read(new)
        return imputed_cells(table, self.apply_steps(table), self._coding)

    def predict(self, new: Data) -> pd.Series:
        """Classify rows.

        Parameters
        ----------
        new : data frame or 2-D array
            A data frame's columns are matched by name, and an array's by position.

        Returns
        -------
        pandas.Series
            Each row's group.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.discriminant(x, species).predict(x.head(2)).tolist()
        ['Adelie', 'Adelie']
        """
        table = self.prepare(new)
        codes = per_row(lambda block: self.decide(block)[0], table.x)
        return pd.Series(self.groups.array.take(codes), table.index, name="predicted", copy=False)

    def posterior(self, new: Data) -> pd.DataFrame:
        """Find each row's probability of each group.

        Parameters
        ----------
        new : data frame or 2-D array

        Returns
        -------
        pandas.DataFrame
            A column for each group.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.discriminant(x, species).posterior(x.head(1)).round(2).to_dict("records")
        [{'Adelie': 1.0, 'Chinstrap': 0.0, 'Gentoo': 0.0}]
        """
        if not self.has_posterior:
            raise UnavailableError(f"The {self.rule.name} rule has no posteriors. Use `predict`.")
        table = self.prepare(new)
        shares = per_row(lambda block: posteriors(self.costs(block)), table.x)
        return pd.DataFrame(shares.T, table.index, self.groups, copy=False)

    def evaluate(self, x: Data, groups: Labels, *, blocks: Labels | None = None) -> ErrorRate:
        """Score the rule on a labelled test set.

        Parameters
        ----------
        x : data frame or 2-D array
            Rows that the rule was not fitted to. They may have gaps if it was fitted with `gaps="impute"`.
        groups : labels or str
            Each row's true group, or the name of the column of `x` that has it.
        blocks : labels or str, optional
            Rows that share a block, such as a patient, are not independent. The intervals allow for that.

        Returns
        -------
        ErrorRate

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.discriminant(x[::2], species[::2]).evaluate(x[1::2], species[1::2]).rows
        171
        """
        frame, labels, blocks = split_off_labels(x, groups, blocks)
        return self.evaluate_prepared(self.prepare(frame), labels, blocks)

    def evaluate_prepared(self, table: Table, labels: Labels, blocks: Labels | None = None) -> ErrorRate:
        """As `evaluate`, for rows that are the columns that `costs` takes."""
        setup = self.setup
        if not len(table.x):
            raise InputError("The test set has no rows.")
        found, names = encode_labels(labels, table, "groups")
        actual = np.array([group_number(self.groups, name) for name in names])[found]
        members = [np.flatnonzero(actual == j) for j in range(len(self.groups))]
        block_codes = None if blocks is None else encode_labels(blocks, table, "blocks")[0]
        sample = Sample(table, self.groups, members, setup.weights, setup.priors, setup.positive, block_codes)
        allocation = Allocation.empty(sample, keep_costs=self.has_posterior)
        allocation.classify(self.decide, table.x, np.arange(len(table.x)))
        return ErrorRate("test", self.rule, sample, allocation)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The fitted values that are worth reporting, by name."""
        return {name: pd.DataFrame(getattr(self, name)) for name in self.table_names}

    def by_group(self, values: np.ndarray | list[np.ndarray]) -> pd.DataFrame:
        """A table of groups × columns."""
        return pd.DataFrame(np.asarray(values), self.groups, self.columns)

    def headline(self) -> str:
        priors = "no priors" if self.priors is None else f"priors {self.priors.round(4).to_dict()}"
        return f"{self.rule.title} in {counted(len(self.variables), 'variable')}, {priors}"

    def remarks(self) -> list[str]:
        return [remark for step in self.setup.steps for remark in step.remarks()]

    def how_fitted(self) -> list[tuple[str, tuple[Citation, ...]]]:
        """Sentences for a methods paragraph on what this fit did beyond its rule's description, with citations."""
        return []

    def shown(self) -> dict[str, pd.DataFrame]:
        tables = self.tables() or {"priors": pd.DataFrame({"prior": self.setup.priors}, self.groups)}
        return {name.replace("_", " ").capitalize(): table for name, table in tables.items()}
