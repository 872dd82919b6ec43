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

LEAST_ROWS, NARROW = 1500, 100  # rows and columns with which the first look pays even for one step
LEAST_CELLS, MOST_COLUMNS = 30_000, 1200  # and with which it pays over a path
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
    def serves(roots: Roots, pooled: bool, for_one_step: bool) -> bool:
        """Whitening takes in every column, so on a wide table it pays only over a whole path."""
        (k, p), rows = roots.means.shape, roots.counts.sum()
        if pooled and k * p > MOST_POOLED_MEANS and rows / k < LARGE_GROUP * k:
            return False
        if rows >= LEAST_ROWS and p <= NARROW:
            return True
        has_rows = rows * p >= LEAST_CELLS and rows > (p if pooled else k * p)
        return not for_one_step and has_rows and p <= MOST_COLUMNS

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
