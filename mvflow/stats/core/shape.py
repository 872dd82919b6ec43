"""Covariance matrices by their principal axes, which take no more room than the rows, however many variables."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares

NEGLIGIBLE = 1e-12  # an eigenvalue below this share of the largest is rounding


class Axes(NamedTuple):
    """A matrix of cross-products as `directions @ diag(sizes) @ directions.T`."""

    directions: np.ndarray  # orthonormal columns
    sizes: np.ndarray


def principal_axes(rows: np.ndarray) -> Axes:
    """The axes of `rows.T @ rows`: all of them if `rows` is tall or square, and otherwise those of the rows' span."""
    if len(rows) >= rows.shape[1]:
        sizes, directions = np.linalg.eigh(rows.T @ rows)
        return Axes(directions, np.maximum(sizes, 0))
    sizes, mixtures = np.linalg.eigh(rows @ rows.T)
    real = sizes > NEGLIGIBLE * sizes[-1]
    return Axes(rows.T @ (mixtures[:, real] / np.sqrt(sizes[real])), sizes[real])


@dataclass(frozen=True, eq=False)
class Shape:
    """A covariance matrix with these `variances` along its `directions`, and the variance `rest` along all others."""

    directions: np.ndarray  # orthonormal columns
    variances: np.ndarray
    rest: float

    @property
    def spare(self) -> int:
        """How many directions have the variance `rest`."""
        return len(self.directions) - len(self.variances)

    @property
    def log_det(self) -> float:
        return float(np.log(self.variances).sum() + (self.spare * np.log(self.rest) if self.spare else 0))

    def squared_distances(self, deviations: np.ndarray) -> np.ndarray:
        """`deviations` has a column for each row."""
        squares = (self.directions.T @ deviations) ** 2
        distances = (1 / self.variances) @ squares
        if self.spare:
            distances += np.maximum(column_squares(deviations) - squares.sum(axis=0), 0) / self.rest
        return distances

    def gains(self, deviations: np.ndarray) -> np.ndarray:
        """How much each squared distance would fall if one coordinate alone could change freely."""
        outside = 1 / self.rest if self.spare else 0
        extra = 1 / self.variances - outside
        slopes = outside * deviations + (self.directions * extra) @ (self.directions.T @ deviations)
        return slopes**2 / (outside + self.directions**2 @ extra)[:, None]
