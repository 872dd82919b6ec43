"""The errors of a classical Gaussian rule after each move of a step, in closed form.

A move changes each row's distance to each group by its squared residuals. Distances are under the cross-products, as
in `discriminant.gaussian`, and arrays are groups × candidates × rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.discriminant.base import TIE_STEP
from mvflow.stats.discriminant.gaussian import (
    SAFE_REMAINDER,
    GaussianRule,
    left_out_own,
    left_out_pooled,
    left_out_separate,
    penalties,
    remainder,
)
from mvflow.stats.selection.roots import Roots
from mvflow.stats.selection.steps import Step

# Taking a residual from a squared distance beyond this leaves too few digits.
SAFE_DISTANCE = 1e9

type Runs = list[tuple[int, slice]]  # of rows sorted by group: each group's number, and where its rows are


class Verdicts(NamedTuple):
    """Candidates × rows."""

    wrong: np.ndarray
    unsafe: np.ndarray  # the closed form has lost its digits, so that only a refit can tell


class Means(NamedTuple):
    """The groups' means about their own mean, in the units of D under the pooled covariance. Groups come last."""

    whitened: np.ndarray
    residuals: np.ndarray  # candidates × their columns × groups
    apart: np.ndarray  # the D² between each two, before the move


@dataclass(frozen=True, eq=False)
class Moves:
    rule: GaussianRule
    priors: np.ndarray
    roots: Roots
    step: Step
    left_out: bool  # the rows to judge are training rows, each left out in turn

    @cached_property
    def df(self) -> np.ndarray:
        return degrees_of_freedom(self.rule, self.roots)

    @cached_property
    def offsets(self) -> np.ndarray:
        """Groups × candidates: what each group's cost adds to its D². The least is 0."""
        k = len(self.priors)
        if self.rule.pooled:
            log_dets = np.zeros((k, 1))
        else:
            log_dets = self.step.log_dets - self.step.size * np.log(self.df)[:, None]
        offsets = penalties(self.rule, self.priors, log_dets)
        return offsets - offsets.min(axis=0) + TIE_STEP * np.arange(k)[:, None]

    @cached_property
    def means(self) -> Means:
        means = self.roots.means
        (whitened,), (residuals,) = self.step.coordinates(means.T, means.mean(axis=0)[None])
        whitened, residuals = whitened * np.sqrt(self.df[0]), residuals * np.sqrt(self.df[0])
        squares = column_squares(whitened)
        return Means(whitened, residuals, squares[:, None] + squares - 2 * whitened.T @ whitened)

    def only(self, which: np.ndarray) -> Moves:
        """Those of some candidates, given as a boolean for each."""
        return self if which.all() else replace(self, step=self.step.only(which))

    def invertible(self) -> np.ndarray:
        sizes = np.abs(self.roots.means)
        return self.step.invertible(self.df, sizes.max(axis=0, keepdims=True) if self.rule.pooled else sizes)

    def pooled_verdicts(self, groups: np.ndarray, points: np.ndarray) -> Verdicts:
        """On some rows, given as columns, that are all of one group."""
        j = groups[0]
        step, means, rows, (df,) = self.step, self.roots.means, self.roots.counts[j], self.df
        others = np.arange(len(means)) != j
        (gaps,), (gap_residuals,) = step.coordinates((means[j] - means[others]).T, np.zeros((1, len(points))))
        separations = column_squares(gaps)
        offsets = (self.offsets[others] - self.offsets[j]) / (df - self.left_out)
        apart = ((separations + step.sign * column_squares(gap_residuals)).T + offsets)[..., None]
        (whitened,), (residuals,) = step.coordinates(points, means[[j]])
        before = column_squares(whitened)
        unsafe = self._unsafe_removal(df * np.maximum(before, separations.max()))
        toward = np.einsum("cmg,cmi->gci", step.sign * gap_residuals, residuals, order="C")
        toward += (gaps.T @ whitened)[:, None]
        if not self.left_out:  # the distance to the own group is in every cost, and cancels
            toward += apart / 2
            return Verdicts(toward.min(axis=0) < 0, unsafe)
        own = step.squares_after(before, residuals)
        left = remainder(own, rows)
        nearest = left_out_pooled(own, left, toward, apart, rows).min(axis=0)
        return Verdicts(nearest < left_out_own(own, left, rows), unsafe | (left < SAFE_REMAINDER))

    def separate_verdicts(self, groups: np.ndarray, points: np.ndarray) -> Verdicts:
        """On some rows, given as columns, of these groups."""
        step, df = self.step, self.df.astype(float)
        whitened, residuals = step.coordinates(points, self.roots.means)
        before = column_squares(whitened)
        unsafe = self._unsafe_removal(df @ before)
        costs = step.squares_after(before[:, None], residuals)
        own, rows = take_own(costs, runs_of(groups)), df[groups] + 1
        if self.left_out:
            left = remainder(own, rows)
            unsafe |= left < SAFE_REMAINDER
            own = left_out_separate(self.rule, own, left, rows, step.size)
        else:
            own *= df[groups]
        costs *= df[:, None, None]
        costs += self.offsets[..., None]
        return Verdicts(costs.min(axis=0) < own + self.offsets.T.take(groups, axis=1), unsafe)

    def _unsafe_removal(self, largest: np.ndarray) -> np.ndarray:
        """`largest` is each row's largest D² before the move."""
        unsafe = np.zeros((len(self.step.candidates), len(largest)), bool)
        if not self.step.adding:
            unsafe[:, largest > SAFE_DISTANCE] = True
        return unsafe


def degrees_of_freedom(rule: GaussianRule, roots: Roots) -> np.ndarray:
    """Of each covariance matrix of the rule."""
    return (roots.counts - 1).sum(keepdims=True) if rule.pooled else roots.counts - 1


def runs_of(groups: np.ndarray) -> Runs:
    ends = [0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(groups)]
    return [(int(groups[start]), slice(start, stop)) for start, stop in pairwise(ends)]


def take_own(costs: np.ndarray, runs: Runs) -> np.ndarray:
    """Candidates × rows: each row's cost in its own group. In `costs` it is made infinite, to leave the rivals."""
    own = np.empty(costs.shape[1:], costs.dtype)
    for j, run in runs:
        own[:, run] = costs[j, :, run]
        costs[j, :, run] = np.inf
    return own


def tally(wrong: np.ndarray, runs: Runs, k: int) -> np.ndarray:
    """Candidates × groups: the number of errors."""
    errors = np.zeros((len(wrong), k), int)
    if len(runs) == 1:  # counting bits is the quicker way
        errors[:, runs[0][0]] = np.bitwise_count(np.packbits(wrong, axis=1)).sum(axis=1)
        return errors
    errors[:, [j for j, _ in runs]] = np.add.reduceat(wrong, [run.start for _, run in runs], axis=1, dtype=np.int32)
    return errors
