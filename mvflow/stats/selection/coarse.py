"""A quick first look at a tall table, which settles the rows that are clear of every candidate's boundary.

One product in single precision gives each row's margin: how much more its best rival costs than its own group. Only
a row whose margin is within a bound on the error of that (its slack) needs the closed form in double precision.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, in_threads, spans, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.gaussian import left_out_separate
from mvflow.stats.selection.carried import Carried, size_of
from mvflow.stats.selection.moves import Moves, Runs, runs_of, take_own, tally
from mvflow.stats.selection.steps import Roots, Step

LEAST_ROWS = 1500
MOST_COLUMNS = 100  # the product takes in every column, in the subset or not
MOST_POOLED_MEANS = 1500  # groups × columns; with more, `rivals` is quicker
VAST_GROUP = 2000  # rows per column; in such groups all that leaving out does to a pooled rule goes into the slack
LEAST_SPREAD = 1e-7  # on any axis, as a share of a column's; a subset with less cannot be fitted
ROUNDING = float(np.finfo(np.float32).eps)
MOST_LEVERAGE = 0.7  # the share of a determinant that a row can take with it, and still be settled here


class Block(NamedTuple):
    number: int
    rows: np.ndarray  # sorted by group
    groups: np.ndarray
    runs: Runs
    counts: np.ndarray  # the training rows in each row's group
    points: np.ndarray  # whitened, in columns that end with a 1
    squares: np.ndarray  # of each column


# A block → its margins as candidates × rows, and each row's slack.
Margins = Callable[[Block], tuple[np.ndarray, np.ndarray]]


class Coarse:
    """The rows to judge, whitened by the pooled covariance of all columns so that single precision goes far."""

    def __init__(self, roots: Roots, test: Sample) -> None:
        k, p = roots.means.shape
        pooled = roots.pooled[0] / np.sqrt(np.sum(roots.counts - 1))
        scale = np.sqrt(column_squares(pooled))
        scale[scale == 0] = 1
        _, spreads, axes = np.linalg.svd(pooled / scale)
        spreads = np.maximum(spreads, LEAST_SPREAD)
        whitener = axes / scale / spreads[:, None]
        self.origin, self.basis = roots.means.mean(axis=0), (axes * scale).T * spreads  # row = origin + basis @ point
        self.centers = whitener @ (roots.means - self.origin).T
        self.rounding = 4 * ROUNDING * (p + 4) ** 0.5  # of a margin, as a share of a bound on the sizes of its terms

        cuts = spans(len(test.rows), k * p / 4)
        # One allocation goes back to the system when it is freed, where many small ones would stay with their thread.
        store = np.ones((len(test.rows), p + 1), np.float32)

        def block(number: int) -> Block:
            rows = test.rows[cuts[number]]
            groups, points = test.codes[rows], store[cuts[number]].reshape(p + 1, len(rows))
            with np.errstate(over="ignore"):
                points[:-1] = whitener @ (take_rows(test.table.x, rows) - self.origin).T
            counts = roots.counts.astype(np.float32)[groups]
            return Block(number, rows, groups, runs_of(groups), counts, points, column_squares(points))

        self.blocks = in_threads(block, range(len(cuts)), test.table.x.size)
        self._carried = Carried([block.points for block in self.blocks])

    @staticmethod
    def serves(roots: Roots, pooled: bool) -> bool:
        is_narrow = roots.means.shape[1] <= MOST_COLUMNS and (not pooled or roots.means.size <= MOST_POOLED_MEANS)
        return is_narrow and roots.counts.sum() >= LEAST_ROWS

    def sift(self, moves: Moves, fitting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Candidates × groups: the errors on the settled rows. Also the other rows, sorted by group.

        Only the `fitting` candidates are judged, since the costs of the others mean nothing.
        """
        margins_of = self._pooled(moves, fitting) if moves.rule.pooled else self._separate(moves, fitting)
        k = len(moves.priors)

        def judge(block: Block) -> tuple[np.ndarray, np.ndarray]:
            with np.errstate(all="ignore"):  # whatever overflows stays unsettled
                margins, slack = margins_of(block)
                wrong = margins < 0
                settled = np.abs(margins, out=margins).min(axis=0) > slack
            wrong &= settled
            return tally(wrong, block.runs, k), block.rows[~settled]

        cells = sum(block.points.size for block in self.blocks) * k / 32
        counted, unsettled = zip(*in_threads(judge, self.blocks, cells), strict=True)
        errors = np.zeros((len(fitting), k), int)
        errors[fitting] = sum(counted)
        return errors, np.concatenate(unsettled)

    def _pooled(self, moves: Moves, fitting: np.ndarray) -> Margins:
        """Less a term that all groups share, a cost is linear in the row.

        Leaving a row out adds a multiple of its D² to its own group's cost. Its effect on the covariance matrix
        lowers a margin by at most its leverage times the D² between the two means, which the slack covers.
        """
        step, df, p, k = moves.step, float(moves.df[0]), len(self.basis), len(moves.priors)
        (terms,) = _terms(step, moves.df, fitting, self.basis, np.zeros((1, p)))
        kept, moved = terms[: len(step.subset)], terms[len(step.subset) :].reshape(-1, step.candidates.shape[1], p)
        slopes = (kept.T @ kept + step.sign * moved.mT @ moved) @ self.centers  # candidates × columns × groups
        lengths = np.sum(slopes * self.centers, axis=1, keepdims=True)
        to_costs = np.concatenate([-2 * slopes, lengths + moves.offsets[:, 0]], axis=1).transpose(2, 0, 1)
        to_costs, to_terms = to_costs.reshape(-1, p + 1).astype(np.float32), terms.astype(np.float32)
        at_centers = (terms @ self.centers).astype(np.float32)
        apart = lengths + lengths.mT - 2 * self.centers.T @ slopes  # the D² between two means, after each move
        widest, most_offset = apart.max(axis=(0, 1)).clip(0).astype(np.float32), float(moves.offsets.max())
        sizes = float(2 * column_squares(self.centers).max()) + most_offset
        is_vast = moves.roots.counts.min() >= VAST_GROUP * p

        def own_distances(block: Block) -> np.ndarray:
            deviations = to_terms @ block.points[:-1]
            for j, run in block.runs:
                deviations[:, run] -= at_centers[:, j, None]
            return _distances(step, deviations)

        def margins(block: Block) -> tuple[np.ndarray, np.ndarray]:
            costs = (to_costs @ block.points).reshape(k, -1, len(block.rows))
            own, slack = take_own(costs, block.runs), self.rounding * (block.squares + sizes)
            if moves.left_out:
                stretch = (block.counts / (block.counts - 1)) ** 2
                if is_vast:
                    farthest = 2 * block.squares + sizes  # no subset gives a larger D² than all columns do
                    leeway = (stretch - 1) * farthest
                else:
                    distances = own_distances(block)
                    farthest, leeway = distances.max(axis=0), 0
                    own += np.multiply(distances, stretch - 1, out=distances)
                leverage = stretch * farthest / (df - 1)
                half = (leeway + widest[block.groups] * leverage) / 2  # the margin is lower by between 0 and twice this
                own += half
                slack = stretch * slack + half + most_offset * (leverage + 1 / (df - 1))
                slack[~(leverage < MOST_LEVERAGE)] = np.inf
            return np.subtract(costs.min(axis=0), own, out=own), slack

        return margins

    def _separate(self, moves: Moves, fitting: np.ndarray) -> Margins:
        """A cost is a sum of squares of linear functions of the row."""
        step, k = moves.step, len(moves.priors)
        kept, moved = np.split(self._own_terms(moves.roots, step, fitting), [len(step.subset)], axis=1)
        self._carried.move_to(step.subset, kept, self._added_terms(moves))
        largest = self._carried.size + size_of(moved)
        to_residuals = moved.reshape(-1, moved.shape[2]).astype(np.float32)
        offsets = moves.offsets[:, fitting, None].astype(np.float32)

        def margins(block: Block) -> tuple[np.ndarray, np.ndarray]:
            residuals = (to_residuals @ block.points).reshape(k, -1, step.candidates.shape[1], len(block.rows))
            costs = step.squares_after(self._carried.squared[block.number][:, None], residuals)
            own, slack = take_own(costs, block.runs), self.rounding * (largest * block.squares + offsets.max())
            if moves.left_out:
                own /= block.counts - 1
                left = 1 - block.counts / (block.counts - 1) * own
                least = left.min(axis=0)
                slack = np.where(least > 1 - MOST_LEVERAGE, slack / least**2, np.inf)  # leaving out magnifies errors
                own = left_out_separate(moves.rule, own, left, block.counts, step.size)
            for j, run in block.runs:
                own[:, run] += offsets[j]
            costs += offsets
            return np.subtract(costs.min(axis=0), own, out=own), slack

        return margins

    def _own_terms(self, roots: Roots, step: Step, fitting: np.ndarray) -> np.ndarray:
        """As `_terms` under each group's own covariance matrix, for points that end with a 1."""
        df = roots.counts - 1
        slopes = _terms(step, df, fitting, self.basis, np.zeros(roots.means.shape))
        return np.concatenate([slopes, _terms(step, df, fitting, self.origin[:, None], roots.means)], axis=2)

    def _added_terms(self, moves: Moves) -> np.ndarray | None:
        """What the larger of the last subset and this one adds to the smaller's D², if it holds the smaller."""
        smaller, larger = sorted([self._carried.subset, moves.step.subset], key=len)
        extra = np.setdiff1d(larger, smaller)
        if len(smaller) + len(extra) > len(larger) or not 0 < len(extra) < len(smaller):
            return None
        step = Step(moves.roots.separate, smaller, extra[None], adding=True)
        return self._own_terms(moves.roots, step, np.ones(1, bool))[:, len(smaller) :]


def _terms(step: Step, df: np.ndarray, fitting: np.ndarray, points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Roots × terms × points: the whitened subset and then the fitting candidates' residuals, in the units of D."""
    whitened, residuals = step.coordinates(points, centers)
    joined = np.concatenate([whitened, residuals[:, fitting].reshape(len(centers), -1, points.shape[1])], axis=1)
    return joined * np.sqrt(df)[:, None, None]


def _distances(step: Step, terms: np.ndarray) -> np.ndarray:
    """The D² after each move, from the values of the terms."""
    kept, moved = terms[..., : len(step.subset), :], terms[..., len(step.subset) :, :]
    residuals = moved.reshape(*terms.shape[:-2], -1, step.candidates.shape[1], terms.shape[-1])
    return step.squares_after(column_squares(kept)[..., None, :], residuals)
