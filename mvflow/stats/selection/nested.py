"""The error of a selected rule, with the whole selection repeated inside each fold."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mvflow.stats.core.blocks import in_threads, one_blas_thread
from mvflow.stats.core.data import Data
from mvflow.stats.core.diagnosis import within
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.selection.search import Plan, Search
from mvflow.stats.selection.select import check_effort, make_plan
from mvflow.stats.validation.allocation import Allocation
from mvflow.stats.validation.error_rate import ErrorRate
from mvflow.stats.validation.folds import Scheme, Split

log = logging.getLogger("mvflow")


@dataclass(frozen=True, eq=False, repr=False)
class NestedError(ErrorRate):
    frequency: pd.Series  # the share of folds in which each variable was chosen


def nested_error(
    x: Data,
    groups: Labels,
    rule: str = "lda",
    direction: str = "forward",
    criterion: str | None = None,
    weights: str = "priors",
    *,
    blocks: Labels | None = None,
    **settings: Any,
) -> NestedError:
    """The error to publish for `select` with the same arguments. The outer folds are those of `kfold`."""
    sample = as_sample(x, groups, blocks)
    return run_nested(make_plan(sample, rule, direction, criterion, weights, **settings), sample)


@one_blas_thread()
def run_nested(plan: Plan, sample: Sample) -> NestedError:
    outer = Scheme("kfold", plan.scheme.folds, seed=plan.scheme.seed)
    folds = outer.count(sample)
    check_effort(plan, sample, searches=folds)

    def select_in(numbered: tuple[int, Split]) -> np.ndarray:
        fold, (place, train, _) = numbered
        log.info("nested error of %s %s: fold %d of %d", plan.direction, plan.method.name, fold + 1, folds)
        with within(place):
            return _choose(Search(plan, train))

    cells = sample.table.x.size * len(sample.groups) if plan.is_fast(sample) else 0
    subsets = in_threads(select_in, list(enumerate(outer.splits(sample))), cells)
    allocation = Allocation.empty(sample)
    for split, subset in zip(outer.splits(sample), subsets, strict=True):  # in turn, since each copies its columns
        _test(plan, split, subset, allocation)
    names = sample.table.names
    frequency = np.bincount(np.concatenate(subsets), minlength=len(names)) / folds
    return NestedError(
        "nested",
        plan.method,
        sample.table.index,
        allocation,
        allocation.confusion(sample),
        pd.Series(frequency, names, name="frequency"),
    )


def _test(plan: Plan, split: Split, subset: np.ndarray, allocation: Allocation) -> None:
    if not len(subset):  # no variable entered, so only the priors are left to go by
        allocation.codes[split.test.rows] = plan.method.priors.argmax()
        return
    with within(split.place):
        narrow = split.train.columns(subset.tolist())
        allocation.classify(plan.method.fit(narrow), narrow.table.x, split.test.rows)


def _choose(search: Search) -> np.ndarray:
    path = []
    for visit in search.visits():
        path.append(visit)
        if search.plan.direction == "forward" and not search.plan.wilks and not visit.errors.any():
            break  # no larger subset can beat this one
    return search.choose(path).subset if path else np.empty(0, int)
