"""The cross-products of one sample, as roots (see `moments.Root`), and Wilks' Λ from them."""

from functools import cached_property

import numpy as np

from mvflow.stats.core.moments import compact, root
from mvflow.stats.core.sample import Sample
from mvflow.stats.selection.steps import Step, log_det_of

MOST_FACTORISED = 40  # columns; the determinant of more is quicker from the last step's


class Stack:
    """Some roots, which remember the last step taken on them, since the next is quickest to work out from it."""

    def __init__(self, matrices: np.ndarray) -> None:
        self.matrices = matrices
        self._last: Step | None = None

    def step(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> Step:
        move = subset, candidates, adding
        self._last = self._last.towards(*move) if self._last else Step(self.matrices, *move)
        return self._last

    def log_dets(self, subset: np.ndarray, adding: bool) -> np.ndarray:
        """`adding` says which way the subsets that are asked about will go."""
        candidates = np.delete(np.arange(self.matrices.shape[2]), subset) if adding else subset
        if len(subset) <= MOST_FACTORISED or not len(candidates):
            return log_det_of(np.linalg.qr(self.matrices[:, :, subset], mode="raw")[0])
        return self.step(subset, candidates[:, None], adding).log_det


class Roots:
    """Each group's root, their pool's, and that of all rows together."""

    def __init__(self, sample: Sample) -> None:
        self.counts = sample.counts
        self._parts = sample.learned("roots", lambda: [root(sample.table.x, rows) for rows in sample.members])
        self.means = np.array([part.mean for part in self._parts])

    @cached_property
    def separate(self) -> Stack:
        stack = np.zeros((len(self._parts), max(len(part.matrix) for part in self._parts), self.means.shape[1]))
        for matrix, part in zip(stack, self._parts, strict=True):
            matrix[: len(part.matrix)] = part.matrix
        return Stack(stack)

    @cached_property
    def pooled(self) -> Stack:
        return Stack(compact(np.vstack([part.matrix for part in self._parts]))[None])

    @cached_property
    def _within_and_total(self) -> Stack:
        between = (self.means - self.counts @ self.means / self.counts.sum()) * np.sqrt(self.counts)[:, None]
        (within,) = self.pooled.matrices
        return Stack(np.array([np.vstack([within, np.zeros_like(between)]), np.vstack([within, between])]))

    def log_wilks(self, subset: np.ndarray, adding: bool) -> float:
        """The log of Wilks' Λ."""
        within, total = self._within_and_total.log_dets(subset, adding)
        return min(within - total, 0.0)

    def log_wilks_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        within, total = self._within_and_total.step(subset, candidates, adding).log_dets
        return np.minimum(within - total, 0)
