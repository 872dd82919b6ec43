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
from mvflow.stats.selection.roots import Roots
from mvflow.stats.validation.allocation import check_leave_one_out
from mvflow.stats.validation.folds import Scheme

INELIGIBLE = -1  # in place of the error counts of a subset that cannot be fitted
SAME_RATE = 1e-12
MOST_GATHERED_CELLS = 5_000_000  # past this, a copy for each thread would cost too much memory


class Counts(NamedTuple):
    errors: np.ndarray  # candidates × groups
    exact: np.ndarray  # for each candidate; otherwise its errors are only a lower bound


class _Fold(NamedTuple):
    roots: Roots  # of the training rows
    test: Sample
    coarse: Coarse | None


class GaussianCounter:
    def __init__(self, rule: GaussianRule, sample: Sample, scheme: Scheme, roots: Roots, for_one_step: bool) -> None:
        self.rule, self.sample, self.left_out = rule, sample, scheme.name == "loo"
        if scheme.name in ("apparent", "loo"):
            splits = [(roots, sample)]
        else:
            splits = [(Roots(split.train), split.test) for split in scheme.splits(sample)]
        self.folds = [
            _Fold(fitted, test, Coarse(fitted, test, rule.pooled))
            if Coarse.serves(fitted, rule.pooled, for_one_step)
            else _Fold(fitted, _gathered(test), None)
            for fitted, test in splits
        ]

    def counts(self, subset: np.ndarray, candidates: np.ndarray, adding: bool, weights: np.ndarray | None) -> Counts:
        """The errors once each row of `candidates` is added to the columns `subset`, or else removed."""
        errors = np.zeros((len(candidates), len(self.sample.groups)), int)
        size = len(subset) + candidates.shape[1] if adding else len(subset) - candidates.shape[1]
        fitting, moves = np.full(len(candidates), self._has_rows_for(size)), []
        for roots, _, _ in self.folds if fitting.any() else ():
            step = (roots.pooled if self.rule.pooled else roots.separate).step(subset, candidates, adding)
            moves.append(Moves(self.rule, self.sample.priors, roots, step, self.left_out))
            fitting &= moves[-1].invertible()
        errors[~fitting] = INELIGIBLE
        if not fitting.any():
            return Counts(errors, ~fitting)

        exact, sifted = fitting.copy(), []
        for fold, its_moves in zip(self.folds, moves, strict=True):
            if fold.coarse:
                sifted.append((fold.test, its_moves, fold.coarse.sift(its_moves, fitting)))
                errors[fitting] += sifted[-1][2].errors
            else:
                counted = self._closed_form(its_moves, fold.test, fold.test.rows)
                errors[fitting] += counted.errors[fitting]
                exact &= counted.exact
        contends = np.ones(np.count_nonzero(fitting), bool)
        if weights is not None and len(contends) > 1 and any(len(found.rows) for _, _, found in sifted):
            least = errors[fitting] @ weights
            most = least + sum(
                found.is_open.astype(float) @ weights[test.codes[found.rows]] for test, _, found in sifted
            )
            exact[fitting] &= (contends := least <= most.min() + SAME_RATE)
        recounted = fitting.copy()
        recounted[fitting] = contends
        for test, its_moves, found in sifted:
            if (again := found.is_open[contends].any(axis=0)).any():
                rows = found.rows[again]
                counted = self._closed_form(its_moves.only(recounted), test, rows)
                known = tally(found.wrong[contends][:, again], runs_of(test.codes[rows]), errors.shape[1])
                errors[recounted] += counted.errors - known
                exact[recounted] &= counted.exact
        return Counts(errors, exact | ~fitting)

    def _has_rows_for(self, p: int) -> bool:
        try:
            check_width(p)
            if self.left_out:
                check_leave_one_out(self.rule, self.sample, p)
        except UnavailableError:
            return False
        return all(degrees_of_freedom(self.rule, fold.roots).min() >= p for fold in self.folds)

    def _closed_form(self, moves: Moves, test: Sample, rows: np.ndarray) -> Counts:
        """The counts on these rows, which are sorted by group."""
        step, k, groups = moves.step, len(moves.priors), test.codes[rows]
        width = k * step.candidates.size + len(moves.df) * len(step.subset)  # values for each row
        stretches = [slice(0, len(rows))]
        if not self.rule.pooled:
            judge = moves.separate_verdicts
        elif Rivals.serves(moves, len(rows)):
            judge = Rivals(moves).verdicts
            width = k // 3 + len(step.candidates)  # its many small calls need long blocks
        else:
            judge, stretches = moves.pooled_verdicts, [run for _, run in runs_of(groups)]
        tasks = [(groups[s][span], rows[s][span]) for s in stretches for span in spans(len(rows[s]), width, least=32)]

        def count(task: tuple[np.ndarray, np.ndarray]) -> Counts:
            with np.errstate(over="ignore", invalid="ignore"):  # in the candidates that do not fit
                wrong, unsafe = judge(task[0], take_rows(test.table.x, task[1]).T)
            return Counts(tally(wrong & ~unsafe, runs_of(task[0]), k), np.count_nonzero(unsafe, axis=1) == 0)

        parts = in_threads(count, tasks, len(rows) * width / len(tasks) * 4)  # threads pay only when each task is large
        return Counts(np.sum([part.errors for part in parts], axis=0), np.all([part.exact for part in parts], axis=0))


def _gathered(sample: Sample) -> Sample:
    """A copy with each group's rows side by side, since every step reads them group by group."""
    if sample.table.x.size > MOST_GATHERED_CELLS:
        return sample
    return sample.copy_of(sample.members)
