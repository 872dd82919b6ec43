"""Count each candidate subset's errors for a classical Gaussian rule, without refitting.

A move changes each row's distance to each group by one squared residual. Arrays are candidates × rows.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import cast

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.allocation import check_leave_one_out
from mvflow.stats.blocks import column_squares, in_threads, spans, take_rows
from mvflow.stats.discriminant.base import TIE_STEP, Method
from mvflow.stats.discriminant.gaussian import (
    SAFE_REMAINDER,
    GaussianRule,
    left_out_own,
    left_out_pooled,
    left_out_separate,
    penalties,
    remainder,
)
from mvflow.stats.folds import Scheme
from mvflow.stats.sample import Sample
from mvflow.stats.selection.refit import INELIGIBLE, RefitCounter
from mvflow.stats.selection.steps import Roots, Step

# Taking a residual from a squared distance beyond this leaves too few digits, so the candidate is refitted.
SAFE_DISTANCE = 1e9

# Rows of group j → the errors of each candidate, and whether its closed form was unsafe.
BlockCount = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]


class GaussianCounter(RefitCounter):
    def __init__(self, method: Method, sample: Sample, scheme: Scheme, roots: Roots) -> None:
        super().__init__(method, sample, scheme)
        self.pooled = cast(type[GaussianRule], method.rule).pooled
        self.left_out = scheme.name == "loo"
        if scheme.name in ("apparent", "loo"):
            self.splits = [(roots, sample)]
        else:
            self.splits = [(Roots(train), test) for _, train, test in scheme.splits(sample)]

    def errors_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        errors = np.full((len(candidates), len(self.sample.groups)), INELIGIBLE)
        if not self._has_rows_for(len(subset) + (1 if adding else -1)):
            return errors
        fits = np.ones(len(candidates), bool)
        tasks = []
        for roots, test in self.splits:
            step = Step(roots.pooled if self.pooled else roots.separate, subset, candidates, adding)
            df = self._df(roots)
            fits &= step.invertible(df, np.abs(roots.means).max(axis=0)[None] if self.pooled else roots.means)
            count = partial(self._count_pooled if self.pooled else self._count_separate, step, roots, df)
            tasks += [(count, j, rows) for j, rows in _blocks(test, len(candidates) + len(subset))]
        x = self.sample.table.x
        cells = len(self.sample.rows) * len(candidates) * len(self.sample.groups) / len(tasks) * 4
        counted = in_threads(lambda task: task[0](task[1], take_rows(x, task[2]).T), tasks, cells)
        errors[:] = 0
        unsafe = np.zeros(len(candidates), bool)
        for (_, j, _), (wrong, doubtful) in zip(tasks, counted, strict=True):
            errors[:, j] += wrong
            unsafe |= doubtful
        errors[~fits] = INELIGIBLE
        errors[unsafe & fits] = super().errors_after(subset, candidates[unsafe & fits], adding)
        return errors

    def _df(self, roots: Roots) -> np.ndarray:
        return (roots.counts - 1).sum(keepdims=True) if self.pooled else roots.counts - 1

    def _has_rows_for(self, p: int) -> bool:
        try:
            if self.left_out:
                check_leave_one_out(self.method, self.sample, p)
        except UnavailableError:
            return False
        return all(self._df(roots).min() >= p for roots, _ in self.splits)

    def _count_pooled(
        self, step: Step, roots: Roots, df: np.ndarray, j: int, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        whitened, residuals = step.coordinates(0, columns - roots.means[j][:, None])
        gaps, gap_residuals = step.coordinates(0, (roots.means[j] - roots.means).T)
        apart = column_squares(gaps) + step.sign * gap_residuals**2
        toward_before, before = gaps.T @ whitened, column_squares(whitened)
        unsafe = _unsafe_removal(step, df[0] * max(before.max(), column_squares(gaps).max()))
        rows = roots.counts[j]
        apart += _offsets(self.method, np.zeros(len(gaps.T)), j) / (df[0] - self.left_out)
        if self.left_out:
            own = before + step.sign * residuals**2
            left = remainder(own, rows)
            unsafe = unsafe | (left.min(axis=1) < SAFE_REMAINDER)
        nearest = np.full(residuals.shape, np.inf)
        for other in _others(j, len(roots.counts)):
            toward = residuals * (step.sign * gap_residuals[:, other, None])
            toward += toward_before[other]
            if self.left_out:
                rival = left_out_pooled(own, left, toward, apart[:, other, None], rows)
            else:  # the distance to the own group is in every cost, and cancels
                rival = 2 * toward + apart[:, other, None]
            np.minimum(nearest, rival, out=nearest)
        return np.count_nonzero(
            nearest < (left_out_own(own, left, rows) if self.left_out else 0), axis=1
        ), unsafe

    def _count_separate(
        self, step: Step, roots: Roots, df: np.ndarray, j: int, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        p = len(step.subset) + step.sign
        offsets = _offsets(self.method, step.log_dets - p * np.log(df)[:, None], j)
        nearest = np.full((len(step.candidates), columns.shape[1]), np.inf)
        unsafe = np.zeros(len(step.candidates), bool)
        for i in [*_others(j, len(df)), j]:
            whitened, cost = step.coordinates(i, (columns - roots.means[i][:, None]) * np.sqrt(df[i]))
            before = column_squares(whitened)
            unsafe |= _unsafe_removal(step, before.max())
            cost *= cost
            (np.add if step.adding else np.subtract)(before, cost, out=cost)
            if i != j:
                cost += offsets[i][:, None]
                np.minimum(nearest, cost, out=nearest)
        if self.left_out:
            own = cost / df[j]
            left = remainder(own, roots.counts[j])
            unsafe |= left.min(axis=1) < SAFE_REMAINDER
            cost = left_out_separate(self.method, own, left, roots.counts[j], p)
        return np.count_nonzero(nearest < cost, axis=1), unsafe


def _offsets(method: Method, log_dets: np.ndarray, j: int) -> np.ndarray:
    """What each group adds to its distance, less what group j adds. The first axis is the group."""
    offsets = (penalties(method, log_dets).T + TIE_STEP * np.arange(len(log_dets))).T
    return offsets - offsets[j]


def _unsafe_removal(step: Step, largest: float) -> np.ndarray:
    return np.full(len(step.candidates), not step.adding and largest > SAFE_DISTANCE)


def _others(j: int, k: int) -> list[int]:
    return [other for other in range(k) if other != j]


def _blocks(test: Sample, width: int) -> Iterator[tuple[int, np.ndarray]]:
    for j, rows in enumerate(test.members):
        if len(rows):
            yield from ((j, rows[span]) for span in spans(len(rows), 2 * width, least=16))
