"""A quick first look at a tall table, which settles the rows that are clear of every candidate's boundary.

With many rows, leaving one out hardly moves a boundary. So a row's costs are taken under the fit to all rows, and in
single precision. Only if its margin is within a bound on both of those effects does the row need the closed form.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, in_threads, spans, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.selection.moves import Moves, Runs, runs_of, take_own, tally
from mvflow.stats.selection.steps import Roots

MOST_COLUMNS = 100  # a first look costs a product with every column, in the subset or not
LEAST_ROWS = 2000
ROWS_PER_COLUMN = 20  # in a typical group; with fewer, the bounds settle too few rows
LEAST_SPREAD = 1e-7  # on any axis, as a share of a column's; a subset with less cannot be fitted
ROUNDING = float(np.finfo(np.float32).eps)


class Block(NamedTuple):
    rows: np.ndarray  # sorted by group
    groups: np.ndarray
    runs: Runs
    points: np.ndarray  # whitened, in columns that end with a 1
    squares: np.ndarray  # of each column
    distances: np.ndarray  # 1 + the D² to the own group, on all columns


class Look(NamedTuple):
    costs: Callable[[np.ndarray], np.ndarray]  # a block's points → groups × candidates × rows
    slack: Callable[[Block, np.ndarray], np.ndarray]  # it and its own groups' costs → how far off a margin can be


class Coarse:
    """The rows to judge, whitened by the pooled covariance of all columns. No subset gives a larger pooled D²."""

    def __init__(self, roots: Roots, test: Sample) -> None:
        k, p = roots.means.shape
        pooled = roots.pooled[0] / np.sqrt(np.sum(roots.counts - 1))
        scale = np.sqrt(column_squares(pooled))
        scale[scale == 0] = 1
        _, spreads, axes = np.linalg.svd(pooled / scale)
        spreads = np.maximum(spreads, LEAST_SPREAD)
        whitener = axes / scale / spreads[:, None]
        self.origin, self.basis = (
            roots.means.mean(axis=0),
            (axes * scale).T * spreads,
        )  # a row is origin + basis @ point
        self.centers = whitener @ (roots.means - self.origin).T
        self.rounding = 2 * ROUNDING * (p + 4)  # of a difference of two costs, as a share of their terms' sizes
        all_groups = np.repeat(np.arange(k, dtype=np.int16), test.counts)

        def block(span: slice) -> Block:
            rows, groups = test.rows[span], all_groups[span]
            whitened = whitener @ (take_rows(test.table.x, rows) - self.origin).T
            points = np.vstack([whitened, np.ones(len(rows))], dtype=np.float32)
            whitened -= self.centers.take(groups, axis=1)
            distances = (1 + column_squares(whitened)).astype(np.float32)
            return Block(rows, groups, runs_of(groups), points, column_squares(points), distances)

        with np.errstate(over="ignore"):
            self.blocks = in_threads(block, spans(len(test.rows), k * p / 4), test.table.x.size)

    @staticmethod
    def serves(roots: Roots) -> bool:
        k, p = roots.means.shape
        return p <= MOST_COLUMNS and roots.counts.sum() >= max(LEAST_ROWS, ROWS_PER_COLUMN * p * k)

    def sift(self, moves: Moves, fitting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Candidates × groups: the errors on the settled rows. Also the other rows, sorted by group.

        Only the `fitting` candidates are judged, since the costs of the others mean nothing.
        """
        look = self._pooled(moves, fitting) if moves.rule.pooled else self._separate(moves, fitting)
        k = len(moves.priors)

        def judge(block: Block) -> tuple[np.ndarray, np.ndarray]:
            with np.errstate(all="ignore"):  # whatever overflows stays unsettled
                costs = look.costs(block.points)
                own = take_own(costs, block.runs)
                margins = costs.min(axis=0)
                margins -= own
                wrong = margins < 0
                settled = np.abs(margins, out=margins).min(axis=0) > look.slack(block, own)
            wrong &= settled
            return tally(wrong, block.runs, k), block.rows[~settled]

        cells = sum(block.points.size for block in self.blocks) * k / 32
        counted, unsettled = zip(*in_threads(judge, self.blocks, cells), strict=True)
        errors = np.zeros((len(fitting), k), int)
        errors[fitting] = sum(counted)
        return errors, np.concatenate(unsettled)

    def _pooled(self, moves: Moves, fitting: np.ndarray) -> Look:
        """Less a term that all groups share, a cost is linear in the row."""
        step, counts, df, p = moves.step, moves.roots.counts, float(moves.df[0]), len(self.basis)
        (whitened,), (residuals,) = step.coordinates(self.basis, np.zeros((1, p)))
        forms = df * (whitened.T @ whitened + step.sign * residuals[fitting].mT @ residuals[fitting])  # D² = zᵀ form z
        slopes = forms @ self.centers
        constants = np.sum(slopes * self.centers, axis=1, keepdims=True) + moves.offsets[:, 0]
        maps = np.concatenate([-2 * slopes, constants], axis=1).transpose(2, 0, 1).reshape(-1, p + 1).astype(np.float32)

        lengths = np.sqrt(column_squares(self.centers))
        reaches = (lengths + lengths.max()) ** 2 + moves.offsets.max()  # no rival's mean costs more
        stretch = counts / np.maximum(counts - 1, 1)
        leaving_out = (stretch**2 - 1 + stretch * reaches / max(df - 2, 1)).astype(np.float32)
        sizes = float(2 * reaches.max())

        def slack(block: Block, own: np.ndarray) -> np.ndarray:
            bound = leaving_out.take(block.groups) * block.distances + self.rounding * (block.squares + sizes)
            return np.where(block.distances < df / 4, bound, np.inf)

        return Look(lambda points: (maps @ points).reshape(len(counts), -1, points.shape[1]), slack)

    def _separate(self, moves: Moves, fitting: np.ndarray) -> Look:
        """A cost is a sum of squares of linear functions of the row."""
        step, means, p = moves.step, moves.roots.means, len(self.basis)
        k, size, df = len(means), len(step.subset), moves.df.astype(np.float32)

        def terms(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
            whitened, residuals = step.coordinates(points, centers)
            joined = np.concatenate([whitened, residuals[:, fitting].reshape(k, -1, points.shape[1])], axis=1)
            return joined * np.sqrt(moves.df)[:, None, None]

        linear = np.concatenate([terms(self.basis, np.zeros((k, p))), terms(self.origin[:, None], means)], axis=2)
        maps, largest = linear.reshape(-1, p + 1).astype(np.float32), float(column_squares(linear).sum(axis=1).max())
        offsets = moves.offsets[:, fitting, None].astype(np.float32)
        least_offsets, most_offset = offsets.min(axis=(1, 2)), offsets.max()

        def costs(points: np.ndarray) -> np.ndarray:
            values = (maps @ points).reshape(k, -1, points.shape[1])
            residuals = values[:, size:].reshape(k, -1, step.candidates.shape[1], points.shape[1])
            squares = step.squares_after(column_squares(values[:, :size])[:, None], residuals)
            return np.add(squares, offsets, out=squares)

        def slack(block: Block, own: np.ndarray) -> np.ndarray:
            farthest, own_df = own.max(axis=0) - least_offsets.take(block.groups), df.take(block.groups)
            bound = 2 * ((farthest + 1) ** 2 + step.size) / own_df
            bound += self.rounding * (largest * block.squares + most_offset)
            return np.where(farthest < own_df / 4, bound, np.inf)

        return Look(costs, slack)
