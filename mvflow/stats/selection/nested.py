"""The error of a selected rule, with the whole selection repeated inside each fold."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.progress import report_progress
from mvflow.stats.core.blocks import in_threads, one_blas_thread
from mvflow.stats.core.data import Data
from mvflow.stats.core.diagnosis import within
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.selection.search import Plan, Search
from mvflow.stats.selection.select import check_effort, make_plan
from mvflow.stats.validation.allocation import allocate_split
from mvflow.stats.validation.folds import Split
from mvflow.stats.validation.outcomes import Allocation
from mvflow.stats.validation.result import ErrorRate
from mvflow.stats.validation.splitters import Splitter


@dataclass(frozen=True, eq=False, repr=False)
class NestedError(ErrorRate):
    figures = "nested_error"

    frequency: pd.Series  # the share of folds in which each variable was chosen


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
) -> NestedError:
    """The error to publish for `select` with the same arguments. The outer folds are those of `kfold`."""
    sample = as_sample(x, groups, blocks).weighted(priors, positive)
    chosen = as_rule(rule, estimator, sample)
    plan = make_plan(sample, chosen, direction, criterion, weights, max_variables, force, folds, holdout, seed)
    return run_nested(plan, sample)


@one_blas_thread()
def run_nested(plan: Plan, sample: Sample) -> NestedError:
    outer = plan.outer
    folds = outer.count(sample)
    check_effort(plan, sample, searches=folds)

    def select_in(numbered: tuple[int, Split]) -> np.ndarray:
        fold, split = numbered
        report_progress(f"nested error of {plan.direction} {plan.rule.title}", fold, folds)
        with within(split.place):
            return _choose(Search(plan, split.train))

    cells = sample.table.x.size * len(sample.groups) if plan.is_fast(sample) else 0
    subsets = in_threads(select_in, list(enumerate(outer.splits(sample))), cells)
    allocation = Allocation.empty(sample, outer.rounds(sample))
    for split, subset in zip(outer.splits(sample), subsets, strict=True):  # in turn, since each copies its columns
        _test(plan, split, subset, allocation)
    names = sample.table.names
    frequency = np.bincount(np.concatenate(subsets), minlength=len(names)) / folds
    return NestedError("nested", plan.rule, sample, allocation, pd.Series(frequency, names, name="frequency"))


def _test(plan: Plan, split: Split, subset: np.ndarray, allocation: Allocation) -> None:
    if not len(subset):  # no variable entered, so only the priors are left to go by
        allocation.codes[split.round, split.test.rows] = plan.rule.priors(split.train).argmax()
        return
    allocate_split(plan.rule, split._replace(train=split.train.columns(subset.tolist())), allocation)


def _choose(search: Search) -> np.ndarray:
    path = []
    for visit in search.visits():
        path.append(visit)
        if search.plan.direction == "forward" and not search.plan.wilks and not visit.errors.any():
            break  # no larger subset can beat this one
    return search.choose(path).subset if path else np.empty(0, int)
