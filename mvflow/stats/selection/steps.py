"""What adding or removing one variable does to matrices of cross-products, for all candidates at once.

The matrices come as a stack of roots (see `moments.Root`), so a wide table never needs one of p × p.
"""

from functools import cached_property

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.moments import compact, root
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import MAX_INFLATION, is_noise

TINY = 1e-100  # stands for a zero length, so that a singular candidate gives huge values and not NaN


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
        return self.log_wilks_after(subset[:-1], subset[-1:], adding=True)[0] if len(subset) else 0.0

    def log_wilks_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        within, total = (Step(stack, subset, candidates, adding).log_dets[0] for stack in (self.pooled, self.total))
        return np.minimum(within - total, 0)


class Step:
    """One move from `subset` for each candidate: adding it, or else removing it.

    A move changes a squared distance by the square of one residual, and a determinant by one factor.
    """

    def __init__(self, roots: np.ndarray, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> None:
        self.roots, self.subset, self.candidates, self.adding = roots, subset, candidates, adding
        self.sign = 1 if adding else -1
        if adding:
            basis, self._triangle = np.linalg.qr(roots[:, :, subset])
        else:
            self._triangle = np.asarray(np.linalg.qr(roots[:, :, subset], mode="r"))
        pivots = np.einsum("...ii->...i", self._triangle)
        pivots[np.abs(pivots) < TINY] = TINY
        if adding:
            others = roots[:, :, candidates]
            self._explained = basis.mT @ others
            unexplained = np.maximum(column_squares(others - basis @ self._explained), TINY)
        else:
            self._rows = self._inverse[:, np.argsort(subset)[np.searchsorted(np.sort(subset), candidates)]]
            unexplained = 1 / column_squares(self._rows.mT)
        self._lengths = np.sqrt(unexplained)[..., None]
        # For each root and candidate, after the move.
        self.log_dets = np.log(pivots**2).sum(axis=1)[:, None] + self.sign * np.log(unexplained)

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(self._triangle)

    def coordinates(self, points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points in columns, about each root's centre: whitened on the subset, and each candidate's residual."""
        whitened = self._inverse.mT @ (points[self.subset] - centers[:, self.subset, None])
        if not self.adding:
            return whitened, (self._rows * self._lengths) @ whitened
        residuals = points[self.candidates] - centers[:, self.candidates, None]
        residuals -= self._explained.mT @ whitened
        residuals *= 1 / self._lengths
        return whitened, residuals

    def invertible(self, df: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Which candidates `Scatter.factor` would accept under every root. `sizes` are the values' magnitudes."""
        if not self.adding:
            return np.ones(len(self.candidates), bool)
        squares = column_squares(self.roots)
        own, kept = squares[:, self.candidates], squares[:, self.subset, None]
        unexplained = self._lengths[..., 0] ** 2
        weights = (self._inverse @ self._explained) ** 2 / unexplained[:, None]
        inflation = ((column_squares(self._inverse.mT)[..., None] + weights) * kept).max(axis=1, initial=0)
        constant = is_noise(np.sqrt(own / df[:, None]), sizes[:, self.candidates])
        return (~constant & (np.maximum(inflation, own / unexplained) < MAX_INFLATION)).all(axis=0)
