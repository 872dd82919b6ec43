"""A quick first look at a large table, which settles all the verdicts that are not close.

Only a margin that is within its row's slack (see `margins`) is left open for the closed form in double precision.
"""

from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import in_threads
from mvflow.stats.core.sample import Sample
from mvflow.stats.selection.carried import LEAST_CARRIED_COLUMNS, Carried
from mvflow.stats.selection.margins import Margins, linear_margins, pooled_margins, separate_margins
from mvflow.stats.selection.moves import Moves, tally
from mvflow.stats.selection.points import Block, Points
from mvflow.stats.selection.roots import Roots

LEAST_ROWS, LEAST_CELLS = 1500, 30_000  # with either, the first look pays
MOST_POOLED_MEANS = 1500  # groups × columns; with more, `rivals` is quicker unless the groups are large
LARGE_GROUP = 8  # rows for each group that there is
UNBUFFERED = 256  # NumPy copies short rows into buffers of 8,192 values, which takes longer than the arithmetic


class Sifted(NamedTuple):
    """What the first look says of the fitting candidates."""

    errors: np.ndarray  # candidates × groups: those that are certain
    rows: np.ndarray  # that have an open verdict, sorted by group
    wrong: np.ndarray  # candidates × those rows: the certain errors, which `errors` includes
    is_open: np.ndarray  # likewise


class Coarse:
    def __init__(self, roots: Roots, test: Sample, pooled: bool) -> None:
        self.points = test.learned("points of a search", lambda: Points(roots, test))
        self.carried = Carried(self.points, 1 if pooled else len(roots.means))

    @staticmethod
    def serves(roots: Roots, pooled: bool) -> bool:
        (k, p), rows = roots.means.shape, roots.counts.sum()
        is_large = rows >= LEAST_ROWS or rows * p >= LEAST_CELLS
        is_crowded = k * p > MOST_POOLED_MEANS and rows / k < LARGE_GROUP * k
        return is_large and rows > p and not (pooled and is_crowded)

    def sift(self, moves: Moves, fitting: np.ndarray) -> Sifted:
        with np.errstate(all="ignore"):
            margins_of, k = self._margins(moves, fitting), len(moves.priors)

        def judge(block: Block) -> Sifted:
            with np.errstate(all="ignore"):  # whatever overflows stays open
                np.setbufsize(UNBUFFERED)  # until the error state is restored
                margins, slack = margins_of(block)
                wrong = margins < -slack
                is_open = wrong == (margins > slack)
            places = np.flatnonzero(is_open.any(axis=0))
            return Sifted(tally(wrong, block.runs, k), block.rows[places], wrong[:, places], is_open[:, places])

        cells = self.points.rows * moves.step.candidates.size * k / 16
        errors, *rest = zip(*in_threads(judge, self.points.blocks, cells), strict=True)
        return Sifted(np.sum(errors, axis=0), *(np.concatenate(parts, axis=-1) for parts in rest))

    def _margins(self, moves: Moves, fitting: np.ndarray) -> Margins:
        if not moves.rule.pooled:
            return separate_margins(moves, fitting, self.carried)
        if len(self.points.basis) < LEAST_CARRIED_COLUMNS:
            return linear_margins(moves, fitting, self.points)
        return pooled_margins(moves, fitting, self.carried)
