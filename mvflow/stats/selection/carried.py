"""Each row's D² from each group, and its residual for each candidate, carried along a path in single precision.

A D² is a sum of squares of terms, each linear in the row. A move of one column adds or removes one term, and takes a
multiple of it from every other residual. That is much less work than a product with all the columns.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.selection.moves import Moves
from mvflow.stats.selection.points import Block, Points

EPSILON = float(np.finfo(np.float32).eps)
MOST_GROWTH = 4  # all is worked out afresh once its rounding could be this many times larger
LEAST_CARRIED_COLUMNS = 25  # with fewer, the product is as quick
MOST_CARRIED_CELLS = 25_000_000  # more residuals would take too much memory


class Distances(NamedTuple):
    """Of a block's rows. The residuals of a pooled rule are about the mean of the means."""

    squared: np.ndarray  # groups × rows: the D² on the subset
    residuals: np.ndarray  # roots × fitting candidates × their columns × rows, in the units of D
    sizes: np.ndarray  # for each row, a bound on the values that went into these


class Carried:
    def __init__(self, points: Points, roots: int) -> None:
        p, blocks = len(points.basis), len(points.blocks)
        self.points = points
        self.keeps_residuals = p >= LEAST_CARRIED_COLUMNS and roots * p * points.rows <= MOST_CARRIED_CELLS
        self._last: Moves | None = None
        self._fitting = np.empty(0, bool)  # the last step's candidates that have residuals
        self._terms = np.empty(0)  # roots × those candidates × their columns × coordinates
        self._growth = np.ones(1)  # roots × those candidates: of the rounding in each residual
        self._worst_growth = 1.0  # of anything since all was worked out afresh
        self._squared, self._residuals, self._sizes = ([np.empty(0)] * blocks for _ in range(3))

    @property
    def rounding(self) -> float:
        """Of a difference between two D², as a share of the sizes. Errors add up as the root of their number."""
        return EPSILON * (4 * self._worst_growth + len(self.points.basis) ** 0.5)

    def move_to(self, moves: Moves, fitting: np.ndarray) -> Callable[[Block], Distances]:
        """The function must be called once for each block."""
        last, subset = self._last, moves.step.subset
        update = None
        if last and last.step.is_single and moves.step.is_single:
            update = self._followed(last, moves, fitting)
        if not update:
            update = self._afresh(moves, fitting, last is not None and np.array_equal(subset, last.step.subset))
        self._last, self._fitting = moves, fitting.copy()

        def distances(block: Block) -> Distances:
            residuals, squared, sizes = update(block), self._squared[block.number], self._sizes[block.number]
            if self.keeps_residuals:
                self._residuals[block.number] = residuals
            return Distances(squared, residuals, sizes)

        return distances

    def _afresh(self, moves: Moves, fitting: np.ndarray, has_squares: bool) -> Callable[[Block], np.ndarray]:
        kept, self._terms = self._terms_of(moves, fitting)
        terms, self._growth = self._terms, np.ones(self._terms.shape[:2])
        self._worst_growth = self._worst_growth if has_squares else 1.0
        largest = max(column_squares(kept.mT).max(initial=0), column_squares(terms.mT).max())
        centers = moves.means.whitened.astype(np.float32) if moves.rule.pooled else None

        def update(block: Block) -> np.ndarray:
            sizes = largest * block.squares
            if has_squares:
                np.maximum(sizes, self._sizes[block.number], out=sizes)
            else:
                self._squared[block.number] = squared = _squared(block.values_of(kept), centers)
                sizes += squared.max(axis=0)
            self._sizes[block.number] = sizes
            return block.values_of(terms)

        return update

    def _followed(self, last: Moves, moves: Moves, fitting: np.ndarray) -> Callable[[Block], np.ndarray] | None:
        """None unless one of the last step's moves led here, and the rounding stays small."""
        before, step = last.step, moves.step
        if step.adding != before.adding or len(step.subset) != before.size:
            return None
        changed = set(before.subset.tolist()) ^ set(step.subset.tolist())
        place = before.place_of(changed.pop()) if len(changed) == 1 else None
        if place is None or not self._fitting[place]:
            return None
        stays = self._fitting.copy()
        stays[place] = False
        if not np.array_equal(before.candidates[stays], step.candidates[fitting]):
            return None
        others, pivot = np.flatnonzero(stays[self._fitting]), np.count_nonzero(self._fitting[:place])
        correlations = before.correlations(place)[:, stays]
        scales = np.maximum(1 - correlations**2, EPSILON) ** -0.5
        growth = scales * (self._growth[:, others] + np.abs(correlations) * self._growth[:, pivot, None])
        if not growth.max() <= MOST_GROWTH:
            return None
        self._growth, self._worst_growth = growth, max(self._worst_growth, float(growth.max()))
        shares, scales = (values.astype(np.float32)[..., None, None] for values in (-correlations, scales))
        shifts = last.means.residuals[place].T.astype(np.float32) if moves.rule.pooled else 0

        def without_pivot(values: np.ndarray) -> np.ndarray:
            rest = shares * values[:, pivot, None]
            rest[:, :pivot] += values[:, :pivot]
            rest[:, pivot:] += values[:, pivot + 1 :]
            rest *= scales
            return rest

        if not self.keeps_residuals:  # one product serves both, as half of its cost is in reading the points
            terms = np.concatenate([self._terms[:, pivot, None], without_pivot(self._terms)], axis=1)
            self._terms = terms[:, 1:]

        def update(block: Block) -> np.ndarray:
            if self.keeps_residuals:
                values = self._residuals[block.number]
                moved, residuals = values[:, pivot], without_pivot(values)
            else:
                values = block.values_of(terms)
                moved, residuals = values[:, 0], values[:, 1:]
            squared = self._squared[block.number]
            (np.add if step.adding else np.subtract)(squared, np.square(moved[:, 0] - shifts), out=squared)
            return residuals

        return update

    def _terms_of(self, moves: Moves, fitting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What takes a point to its whitened subset, and to its residuals."""
        origin = self.points.origin
        centers = origin[None] if moves.rule.pooled else moves.roots.means
        slopes = moves.step.coordinates(self.points.basis, np.zeros(centers.shape))
        constants = moves.step.coordinates(origin[:, None], centers)
        kept, moved = (np.concatenate(parts, axis=-1) for parts in zip(slopes, constants, strict=True))
        units = np.sqrt(moves.df)[:, None, None]
        return (kept * units).astype(np.float32), (moved[:, fitting] * units[..., None]).astype(np.float32)


def _squared(whitened: np.ndarray, centers: np.ndarray | None) -> np.ndarray:
    """Groups × rows. A pooled rule whitens a row only once, and gives the groups' whitened `centers`."""
    squares = column_squares(whitened)
    return squares if centers is None else squares - 2 * centers.T @ whitened[0] + column_squares(centers)[:, None]
