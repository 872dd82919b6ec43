"""Count each candidate's errors for a classical Gaussian rule, without refitting."""

from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import in_threads, spans, take_rows
from mvflow.stats.core.diagnosis import check_width
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.gaussian import GaussianRule
from mvflow.stats.selection.coarse import Coarse
from mvflow.stats.selection.moves import Moves, degrees_of_freedom, runs_of, tally
from mvflow.stats.selection.rivals import Rivals
from mvflow.stats.selection.steps import Roots, Step
from mvflow.stats.validation.allocation import check_leave_one_out
from mvflow.stats.validation.folds import Scheme

INELIGIBLE = -1  # in place of the error counts of a subset that cannot be fitted
MOST_GATHERED_CELLS = 5_000_000  # past this, a copy for each thread would cost too much memory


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
        self.folds = [
            _Fold(fitted, test, Coarse(fitted, test))
            if Coarse.serves(fitted, rule.pooled)
            else _Fold(fitted, _gathered(test), None)
            for fitted, test in splits
        ]

    def counts(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> Counts:
        """The errors once each row of `candidates` is added to the columns `subset`, or else removed."""
        errors = np.zeros((len(candidates), len(self.sample.groups)), int)
        exact = np.ones(len(candidates), bool)
        size = len(subset) + candidates.shape[1] if adding else len(subset) - candidates.shape[1]
        fitting = np.full(len(candidates), self._has_rows_for(size))
        for roots, test, coarse in self.folds if fitting.any() else ():
            step = Step(roots.pooled if self.rule.pooled else roots.separate, subset, candidates, adding)
            moves, rows = Moves(self.rule, self.sample.priors, roots, step, self.left_out), test.rows
            fitting &= moves.invertible()
            if not fitting.any():
                break
            if coarse:
                settled, rows = coarse.sift(moves, fitting)
                errors += settled
            for counted in self._closed_form(moves, test, rows) if len(rows) else ():
                errors += counted.errors
                exact &= counted.exact
        errors[~fitting] = INELIGIBLE
        return Counts(errors, exact | ~fitting)

    def _has_rows_for(self, p: int) -> bool:
        try:
            check_width(p)
            if self.left_out:
                check_leave_one_out(self.rule, self.sample, p)
        except UnavailableError:
            return False
        return all(degrees_of_freedom(self.rule, fold.roots).min() >= p for fold in self.folds)

    def _closed_form(self, moves: Moves, test: Sample, rows: np.ndarray) -> list[Counts]:
        """The counts on each block of these rows, which are sorted by group."""
        step, k, groups = moves.step, len(moves.priors), test.codes[rows]
        width = k * step.candidates.size + len(moves.df) * len(step.subset)  # values for each row
        stretches = [slice(0, len(rows))]
        if not self.rule.pooled:
            judge = moves.separate_verdicts
        elif Rivals.serves(moves, len(rows)):
            judge, width = Rivals(moves).verdicts, k + 2 * len(step.candidates)
        else:
            judge, stretches = moves.pooled_verdicts, [run for _, run in runs_of(groups)]
        tasks = [(groups[s][span], rows[s][span]) for s in stretches for span in spans(len(rows[s]), width, least=32)]

        def count(task: tuple[np.ndarray, np.ndarray]) -> Counts:
            with np.errstate(over="ignore", invalid="ignore"):  # in the candidates that do not fit
                wrong, unsafe = judge(task[0], take_rows(test.table.x, task[1]).T)
            return Counts(tally(wrong & ~unsafe, runs_of(task[0]), k), np.count_nonzero(unsafe, axis=1) == 0)

        return in_threads(count, tasks, len(rows) * width / len(tasks) * 4)  # threads pay only when each task is large


def _gathered(sample: Sample) -> Sample:
    """A copy with each group's rows side by side, since every step reads them group by group."""
    if sample.table.x.size > MOST_GATHERED_CELLS:
        return sample
    return sample.copy_of(sample.members)
