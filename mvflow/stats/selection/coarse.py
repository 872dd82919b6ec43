"""A quick first look at a tall table, which settles the rows that are clear of every candidate's boundary.

With many rows, leaving one out hardly moves a boundary. So a row's margin is taken under the fit to all rows, and in
single precision. Only if it is within a bound on both of those effects does the row need the closed form.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, in_threads, spans, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.selection.moves import Moves
from mvflow.stats.selection.steps import Roots

MOST_COLUMNS = 100  # a first look costs a product with every column, in the subset or not
ROWS_PER_COLUMN = 25  # in a typical group; with fewer, the bounds settle too few rows
LEAST_ROWS = 4000
LEAST_SPREAD = 1e-7  # on any axis, as a share of a column's; a subset with less cannot be fitted
ROUNDING = float(np.finfo(np.float32).eps)


class Block(NamedTuple):
    group: int
    rows: np.ndarray
    points: np.ndarray  # deviations from the group's mean, whitened, in columns that end with a 1
    squares: np.ndarray  # of each column


# A block → candidates × rows: how much the best rival's cost exceeds the own group's, and how far off that can be.
Margins = Callable[[Block], tuple[np.ndarray, np.ndarray]]


class Coarse:
    """The rows to judge, whitened by the pooled covariance of all columns. No subset gives a row a larger D²."""

    def __init__(self, roots: Roots, test: Sample, width: int) -> None:
        """`width` is about how many values a row will need at once."""
        pooled = roots.pooled[0] / np.sqrt(np.sum(roots.counts - 1))
        scale = np.sqrt(column_squares(pooled))
        scale[scale == 0] = 1
        _, spreads, axes = np.linalg.svd(pooled / scale)
        spreads = np.maximum(spreads, LEAST_SPREAD)
        self.basis = (axes * scale).T * spreads  # a point's deviation is `basis @ point`
        whitener = axes / scale / spreads[:, None]

        def block(task: tuple[int, np.ndarray]) -> Block:
            j, rows = task
            points = np.ones((len(scale) + 1, len(rows)), np.float32)
            points[:-1] = whitener @ (take_rows(test.table.x, rows) - roots.means[j]).T
            return Block(j, rows, points, column_squares(points))

        parts = [(j, rows[span]) for j, rows in enumerate(test.members) for span in spans(len(rows), width / 4)]
        with np.errstate(over="ignore"):
            self.blocks = in_threads(block, [part for part in parts if len(part[1])], test.table.x.size)

    @staticmethod
    def serves(roots: Roots) -> bool:
        k, p = roots.means.shape
        return p <= MOST_COLUMNS and roots.counts.sum() >= max(LEAST_ROWS, ROWS_PER_COLUMN * p * k)

    def sift(self, moves: Moves, fitting: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Candidates × groups: the errors on the settled rows. Also each group's other rows.

        Only the `fitting` candidates are judged, since the costs of the others mean nothing.
        """
        k = len(moves.priors)
        margins = (self._pooled if moves.rule.pooled else self._separate)(moves, fitting)

        def judge(block: Block) -> tuple[list[int], np.ndarray]:
            with np.errstate(all="ignore"):  # whatever overflows stays unsettled
                margin, slack = margins(block)
                wrong = margin < 0
                settled = np.abs(margin, out=margin).min(axis=0) > slack
            wrong &= settled
            return [np.count_nonzero(verdicts) for verdicts in wrong], block.rows[~settled]

        errors = np.zeros((len(fitting), k), int)
        unsettled = [[np.empty(0, int)] for _ in range(k)]
        cells = sum(block.points.size for block in self.blocks) / 8
        for block, (wrong, rows) in zip(self.blocks, in_threads(judge, self.blocks, cells), strict=True):
            errors[fitting, block.group] += wrong
            unsettled[block.group].append(rows)
        return errors, [np.concatenate(parts) for parts in unsettled]

    def _pooled(self, moves: Moves, fitting: np.ndarray) -> Margins:
        """A margin is linear in the row."""
        step, (df,), counts, p = moves.step, moves.df, moves.roots.counts, len(self.basis)
        (whitened,), (residuals,) = step.coordinates(self.basis, np.zeros((1, p)))
        maps, reaches = [], []
        for j in range(len(counts)):
            gaps, gap_residuals = moves.gaps(j)
            slopes = (gaps.T @ whitened)[:, None] + step.sign * np.einsum("cmg,cmp->gcp", gap_residuals, residuals)
            apart = df * (column_squares(gaps) + step.sign * column_squares(gap_residuals)).T
            offsets = moves.rival_offsets(j)
            maps.append(np.dstack([2 * df * slopes, apart + offsets])[:, fitting].reshape(-1, p + 1).astype(np.float32))
            reaches.append(float(apart[:, fitting].max() + np.abs(offsets).max()))

        def margins(block: Block) -> tuple[np.ndarray, np.ndarray]:
            j, squares = block.group, block.squares
            least = (maps[j] @ block.points).reshape(len(counts) - 1, -1, len(squares)).min(axis=0)
            stretch = float(counts[j] / max(counts[j] - 1, 1))
            leaving_out = stretch**2 - 1 + 2 * stretch * reaches[j] / float(df - 1)
            rounding = ROUNDING * (p + 4) * (1 + 2 * reaches[j])
            return least, np.where(squares < float(df) / 4, (leaving_out + rounding) * squares, np.inf)

        return margins

    def _separate(self, moves: Moves, fitting: np.ndarray) -> Margins:
        """A cost is a sum of squares of linear functions of the row."""
        step, means, df, p = moves.step, moves.roots.means, moves.df, len(self.basis)
        k, size = len(means), len(step.subset)

        def terms(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
            whitened, residuals = step.coordinates(points, centers)
            joined = np.concatenate([whitened, residuals[:, fitting].reshape(k, -1, points.shape[1])], axis=1)
            return joined * np.sqrt(df)[:, None, None]

        slopes, constants = terms(self.basis, np.zeros(means.shape)), terms(means.T, means)
        maps = [np.dstack([slopes, constants[:, :, j]]).astype(np.float32) for j in range(k)]
        largest = [float(np.sum(np.square(terms, dtype=float), axis=(1, 2)).max()) for terms in maps]
        offsets = moves.offsets[:, fitting, None].astype(np.float32)
        rounding = 2 * ROUNDING * (p + 4)

        def margins(block: Block) -> tuple[np.ndarray, np.ndarray]:
            j, rows = block.group, len(block.rows)
            values = (maps[j].reshape(-1, p + 1) @ block.points).reshape(k, -1, rows)
            residuals = values[:, size:].reshape(k, -1, step.candidates.shape[1], rows)
            costs = step.squares_after(column_squares(values[:, :size])[:, None], residuals)
            farthest = costs[j].max(axis=0)
            costs += offsets
            own = costs[j].copy()
            costs[j] = np.inf
            slack = 2 * ((farthest + 2) ** 2 + p) / float(df[j])  # of leaving out
            slack += rounding * (largest[j] * block.squares + offsets.max())
            return costs.min(axis=0) - own, np.where(farthest < float(df[j]) / 4, slack, np.inf)

        return margins
