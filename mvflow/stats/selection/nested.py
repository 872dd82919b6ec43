"""The error of a selected rule, with the whole selection repeated inside each fold."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.progress import report_progress
from mvflow.stats.core.blocks import BLOCK_CELLS, one_blas_thread, stream_in_threads
from mvflow.stats.core.data import Data
from mvflow.stats.core.diagnosis import within
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.sample import Labels, Sample
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.prepare.training import training_sample
from mvflow.stats.selection.plan import Plan, check_effort, make_plan
from mvflow.stats.selection.search import Search
from mvflow.stats.validation.allocation import allocate_split
from mvflow.stats.validation.folds import Split
from mvflow.stats.validation.outcomes import Allocation
from mvflow.stats.validation.result import ErrorRate
from mvflow.stats.validation.splitters import Splitter

Choices = list[np.ndarray | UnavailableError]  # of one search: each fold's subset, or why it has none


@dataclass(frozen=True, eq=False, repr=False)
class NestedError(ErrorRate):
    """The error of a selected rule. It has all that `ErrorRate` has.

    `plot()` draws how often each variable was chosen.

    Attributes
    ----------
    frequency : pandas.Series
        The share of the folds in which each variable was chosen.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> float(mvflow.nested_error(x, species).frequency["bill_len"])
    1.0
    """

    figures = "nested_error"

    frequency: pd.Series


def nested_error(
    x: Data,
    groups: Labels,
    rule: RuleLike = "lda",
    direction: str = "forward",
    criterion: str | None = None,
    weights: str = "priors",
    *,
    max_variables: int | None = None,
    force: Iterable[Hashable] | None = None,
    estimator: EstimatorLike = "classical",
    priors: Priors = "equal",
    positive: Hashable | None = None,
    blocks: Labels | None = None,
    folds: int | Splitter = 10,
    holdout: float = 0.3,
    seed: int = 1,
    gaps: str = "refuse",
    whole_path: bool = False,
) -> NestedError:
    """Estimate how often the rule that `select` chooses errs on new rows.

    Each fold repeats the whole search on its training rows, fits the rule to the variables that it chose, and tests
    that on the rows left out. So this is the error to publish for `select` with the same arguments.

    Parameters
    ----------
    x, groups, rule, direction, criterion, weights, max_variables, force, estimator, priors, positive
        As for `select`.
    blocks, holdout, seed, gaps, whole_path
        As for `select`.
    folds : int or scikit-learn splitter, default 10
        The outer folds, which are those of `error_rate` with `kfold`, and the inner ones if the criterion is `kfold`.

    Returns
    -------
    NestedError

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> error = mvflow.nested_error(x, species)
    >>> error.rows, error.rate < 0.05
    (342, True)
    """
    sample = training_sample(x, groups, blocks, gaps).weighted(priors, positive)
    chosen = as_rule(rule, estimator, sample)
    search = (direction, criterion, weights, max_variables, force, folds, holdout, seed, whole_path)
    return run_nested(make_plan(sample, chosen, *search), sample)


def run_nested(plan: Plan, sample: Sample) -> NestedError:
    (choices,) = choose_in_folds([plan], sample)
    return tested_choices(plan, sample, choices)


@one_blas_thread()
def choose_in_folds(plans: Sequence[Plan], sample: Sample) -> list[Choices]:
    """What each search chooses in each fold. They share the first one's folds, and what is learned in each."""
    outer = plans[0].outer
    folds = outer.count(sample)
    choices: list[Choices] = [[] for _ in plans]
    task = f"nested error of {plans[0].direction} {plans[0].rule.title}" if len(plans) == 1 else "nested errors"

    def select_in(numbered: tuple[int, Split]) -> list[np.ndarray | UnavailableError]:
        (fold, split), chosen = numbered, Choices()
        report_progress(task, fold, folds)
        for plan, so_far in zip(plans, choices, strict=True):
            try:
                _subsets_or_raise(so_far)
                check_effort(plan, sample, searches=folds)
                with within(split.place):
                    chosen.append(_choose(Search(plan, split.train)))
            except UnavailableError as error:
                chosen.append(error)
        split.train.cache.clear()  # an error holds on to its fold
        return chosen

    are_fast = all(plan.is_fast(sample) for plan in plans)
    # Threads wait for each other unless each count of errors is long, and `kfold` makes one for each of its folds.
    counts = folds if plans[0].scheme.name == "kfold" else 1
    threads_pay = are_fast and sample.table.x.size * len(sample.groups) / counts >= 4 * BLOCK_CELLS
    try:
        for chosen in stream_in_threads(select_in, enumerate(outer.splits(sample)), threads_pay):
            for so_far, subset in zip(choices, chosen, strict=True):
                so_far.append(subset)
    except UnavailableError as error:  # the rows cannot be split
        return [[*so_far, error] for so_far in choices]
    return choices


def _subsets_or_raise(choices: Choices) -> list[np.ndarray]:
    """The subsets, or else the earliest fold's error."""
    for choice in choices:
        if isinstance(choice, UnavailableError):
            raise choice
    return cast(list[np.ndarray], choices)


@one_blas_thread()
def tested_choices(plan: Plan, sample: Sample, choices: Choices) -> NestedError:
    """Fit the rule to each fold's choice, and test it on the rows that the fold left out."""
    outer, subsets = plan.outer, _subsets_or_raise(choices)
    allocation = Allocation.empty(sample, outer.rounds(sample), keep_costs=plan.rule.has_posterior)
    for split, subset in zip(outer.splits(sample), subsets, strict=True):  # in turn, since each copies its columns
        _test(plan, split, subset, allocation)
    names = sample.table.names
    frequency = np.bincount(np.concatenate(subsets), minlength=len(names)) / len(subsets)
    return NestedError("nested", plan.rule, sample, allocation, pd.Series(frequency, names, name="frequency"))


def _test(plan: Plan, split: Split, subset: np.ndarray, allocation: Allocation) -> None:
    if not len(subset):  # no variable entered, so only the priors are left to go by
        costs = -2 * np.log(plan.rule.priors(split.train))[:, None]
        allocation.record(split.test.rows, costs.argmin(axis=0), costs, split.round)
        return
    allocate_split(plan.rule, split._replace(train=split.train.columns(subset.tolist())), allocation)


def _choose(search: Search) -> np.ndarray:
    path = []
    for visit in search.visits():
        path.append(visit)
        is_perfect = search.plan.direction == "forward" and not search.plan.wilks and not visit.errors.any()
        if is_perfect or visit.noise:
            break  # no later subset can be chosen
    return search.choose(path).subset if path else np.empty(0, int)
