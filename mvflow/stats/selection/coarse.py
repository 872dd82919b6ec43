"""A quick first look at a large table, which settles all the verdicts that are not close.

Single precision gives each row's margin under each candidate: how much more its best rival costs than its own group.
Only a margin that is within a bound on its rounding (the row's slack) is left open for double precision.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import in_threads
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.gaussian import left_out_separate
from mvflow.stats.selection.carried import Carried, Distances
from mvflow.stats.selection.moves import Moves, take_own, tally
from mvflow.stats.selection.points import Block, Points
from mvflow.stats.selection.roots import Roots

LEAST_ROWS, LEAST_CELLS = 1500, 30_000  # with either, the first look pays
MOST_POOLED_GROUPS = 100  # with more, `rivals` is quicker
MOST_LEVERAGE = 0.9  # the share of a determinant that a row can take with it, and still be settled here
UNBUFFERED = 256  # NumPy copies short rows into buffers of 8,192 values, which takes longer than the arithmetic

# Margins as candidates × rows, and for each row a bound on the values behind them, or infinity if it has none.
Margins = Callable[[Block, Distances], tuple[np.ndarray, np.ndarray]]


class Sifted(NamedTuple):
    """What the first look says of the fitting candidates."""

    errors: np.ndarray  # candidates × groups: those that are certain
    rows: np.ndarray  # that have an open verdict, sorted by group
    wrong: np.ndarray  # candidates × those rows: the certain errors, which `errors` includes
    is_open: np.ndarray  # likewise


class Coarse:
    def __init__(self, roots: Roots, test: Sample, pooled: bool) -> None:
        self.points = Points(roots, test)
        self.carried = Carried(self.points, 1 if pooled else len(roots.means))

    @staticmethod
    def serves(roots: Roots, pooled: bool) -> bool:
        (k, p), rows = roots.means.shape, roots.counts.sum()
        is_large = rows >= LEAST_ROWS or rows * p >= LEAST_CELLS
        return is_large and rows > p and (not pooled or k <= MOST_POOLED_GROUPS)

    def sift(self, moves: Moves, fitting: np.ndarray) -> Sifted:
        """Only the `fitting` candidates are judged, since the costs of the others mean nothing."""
        with np.errstate(all="ignore"):
            distances_of = self.carried.move_to(moves, fitting)
            margins_of = _pooled(moves, fitting) if moves.rule.pooled else _separate(moves, fitting, not self.carried.keeps_residuals)
        k, rounding = len(moves.priors), self.carried.rounding

        def judge(block: Block) -> Sifted:
            with np.errstate(all="ignore"):  # whatever overflows stays open
                np.setbufsize(UNBUFFERED)  # until the error state is restored
                margins, sizes = margins_of(block, distances_of(block))
                slack = rounding * sizes
                wrong = margins < -slack
                is_open = wrong == (margins > slack)
            places = np.flatnonzero(is_open.any(axis=0))
            return Sifted(tally(wrong, block.runs, k), block.rows[places], wrong[:, places], is_open[:, places])

        cells = self.points.rows * moves.step.candidates.size * k / 16
        errors, *rest = zip(*in_threads(judge, self.points.blocks, cells), strict=True)
        return Sifted(sum(errors), *(np.concatenate(parts, axis=-1) for parts in rest))


def _pooled(moves: Moves, fitting: np.ndarray) -> Margins:
    """The margins are those of `left_out_pooled` over `left_out_own`, times the remainder, and in the units of D²."""
    step, means, k = moves.step, moves.means, len(moves.priors)
    df, counts, offsets = float(moves.df[0]), moves.roots.counts, moves.offsets[:, 0]
    shifts = means.residuals[fitting].astype(np.float32)  # candidates × their columns × groups
    gaps = shifts - shifts.transpose(2, 0, 1)[..., None]  # rivals × candidates × their columns × own groups
    biases = (offsets[:, None] - offsets) * df / (df - moves.left_out)
    largest = float(means.apart.max() + step.candidates.shape[1] * np.square(gaps).max() + offsets.max())
    np.fill_diagonal(biases, np.inf)  # no group is its own rival
    apart = step.squares_after((means.apart + biases).astype(np.float32)[:, None], gaps, overwrite=False)
    gaps *= 2 * step.sign
    stretch = counts / (counts - 1) if moves.left_out else np.ones(k)
    constants = np.array([stretch / df, stretch**2 - 1])

    def margins(block: Block, distances: Distances) -> tuple[np.ndarray, np.ndarray]:
        squared, (residuals,), sizes = distances
        rivals = np.arange(k) != block.runs[0][0] if len(block.runs) == 1 else slice(None)
        before = np.concatenate([squared[j, run] for j, run in block.runs])
        deviations, slopes = residuals - block.by_row(shifts), block.by_row(gaps)[rivals]
        # Twice the inner product of the row's deviation with own mean − rival's mean.
        toward = slopes[:, :, 0] * deviations[:, 0]
        for column in range(1, deviations.shape[1]):
            toward += slopes[:, :, column] * deviations[:, column]
        toward += (squared[rivals] - before - block.by_row(means.apart)[rivals])[:, None]
        own = step.squares_after(before, deviations)
        farthest = own.max(axis=0)
        sizes = sizes + farthest + (squared.max(axis=0) + largest)
        if not moves.left_out:
            toward += block.by_row(apart)[rivals]
            return toward.min(axis=0), sizes
        leverage, pull = block.by_row(constants)
        term = toward * (leverage / 4)
        term += 1
        toward *= term
        left = own * -leverage
        left += 1
        toward += np.multiply(left, block.by_row(apart)[rivals], out=term)
        own *= pull
        sizes *= 1 + pull + leverage * sizes
        return np.subtract(toward.min(axis=0), own, out=own), np.where(farthest * leverage < MOST_LEVERAGE, sizes, np.inf)

    return margins


def _separate(moves: Moves, fitting: np.ndarray, overwrite: bool) -> Margins:
    step, counts = moves.step, moves.roots.counts
    offsets = moves.offsets[:, fitting, None].astype(np.float32)
    largest = offsets.max()

    def margins(block: Block, distances: Distances) -> tuple[np.ndarray, np.ndarray]:
        costs = step.squares_after(distances.squared[:, None], distances.residuals, overwrite)
        own = take_own(costs, block.runs)
        farthest = own.max(axis=0)
        sizes = distances.sizes + farthest + largest
        if moves.left_out:
            rows = block.by_row(counts)
            own /= rows - 1
            left = own * (rows / (1 - rows))
            left += 1
            least = 1 - farthest * (rows / (rows - 1) ** 2)
            sizes = np.where(least > 1 - MOST_LEVERAGE, sizes / least**2, np.inf)  # leaving out magnifies errors
            own = left_out_separate(moves.rule, own, left, rows, step.size)
        for j, run in block.runs:
            own[:, run] += offsets[j]
        costs += offsets
        return np.subtract(costs.min(axis=0), own, out=own), sizes

    return margins
