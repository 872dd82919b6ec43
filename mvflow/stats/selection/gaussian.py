"""Count each candidate subset's errors for a classical Gaussian rule, without refitting.

A move changes each row's distance to each group by one squared residual. Arrays are groups × candidates × rows.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import column_squares, in_threads, spans, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import TIE_STEP, Rule
from mvflow.stats.discriminant.gaussian import (
    SAFE_REMAINDER,
    GaussianRule,
    left_out_own,
    left_out_pooled,
    left_out_separate,
    penalties,
    remainder,
)
from mvflow.stats.selection.refit import INELIGIBLE, RefitCounter
from mvflow.stats.selection.steps import Roots, Step
from mvflow.stats.validation.allocation import check_leave_one_out
from mvflow.stats.validation.folds import Scheme

# Taking a residual from a squared distance beyond this leaves too few digits, so the candidate is refitted.
SAFE_DISTANCE = 1e9
# A task makes many short NumPy calls. On a single block, threads would spend their time on handing over the GIL.
BLOCKS_PER_TASK = 3

# Some of one group's rows, as columns → the errors of each candidate, and whether its closed form was unsafe.
BlockCount = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class GaussianCounter(RefitCounter):
    def __init__(self, rule: Rule, sample: Sample, scheme: Scheme, roots: Roots) -> None:
        super().__init__(rule, sample, scheme)
        self.pooled = cast(GaussianRule, rule).pooled
        self.left_out = scheme.name == "loo"
        if scheme.name in ("apparent", "loo"):
            self.splits = [(roots, sample)]
        else:
            self.splits = [(Roots(split.train), split.test) for split in scheme.splits(sample)]

    def errors_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        errors = np.full((len(candidates), len(self.sample.groups)), INELIGIBLE)
        if not self._has_rows_for(len(subset) + (1 if adding else -1)):
            return errors
        fits = np.ones(len(candidates), bool)
        tasks = []
        width = len(self.sample.groups) * (len(candidates) + (0 if self.pooled else len(subset))) + len(subset)
        for roots, test in self.splits:
            step = Step(roots.pooled if self.pooled else roots.separate, subset, candidates, adding)
            df = self._df(roots)
            fits &= step.invertible(df, np.abs(roots.means).max(axis=0)[None] if self.pooled else roots.means)
            for j in np.flatnonzero(test.counts).tolist():
                count = (self._pooled_count if self.pooled else self._separate_count)(step, roots, df, j)
                parts = spans(test.counts[j], width / BLOCKS_PER_TASK, least=16)
                tasks += [(j, count, test.members[j][span]) for span in parts]
        x = self.sample.table.x
        cells = len(self.sample.rows) * width / len(tasks) * 8  # threads pay only when each task is large
        counted = in_threads(lambda task: task[1](take_rows(x, task[2]).T), tasks, cells)
        errors[:] = 0
        unsafe = np.zeros(len(candidates), bool)
        for (j, _, _), (wrong, doubtful) in zip(tasks, counted, strict=True):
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
                check_leave_one_out(self.rule, self.sample, p)
        except UnavailableError:
            return False
        return all(self._df(roots).min() >= p for roots, _ in self.splits)

    def _pooled_count(self, step: Step, roots: Roots, df: np.ndarray, j: int) -> BlockCount:
        mean, rows = roots.means[[j]], roots.counts[j]
        gaps, gap_residuals = (-part[0].T for part in step.coordinates(roots.means.T, mean))
        separations = column_squares(gaps.T)
        apart = separations[:, None] + step.sign * gap_residuals**2
        apart += self._offsets(np.zeros((len(gaps), 1)), j) / (df[0] - self.left_out)
        others = np.arange(len(gaps)) != j
        gaps, slopes, apart = gaps[others], step.sign * gap_residuals[others, :, None], apart[others, :, None]

        def count(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            (whitened,), (residuals,) = step.coordinates(points, mean)
            before = column_squares(whitened)
            unsafe = _unsafe_removal(step, df[0] * max(before.max(), separations.max()))
            toward = residuals * slopes
            toward += (gaps @ whitened)[:, None]
            if not self.left_out:  # the distance to the own group is in every cost, and cancels
                toward += apart / 2
                return (toward.min(axis=0) < 0).sum(axis=1), unsafe
            own = _after(step, before, residuals)
            left = remainder(own, rows)
            nearest = left_out_pooled(own, left, toward, apart, rows).min(axis=0)
            return (nearest < left_out_own(own, left, rows)).sum(axis=1), unsafe | (left.min(axis=1) < SAFE_REMAINDER)

        return count

    def _separate_count(self, step: Step, roots: Roots, df: np.ndarray, j: int) -> BlockCount:
        p, rows = len(step.subset) + step.sign, roots.counts[j]
        offsets = self._offsets(step.log_dets - p * np.log(df)[:, None], j)[..., None]
        offsets[j] = np.inf

        def count(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            whitened, residuals = step.coordinates(points, roots.means)
            before = column_squares(whitened)
            unsafe = _unsafe_removal(step, df @ before.max(axis=1))
            costs = _after(step, before[:, None], residuals)
            if self.left_out:
                left = remainder(costs[j], rows)
                unsafe |= left.min(axis=1) < SAFE_REMAINDER
                own = left_out_separate(self.rule, costs[j], left, rows, p)
            else:
                own = df[j] * costs[j]
            costs *= df[:, None, None].astype(float)
            costs += offsets
            return (costs.min(axis=0) < own).sum(axis=1), unsafe

        return count

    def _offsets(self, log_dets: np.ndarray, j: int) -> np.ndarray:
        """Groups × candidates: what each group adds to its distance, less what group j adds."""
        offsets = penalties(self.rule, self.sample.priors, log_dets) + TIE_STEP * np.arange(len(log_dets))[:, None]
        return offsets - offsets[j]


def _after(step: Step, before: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The squared distances after each move. They overwrite the residuals."""
    np.square(residuals, out=residuals)
    return (np.add if step.adding else np.subtract)(before, residuals, out=residuals)


def _unsafe_removal(step: Step, largest: float) -> np.ndarray:
    return np.full(len(step.candidates), not step.adding and largest > SAFE_DISTANCE)
