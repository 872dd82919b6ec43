"""The screen of one group's rows: gross values first, and then the distance from the bulk."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.core.blocks import column_squares, per_row, take_rows
from mvflow.stats.core.draws import fixed_draw
from mvflow.stats.core.limits import MAX_INVERTED_VARIABLES
from mvflow.stats.covariance.screen.apart import without_cluster
from mvflow.stats.covariance.screen.bulk import RidgedFit, find_bulk
from mvflow.stats.covariance.screen.gross import LEAST_RATIO, Limits, fit_limits
from mvflow.stats.covariance.screen.ordered import Ordered
from mvflow.stats.covariance.screen.symmetry import Symmetry, fit_symmetry

LEAST_ROWS = 6  # fewer are checked for gross values only
MOST_FITTED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Boundary:
    """What the screen has learned of a group. It judges any rows, new ones too."""

    limits: Limits
    symmetry: Symmetry | None = None  # None, as is `shape`, where only gross values can be checked
    shape: RidgedFit | None = None
    cutoff: float = LEAST_RATIO

    def distances(self, x: np.ndarray) -> np.ndarray:
        """Each row's distance, which is above `cutoff` for an outlier."""
        return per_row(self._block_distances, x)

    def _block_distances(self, x: np.ndarray) -> np.ndarray:
        excess = self.limits.excess(x).max(axis=1)
        if self.symmetry is None or self.shape is None:
            return self.cutoff * excess
        return _combined(column_squares(self.shape.whiten(self.symmetry.scores(x))), excess, self.cutoff)


@dataclass(frozen=True, eq=False)
class Screen:
    boundary: Boundary
    distances: np.ndarray

    @property
    def flagged(self) -> np.ndarray:
        return self.distances > self.boundary.cutoff


def screen(x: np.ndarray) -> Screen:
    """Screen the rows of one group. A large group's boundary is learned from a fixed draw of its rows."""
    drawn = fitted_rows(*x.shape)
    if len(drawn) == len(x):
        return _fit(x)
    fitted = _fit(take_rows(x, drawn))
    distances = fitted.boundary.distances(x)
    distances[drawn] = fitted.distances
    return Screen(fitted.boundary, distances)


def fitted_rows(rows: int, variables: int) -> np.ndarray:
    """The positions of the rows to learn from: all of them, or a fixed draw from a large group."""
    # The work is on a square matrix of the rows or of the variables, whichever are fewer.
    most = MOST_FITTED_ROWS if variables <= MAX_INVERTED_VARIABLES else MAX_INVERTED_VARIABLES
    return fixed_draw(rows, most)


def _fit(x: np.ndarray) -> Screen:
    """Gross values and a separate cluster would both pass for skewness, so the transforms are fitted without them."""
    ordered = Ordered.of(x)
    limits = fit_limits(x, ordered)
    excess = limits.excess(x)
    ordinary = np.flatnonzero(excess.max(axis=1) <= 1)
    if len(ordinary) < LEAST_ROWS:
        return _by_gross_values(x, limits)
    symmetry = fit_symmetry(ordered if len(ordinary) == len(x) else Ordered.of(take_rows(x, ordinary)))

    skew = np.zeros(x.shape[1])
    skew[symmetry.columns] = symmetry.skew
    limits = limits.allowing_for(skew, excess)
    largest = limits.excess(x).max(axis=1)

    is_ordinary = largest <= 1
    eligible = without_cluster(symmetry.standardised(x), is_ordinary)
    if (eligible != is_ordinary).any():
        symmetry = fit_symmetry(Ordered.of(x[eligible]))
    if not len(symmetry.columns):
        return _by_gross_values(x, limits)
    bulk = find_bulk(symmetry.scores(x), eligible, symmetry.core_share, symmetry.mean_skew)
    cutoff = float(np.sqrt(bulk.cutoff))
    return Screen(Boundary(limits, symmetry, bulk.shape, cutoff), _combined(bulk.squared, largest, cutoff))


def _by_gross_values(x: np.ndarray, limits: Limits) -> Screen:
    boundary = Boundary(limits)
    return Screen(boundary, boundary.distances(x))


def _combined(squared: np.ndarray, excess: np.ndarray, cutoff: float) -> np.ndarray:
    """A row whose gross value is twice its limit lies at least twice as far out as the cut-off."""
    return np.maximum(np.sqrt(squared), np.where(excess > 1, cutoff * excess, 0))
