"""The screen of one group's rows: gross values first, and then the distance from the bulk."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.core.blocks import per_row, take_rows
from mvflow.stats.covariance.screen.bulk import Shape, find_bulk
from mvflow.stats.covariance.screen.gross import LEAST_RATIO, Limits, fit_limits
from mvflow.stats.covariance.screen.symmetry import Symmetry, fit_symmetry, sorted_median

LEAST_ROWS = 6  # fewer are checked for gross values only
MOST_FITTED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Boundary:
    """What the screen has learned of a group. It judges any rows, new ones too."""

    limits: Limits
    symmetry: Symmetry | None = None  # None, as is `shape`, where only gross values can be checked
    shape: Shape | None = None
    cutoff: float = LEAST_RATIO

    def distances(self, x: np.ndarray) -> np.ndarray:
        """Each row's distance, which is above `cutoff` for an outlier."""
        return per_row(self._block_distances, x)

    def _block_distances(self, x: np.ndarray) -> np.ndarray:
        excess = self.limits.excess(x).max(axis=1)
        if self.symmetry is None or self.shape is None:
            return self.cutoff * excess
        return _combined(self.shape.squared(self.symmetry.scores(x)), excess, self.cutoff)


@dataclass(frozen=True, eq=False)
class Screen:
    boundary: Boundary
    distances: np.ndarray

    @property
    def flagged(self) -> np.ndarray:
        return self.distances > self.boundary.cutoff


def screen(x: np.ndarray) -> Screen:
    """Screen the rows of one group. A large group's boundary is learned from a fixed draw of its rows."""
    if len(x) <= MOST_FITTED_ROWS:
        return _fit(x)
    drawn = np.sort(np.random.default_rng(0).choice(len(x), MOST_FITTED_ROWS, replace=False))
    fitted = _fit(take_rows(x, drawn))
    distances = fitted.boundary.distances(x)
    distances[drawn] = fitted.distances
    return Screen(fitted.boundary, distances)


def _fit(x: np.ndarray) -> Screen:
    limits = fit_limits(x, sorted_median(np.sort(x, axis=0)))
    excess = limits.excess(x).max(axis=1)
    eligible = excess <= 1
    symmetry = fit_symmetry(x[eligible]) if np.count_nonzero(eligible) >= LEAST_ROWS else None
    if symmetry is None or not len(symmetry.columns):
        return Screen(Boundary(limits), LEAST_RATIO * excess)
    bulk = find_bulk(symmetry.scores(x), eligible)
    cutoff = float(np.sqrt(bulk.cutoff))
    return Screen(Boundary(limits, symmetry, bulk.shape, cutoff), _combined(bulk.squared, excess, cutoff))


def _combined(squared: np.ndarray, excess: np.ndarray, cutoff: float) -> np.ndarray:
    """A row whose gross value is twice its limit lies at least twice as far out as the cut-off."""
    return np.maximum(np.sqrt(squared), np.where(excess > 1, cutoff * excess, 0))
