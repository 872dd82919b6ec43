"""What adding or removing columns does to matrices of cross-products, for all candidates at once.

The matrices come as a stack of roots (see `moments.Root`), so a wide table never needs one of p × p.
"""

from functools import cached_property

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.moments import compact, root
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import is_dependent, is_noise

TINY = 1e-50  # stands for a zero length, so that a singular candidate gives huge values and not NaN


class Roots:
    """The roots of one sample: each group's, their pool's, and that of all rows together."""

    def __init__(self, sample: Sample) -> None:
        self.counts = sample.counts
        self._parts = [root(sample.table.x, rows) for rows in sample.members]
        self.means = np.array([part.mean for part in self._parts])

    @cached_property
    def separate(self) -> np.ndarray:
        stack = np.zeros((len(self._parts), max(len(part.matrix) for part in self._parts), self.means.shape[1]))
        for matrix, part in zip(stack, self._parts, strict=True):
            matrix[: len(part.matrix)] = part.matrix
        return stack

    @cached_property
    def pooled(self) -> np.ndarray:
        return compact(np.vstack([part.matrix for part in self._parts]))[None]

    @cached_property
    def total(self) -> np.ndarray:
        between = (self.means - self.counts @ self.means / self.counts.sum()) * np.sqrt(self.counts)[:, None]
        return compact(np.vstack([self.pooled[0], between]))[None]

    def log_wilks(self, subset: np.ndarray) -> float:
        """The log of Wilks' Λ."""
        within, total = (_log_det(_triangles(stack[:, :, subset]))[0] for stack in (self.pooled, self.total))
        return min(within - total, 0.0)

    def log_wilks_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        within, total = (Step(stack, subset, candidates, adding).log_dets[0] for stack in (self.pooled, self.total))
        return np.minimum(within - total, 0)


class Step:
    """One move from the columns `subset` for each row of `candidates`: adding its columns, or else removing them.

    A move changes a squared distance by the squares of one residual per column, and a determinant by one factor.
    """

    def __init__(self, roots: np.ndarray, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> None:
        self.roots, self.subset, self.candidates, self.adding = roots, subset, candidates, adding
        self.sign = 1 if adding else -1
        self.size = len(subset) + self.sign * candidates.shape[1]  # columns after a move
        if adding:
            basis, triangle = np.linalg.qr(roots[:, :, subset])
            self._triangle = _without_zero_pivots(triangle)
            others = roots.mT[:, candidates.ravel()]
            self._explained = others @ basis
            moved = self._by_candidate(others - self._explained @ basis.mT)
        else:
            self._triangle = _triangles(roots[:, :, subset])
            moved = self._inverse[:, np.argsort(subset)[np.searchsorted(np.sort(subset), candidates)]]
        own = _triangles(moved.mT)
        self._whiteners = 1 / own if candidates.shape[1] == 1 else np.linalg.inv(own).mT
        if not adding:
            self._directions = (self._whiteners @ moved).reshape(len(roots), -1, len(subset))
        self.log_dets = _log_det(self._triangle)[:, None] + _log_det(own)  # roots × candidates, after the move

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(self._triangle)

    def coordinates(self, points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points in columns, about each root's centre: whitened on the subset, and the candidates' residuals.

        Those are roots × subset × points, and roots × candidates × their columns × points.
        """
        whitened = self._inverse.mT @ (points[self.subset] - centers[:, self.subset, None])
        if not self.adding:
            return whitened, self._by_candidate(self._directions @ whitened)
        columns = self.candidates.ravel()
        residuals = points[columns] - centers[:, columns, None]
        residuals -= self._explained @ whitened
        return whitened, self._whitened(self._by_candidate(residuals))

    def squares_after(self, before: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """The squared distances after each move, given those before. This may overwrite the residuals."""
        is_single = self.candidates.shape[1] == 1
        changes = np.square(residuals, out=residuals)[..., 0, :] if is_single else column_squares(residuals)
        return np.add(before, changes, out=changes) if self.adding else np.subtract(before, changes, out=changes)

    def invertible(self, df: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Which candidates `Scatter.factor` would accept under every root. `sizes` are the values' magnitudes."""
        if not self.adding:
            return np.ones(len(self.candidates), bool)
        squares = column_squares(self.roots)
        own, kept = squares[:, self.candidates], squares[:, None, self.subset]
        with np.errstate(over="ignore", invalid="ignore"):
            slopes = self._whitened(self._by_candidate(self._explained @ self._inverse.mT))
            kept_inflation = (column_squares(self._inverse.mT)[:, None] + column_squares(slopes)) * kept
            own_inflation = column_squares(self._whiteners) * own
        constant = is_noise(np.sqrt(squares / df[:, None]), sizes)
        unfit = constant[:, self.candidates] | is_dependent(own_inflation)
        unfit_kept = constant[:, None, self.subset] | is_dependent(kept_inflation)
        return ~(unfit.any(axis=(0, 2)) | unfit_kept.any(axis=(0, 2)))

    def _by_candidate(self, by_column: np.ndarray) -> np.ndarray:
        return by_column.reshape(len(by_column), *self.candidates.shape, by_column.shape[-1])

    def _whitened(self, residuals: np.ndarray) -> np.ndarray:
        if self.candidates.shape[1] == 1:
            return np.multiply(residuals, self._whiteners, out=residuals)
        return self._whiteners @ residuals


def _triangles(stack: np.ndarray) -> np.ndarray:
    """The triangular factor of each matrix. That of one column is its length, which needs no call to LAPACK."""
    if stack.shape[-1] == 1:
        return _without_zero_pivots(np.sqrt(column_squares(stack))[..., None])
    return _without_zero_pivots(np.asarray(np.linalg.qr(stack, mode="r")))


def _without_zero_pivots(triangles: np.ndarray) -> np.ndarray:
    pivots = np.einsum("...ii->...i", triangles)  # a view
    pivots[pivots == 0] = TINY
    return triangles


def _log_det(triangles: np.ndarray) -> np.ndarray:
    return 2 * np.log(np.abs(np.einsum("...ii->...i", triangles))).sum(axis=-1)
