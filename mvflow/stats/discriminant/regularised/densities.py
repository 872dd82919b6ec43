"""The groups' normal densities under one shrinkage, in a form that needs no p × p matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.shape import Shape, principal_axes
from mvflow.stats.discriminant.regularised.shrinkage import Shrinkage
from mvflow.stats.discriminant.regularised.spread import Spread


@dataclass(frozen=True, eq=False)
class Densities:
    means: np.ndarray  # groups × variables
    whitener: np.ndarray  # axes × variables; on these axes the shared target is the identity
    shapes: list[Shape]  # each group's covariance on those axes; none if they all equal the target

    @classmethod
    def of(cls, spread: Spread, shrinkage: Shrinkage) -> Densities:
        stretch = spread.target(shrinkage.diagonal, spread.df) ** -0.5
        whitener = (spread.axes * stretch).T
        if shrinkage.own == 0:
            # Only the span of the means then tells the groups apart, which keeps a wide table's model small.
            span = np.linalg.qr(whitener @ (spread.means - spread.origin).T).Q
            return cls(spread.means, span.T @ whitener, [])
        groups = zip(spread.roots, spread.counts, strict=True)
        return cls(spread.means, whitener, [_shape(root * stretch, rows, shrinkage.own) for root, rows in groups])

    def costs(self, block: np.ndarray) -> np.ndarray:
        """Groups × rows: D² + log determinant, up to a constant for each row."""
        scores = self.whitener @ (block - self.means.mean(axis=0)).T
        if not self.shapes:
            return column_squares(self._centers)[:, None] - 2 * self._centers.T @ scores
        groups = zip(self.shapes, self._centers.T, strict=True)
        return np.array([shape.squared_distances(scores - center[:, None]) + shape.log_det for shape, center in groups])

    @cached_property
    def _centers(self) -> np.ndarray:
        return self.whitener @ (self.means - self.means.mean(axis=0)).T


def _shape(root: np.ndarray, rows: int, own: float) -> Shape:
    if rows < 2:  # one row has no spread of its own
        return Shape(np.empty((root.shape[1], 0)), np.empty(0), 1.0)
    directions, sizes = principal_axes(root)
    return Shape(directions, 1 - own + own * sizes / (rows - 1), 1 - own)
