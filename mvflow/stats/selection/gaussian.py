"""Count each candidate's errors for a classical Gaussian rule, without refitting."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import in_threads, spans, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.gaussian import GaussianRule
from mvflow.stats.selection.coarse import Coarse
from mvflow.stats.selection.moves import Moves, Verdicts, degrees_of_freedom
from mvflow.stats.selection.rivals import Rivals
from mvflow.stats.selection.steps import Roots, Step
from mvflow.stats.validation.allocation import check_leave_one_out
from mvflow.stats.validation.folds import Scheme

INELIGIBLE = -1  # in place of the error counts of a subset that cannot be fitted

# A task makes many short NumPy calls. On a single block, threads would spend their time on handing over the GIL.
BLOCKS_PER_TASK = 3


class Counts(NamedTuple):
    errors: np.ndarray  # candidates × groups
    exact: np.ndarray  # for each candidate; otherwise its errors are only a lower bound


class _Fold(NamedTuple):
    roots: Roots  # of the training rows
    test: Sample
    coarse: Coarse | None


class GaussianCounter:
    def __init__(self, rule: GaussianRule, sample: Sample, scheme: Scheme, roots: Roots) -> None:
        self.rule, self.sample, self.left_out = rule, sample, scheme.name == "loo"
        if scheme.name in ("apparent", "loo"):
            splits = [(roots, sample)]
        else:
            splits = [(Roots(split.train), split.test) for split in scheme.splits(sample)]
        width = len(sample.groups) * len(sample.table.names)
        self.folds = [
            _Fold(fitted, test, Coarse(fitted, test, width) if Coarse.serves(fitted) else None)
            for fitted, test in splits
        ]

    def counts(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> Counts:
        """The errors once each row of `candidates` is added to the columns `subset`, or else removed."""
        errors = np.zeros((len(candidates), len(self.sample.groups)), int)
        exact = np.ones(len(candidates), bool)
        size = len(subset) + candidates.shape[1] if adding else len(subset) - candidates.shape[1]
        fitting = np.full(len(candidates), self._has_rows_for(size))
        for roots, test, coarse in self.folds:
            if not fitting.any():
                break
            step = Step(roots.pooled if self.rule.pooled else roots.separate, subset, candidates, adding)
            moves, members = Moves(self.rule, self.sample.priors, roots, step, self.left_out), test.members
            fitting &= moves.invertible()
            with np.errstate(over="ignore", invalid="ignore"):  # in the candidates that do not fit
                if coarse and fitting.any():
                    settled, members = coarse.sift(moves, fitting)
                    errors += settled
                counted = self._among_rivals(moves, members) if Rivals.serves(moves) else self._by_group(moves, members)
            errors += counted.errors
            exact &= counted.exact
        errors[~fitting] = INELIGIBLE
        return Counts(errors, exact | ~fitting)

    def _has_rows_for(self, p: int) -> bool:
        try:
            if self.left_out:
                check_leave_one_out(self.rule, self.sample, p)
        except UnavailableError:
            return False
        return all(degrees_of_freedom(self.rule, fold.roots).min() >= p for fold in self.folds)

    def _by_group(self, moves: Moves, members: list[np.ndarray]) -> Counts:
        step, k = moves.step, len(members)
        width = k * step.candidates.size + len(moves.df) * len(step.subset)
        parts = partial(spans, width=width / BLOCKS_PER_TASK, least=16)
        tasks = [(j, rows[span]) for j, rows in enumerate(members) if len(rows) for span in parts(len(rows))]

        def count(task: tuple[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
            wrong, exact = _certain(moves.verdicts(task[0], take_rows(self.sample.table.x, task[1]).T))
            return wrong.sum(axis=1), exact

        cells = sum(map(len, members)) * width / max(len(tasks), 1) * 8  # threads pay only when each task is large
        total = Counts(np.zeros((len(step.candidates), k), int), np.ones(len(step.candidates), bool))
        for (j, _), (errors, exact) in zip(tasks, in_threads(count, tasks, cells), strict=True):
            total.errors[:, j] += errors
            total.exact[~exact] = False
        return total

    def _among_rivals(self, moves: Moves, members: list[np.ndarray]) -> Counts:
        rivals, rows, k = Rivals(moves), np.concatenate(members), len(members)
        groups = self.sample.codes[rows].astype(int)
        candidates = len(moves.step.candidates)

        def count(span: slice) -> Counts:
            wrong, exact = _certain(rivals.verdicts(groups[span], take_rows(self.sample.table.x, rows[span]).T))
            present, starts = np.unique(groups[span], return_index=True)
            errors = np.zeros((candidates, k), int)
            errors[:, present] = np.add.reduceat(wrong, starts, axis=1, dtype=int)
            return Counts(errors, exact)

        parts = in_threads(count, spans(len(rows), k + candidates))
        return Counts(np.sum([part.errors for part in parts], axis=0), np.all([part.exact for part in parts], axis=0))


def _certain(verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """The errors that need no refit to confirm them, and the candidates that can have no others."""
    return verdicts.wrong & ~verdicts.unsafe, ~verdicts.unsafe.any(axis=1)
