"""The errors and Wilks' Λ of subsets of the variables, and of all the moves from one."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from mvflow.stats.core.diagnosis import redundant_columns
from mvflow.stats.core.distributions import f_tail
from mvflow.stats.core.limits import MAX_INVERTED_VARIABLES
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.gaussian import GaussianRule
from mvflow.stats.selection.design import Batch, Design, moved
from mvflow.stats.selection.gaussian import INELIGIBLE, Counts, GaussianCounter
from mvflow.stats.selection.plan import Plan
from mvflow.stats.selection.roots import Roots
from mvflow.stats.validation.allocation import allocate

JOINT_SIGNIFICANCE = 0.01


class PartialF(NamedTuple):
    f: np.ndarray
    p_value: np.ndarray


class Scorer:
    """With gaps it serves only the subset that it was made for, and the moves from there."""

    def __init__(self, plan: Plan, design: Design, subset: np.ndarray) -> None:
        self.plan, self.design, self.sample = plan, design, design.sample(subset)
        self._places = np.arange(len(self.sample.table.names))  # of the design's columns, in this sample
        if design.imputes and plan.direction == "backward":  # the others are not worth a pass over the rows
            kept = design.all_columns(subset)
            self.sample, self._places[kept] = self.sample.columns(kept.tolist()), np.arange(len(kept))

    @cached_property
    def roots(self) -> Roots:
        return Roots(self.sample)

    @cached_property
    def _counter(self) -> GaussianCounter:
        rule = cast(GaussianRule, self.plan.rule)
        return GaussianCounter(rule, self.sample, self.plan.scheme, self.roots, for_one_step=self.design.imputes)

    def _columns(self, subset: np.ndarray) -> np.ndarray:
        return self._places[self.design.columns(subset)]

    def _batches(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> list[Batch]:
        batches = self.design.batches(subset, candidates, adding)
        return [Batch(places, self._places[columns]) for places, columns in batches]

    def errors(self, subset: np.ndarray) -> np.ndarray:
        """Each group's errors. Raises the cause if the rule cannot be fitted."""
        (errors,), (exact,) = self.counts_after(subset[:-1], subset[-1:], adding=True)
        return errors if exact and errors[0] != INELIGIBLE else self.refitted_errors(subset)

    def refitted_errors(self, subset: np.ndarray) -> np.ndarray:
        """As `errors`, by fitting the rule."""
        columns = self.sample.columns(self._columns(subset).tolist())
        confusion = allocate(self.plan.rule, columns, self.plan.scheme).confusion(self.sample)
        return confusion.sum(axis=1) - confusion.diagonal()

    def counts_after(
        self, subset: np.ndarray, candidates: np.ndarray, adding: bool, weights: np.ndarray | None = None
    ) -> Counts:
        """What can be said of each move's errors without refitting. For most rules, only that they are at least 0.

        Given the `weights` of an error in each group, a move that cannot be the best may get only a lower bound.
        """
        errors, exact = np.zeros((len(candidates), len(self.sample.groups)), int), np.zeros(len(candidates), bool)
        if self.plan.is_fast(self.sample):
            for places, columns in self._batches(subset, candidates, adding):
                errors[places], exact[places] = self._counter.counts(self._columns(subset), columns, adding, weights)
        return Counts(errors, exact)

    def without_redundant(self, subset: np.ndarray) -> np.ndarray:
        """Less each variable with a column that those before it determine."""
        columns = self._columns(subset)
        redundant = columns[list(redundant_columns(self.sample.table.x[np.ix_(self.sample.rows, columns)]))]
        return subset[[not np.isin(self._columns(variable), redundant).any() for variable in subset[:, None]]]

    def log_wilks(self, subset: np.ndarray) -> float:
        return self.roots.log_wilks(self._columns(subset), self.plan.direction != "backward")

    def log_wilks_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        wilks = np.full(len(candidates), np.nan)
        for places, columns in self._batches(subset, candidates, adding):
            wilks[places] = self.roots.log_wilks_after(self._columns(subset), columns, adding)
        for place in np.flatnonzero(np.isnan(wilks)):
            wilks[place] = self.log_wilks(moved(subset, candidates[place], adding))
        return wilks

    def partial_f(self, subset: np.ndarray, candidates: np.ndarray, adding: bool, log_wilks: np.ndarray) -> PartialF:
        """The test of each move, given the log Λ after it."""
        before, after = len(self.design.columns(subset)), self.design.sizes_after(subset, candidates, adding)
        return _raos_f(self.sample, log_wilks - self.log_wilks(subset), before, after)

    def others_help(self, subset: np.ndarray) -> bool:
        """Many weak variables can help together where none does alone. With too few rows for all, there is no test."""
        every = np.arange(self.design.variables)
        before, after = len(self.design.columns(subset)), len(self.design.columns(every))
        if after > min(self.sample.df, MAX_INVERTED_VARIABLES):
            return False
        change = self._log_wilks_of_all - self.log_wilks(subset)
        return bool(_raos_f(self.sample, change, before, after).p_value < JOINT_SIGNIFICANCE)

    @cached_property
    def _log_wilks_of_all(self) -> float:
        return self.log_wilks(np.arange(self.design.variables))


def _raos_f(sample: Sample, change: np.ndarray | float, before: int, after: np.ndarray | int) -> PartialF:
    """For a change in log Λ between two numbers of columns. It is exact for up to two columns, or three groups."""
    changed = np.abs(after - before)
    m, q, df = np.maximum(changed, 1.0), len(sample.groups) - 1, sample.df - np.minimum(before, after)
    root = np.sqrt(np.where(m * q > 2, ((m * q) ** 2 - 4) / np.maximum(m**2 + q**2 - 5, 1), 1))
    df1, df2 = m * q, (df - (m - q + 1) / 2) * root - (m * q - 2) / 2
    f = np.where(changed > 0, np.expm1(np.minimum(np.abs(change) / root, 600)) * df2 / df1, 0)
    return PartialF(f, f_tail(f, df1, df2))
