"""The rows to judge, in blocks, and whitened by the covariance of all columns so that single precision goes far."""

from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, in_threads, lower_product, spans, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import lower_inverse
from mvflow.stats.selection.moves import Runs, runs_of
from mvflow.stats.selection.roots import Roots

LEAST_VARIANCE = 1e-14  # × the columns, is added to each unit variance; a subset that has so little cannot be fitted
LEAST_BLOCK_ROWS = 2000  # NumPy is slow on short ones
OWN_BLOCKS_FROM, LEAST_CELLS_APART = 15_000, 100_000  # cells in the average group and in all; with fewer, groups share


class Block(NamedTuple):
    number: int
    rows: np.ndarray  # sorted by group
    runs: Runs
    counts: np.ndarray  # of its rows in each group
    points: np.ndarray  # in columns that end with a 1
    squares: np.ndarray  # of each column

    def values_of(self, terms: np.ndarray) -> np.ndarray:
        """From a last axis of coefficients to one of rows."""
        flat = terms.reshape(-1, terms.shape[-1]).astype(np.float32, copy=False)
        return (flat @ self.points).reshape(*terms.shape[:-1], len(self.rows))

    def by_row(self, values: np.ndarray) -> np.ndarray:
        """From a last axis of groups to one that gives each row its group's value, if only by broadcasting."""
        if len(self.runs) == 1:
            return values[..., self.runs[0][0], None].astype(np.float32)
        return values.astype(np.float32).repeat(self.counts, axis=-1)


class Points:
    """A row is `origin + basis @ point`."""

    def __init__(self, roots: Roots, test: Sample) -> None:
        k, p = roots.means.shape
        pooled = roots.pooled.matrices[0] / np.sqrt(np.sum(roots.counts - 1))
        scale = np.sqrt(column_squares(pooled))
        scale[scale == 0] = 1
        pooled /= scale
        lower = np.linalg.cholesky(pooled.T @ pooled + p * LEAST_VARIANCE * np.eye(p))
        whitener = lower_inverse(lower) / scale
        self.origin, self.basis = roots.means.mean(axis=0), lower * scale[:, None]
        self.centers = whitener @ (roots.means - self.origin).T

        has_own_blocks = len(test.rows) * p >= max(k * OWN_BLOCKS_FROM, LEAST_CELLS_APART)
        stretches = test.members if has_own_blocks else [test.rows]
        cuts = [part for rows in stretches if len(rows) for part in _even_parts(rows, k * p / 8)]
        starts = np.cumsum([0, *map(len, cuts)])
        # One allocation goes back to the system when it is freed, where many small ones would stay with their thread.
        store = np.empty((len(test.rows), p + 1), np.float32)

        def block(number: int) -> Block:
            rows = cuts[number]
            points = store[starts[number] : starts[number + 1]].reshape(p + 1, len(rows))
            deviations = take_rows(test.table.x, rows)
            deviations -= self.origin
            with np.errstate(over="ignore"):
                points[:-1], points[-1] = lower_product(whitener, deviations.T), 1
            groups = test.codes[rows]
            return Block(
                number, rows, runs_of(groups), np.bincount(groups, minlength=k), points, column_squares(points)
            )

        self.blocks = in_threads(block, range(len(cuts)), test.table.x.size)
        self.rows = len(test.rows)


def _even_parts(rows: np.ndarray, width: float) -> list[np.ndarray]:
    return np.array_split(rows, len(spans(len(rows), width, LEAST_BLOCK_ROWS)))
