"""What adding or removing columns does to matrices of cross-products, for all candidates at once.

The matrices come as a stack of roots (see `moments.Root`), so a wide table never needs one of p × p.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.scatter import REFINE_INFLATION, is_dependent, is_noise

TINY = 1e-50  # stands for a zero length, so that a singular candidate gives huge values and not NaN
COLUMNS_PER_MOVE = 10  # following one move costs about as much as factorising this many columns afresh


class _Factors(NamedTuple):
    """Each has the roots as its first axis."""

    log_det: np.ndarray  # of the subset
    inverse: np.ndarray  # a row for each column of the subset; its transpose whitens
    moved: np.ndarray  # candidates × their columns × a vector that stands for each one's residual
    slopes: np.ndarray  # when adding: of each candidate's columns on the subset


class Step:
    """One move from the columns `subset` for each row of `candidates`: adding its columns, or else removing them.

    A move changes a squared distance by the squares of one residual per column, and a determinant by one factor.
    """

    def __init__(
        self,
        roots: np.ndarray,
        subset: np.ndarray,
        candidates: np.ndarray,
        adding: bool,
        factors: _Factors | None = None,
    ) -> None:
        self.roots, self.subset, self.candidates, self.adding = roots, subset, candidates, adding
        self.sign = 1 if adding else -1
        self.is_single = candidates.shape[1] == 1  # each move is of one column
        self.size = len(subset) + self.sign * candidates.shape[1]  # columns after a move
        self.log_det, self._inverse, self._moved, self._slopes = factors or self._factorised()
        own = _triangles(self._moved.mT)
        self._whiteners = 1 / own if self.is_single else np.linalg.inv(own).mT
        self.log_dets = self.log_det[:, None] + log_det_of(own)  # roots × candidates, after the move

    def _factorised(self) -> _Factors:
        if not self.adding:
            triangle = _triangles(self.roots[:, :, self.subset])
            inverse = np.linalg.inv(triangle)
            return _Factors(log_det_of(triangle), inverse, inverse[:, self._places()], np.empty(0))
        others = self.roots.mT[:, self.candidates.ravel()]
        basis, triangle = np.linalg.qr(self.roots[:, :, self.subset])
        inverse, explained = np.linalg.inv(_without_zero_pivots(triangle)), others @ basis
        with np.errstate(over="ignore", invalid="ignore"):  # where the subset itself is singular
            slopes = explained @ inverse.mT
        return _Factors(log_det_of(triangle), inverse, self._by_candidate(others - explained @ basis.mT), slopes)

    def _places(self) -> np.ndarray:
        """Where the columns to remove are in the subset."""
        order = np.argsort(self.subset)
        return order[np.searchsorted(self.subset, self.candidates, sorter=order)]

    def towards(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> Step:
        """The step with these arguments. If a few of this one's moves lead there, nothing is factorised again."""
        step, moves = self, len(self.candidates) - len(candidates)
        if self.is_single and adding == self.adding and 0 <= moves <= len(subset) // COLUMNS_PER_MOVE:
            made = subset[len(self.subset) :] if adding else np.setdiff1d(self.subset, subset, assume_unique=True)
            for column in made.tolist():
                if (place := step.place_of(column)) is not None:
                    step = step._after(place)
            if np.array_equal(step.subset, subset) and np.array_equal(step.candidates, candidates):
                return step
        return Step(self.roots, subset, candidates, adding)

    def only(self, which: np.ndarray) -> Step:
        """The same step with some of its candidates, given as a boolean for each."""
        slopes = self._slopes[:, which.repeat(self.candidates.shape[1])] if self.adding else self._slopes
        factors = _Factors(self.log_det, self._inverse, self._moved[:, which], slopes)
        return Step(self.roots, self.subset, self.candidates[which], self.adding, factors)

    def place_of(self, column: int) -> int | None:
        """Which candidate is this one column."""
        places = np.flatnonzero(self.candidates[:, 0] == column)
        return int(places[0]) if self.is_single and len(places) else None

    @np.errstate(over="ignore", invalid="ignore")
    def _after(self, place: int) -> Step:
        """The next step, once this candidate has moved: one round of modified Gram–Schmidt."""
        column, others = self.candidates[place, 0], np.arange(len(self.candidates)) != place
        candidates, scale = self.candidates[others], self._whiteners[:, place]
        unit, log_det = self._moved[:, place] * scale, self.log_dets[:, place]
        if self.adding:
            size, moved = len(self.subset), self._moved[:, others, 0]
            along = moved @ unit.mT
            moved -= along * unit
            whitening = scale * np.append(-self._slopes[:, place, None], np.ones_like(scale), axis=2)
            slopes = along * whitening
            slopes[..., :size] += self._slopes[:, others]
            inverse = np.zeros((len(moved), size + 1, size + 1))
            inverse[:, :size, :size], inverse[:, :, size] = self._inverse, whitening[:, 0]
            factors = _Factors(log_det, inverse, moved[:, :, None], slopes)
            return Step(self.roots, np.append(self.subset, column), candidates, True, factors)
        stays = self.subset != column
        subset, inverse = self.subset[stays], self._inverse[:, stays]
        along = inverse @ unit.mT
        inverse -= along * unit
        if (along[..., 0] ** 2 > REFINE_INFLATION * column_squares(inverse.mT)).any():  # that lost too many digits
            return Step(self.roots, subset, candidates, False)
        places = self._places()[others]
        factors = _Factors(log_det, inverse, inverse[:, places - (places > stays.argmin())], self._slopes)
        return Step(self.roots, subset, candidates, False, factors)

    def correlations(self, place: int) -> np.ndarray:
        """Roots × candidates: of each one's residual with this one's, for moves of one column."""
        scales = self._whiteners[..., 0, 0]
        return (self._moved[:, :, 0] @ self._moved[:, place].mT)[..., 0] * scales * scales[:, place, None]

    @cached_property
    def _directions(self) -> np.ndarray:
        return self._whitened(self._moved.copy()).reshape(len(self.roots), self.candidates.size, -1)

    def coordinates(self, points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points in columns, about each root's centre: whitened on the subset, and the candidates' residuals.

        Those are roots × coordinates × points, and roots × candidates × their columns × points.
        """
        deviations = points[self.subset] - centers[:, self.subset, None]
        whitened = self._inverse.mT @ deviations
        if not self.adding:
            return whitened, self._by_candidate(self._directions @ whitened)
        columns = self.candidates.ravel()
        residuals = points[columns] - centers[:, columns, None]
        residuals -= self._slopes @ deviations
        return whitened, self._whitened(self._by_candidate(residuals))

    def squares_after(self, before: np.ndarray, residuals: np.ndarray, overwrite: bool = True) -> np.ndarray:
        """The squared distances after each move, given those before."""
        if self.is_single:
            changes = np.square(residuals, out=residuals if overwrite else None)[..., 0, :]
        else:
            changes = column_squares(residuals)
        return np.add(before, changes, out=changes) if self.adding else np.subtract(before, changes, out=changes)

    def invertible(self, df: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Which candidates `Scatter.factor` would accept under every root. `sizes` are the values' magnitudes."""
        if not self.adding:
            return np.ones(len(self.candidates), bool)
        squares = column_squares(self.roots)
        own, kept = squares[:, self.candidates], squares[:, None, self.subset]
        with np.errstate(over="ignore", invalid="ignore"):
            slopes = self._whitened(self._by_candidate(self._slopes.copy()))
            kept_inflation = self.squares_after(column_squares(self._inverse.mT)[:, None], slopes)
            kept_inflation *= kept
            own_inflation = column_squares(self._whiteners) * own
        constant = is_noise(np.sqrt(squares / df[:, None]), sizes)
        unfit = constant[:, self.candidates] | is_dependent(own_inflation)
        unfit_kept = constant[:, self.subset].any() | is_dependent(kept_inflation.max(axis=(0, 2), initial=0))
        return ~(unfit.any(axis=(0, 2)) | unfit_kept)

    def _by_candidate(self, by_column: np.ndarray) -> np.ndarray:
        return by_column.reshape(len(by_column), *self.candidates.shape, by_column.shape[-1])

    def _whitened(self, residuals: np.ndarray) -> np.ndarray:
        if self.is_single:
            return np.multiply(residuals, self._whiteners, out=residuals)
        return self._whiteners @ residuals


def _triangles(stack: np.ndarray) -> np.ndarray:
    """The triangular factor of each matrix. That of one column is its length, which needs no call to LAPACK."""
    if stack.shape[-1] == 1:
        return _without_zero_pivots(np.sqrt(column_squares(stack))[..., None])
    return _without_zero_pivots(np.asarray(np.linalg.qr(stack, mode="r")))


def _without_zero_pivots(factors: np.ndarray) -> np.ndarray:
    pivots = factors.diagonal(0, -2, -1)
    if not pivots.all():
        np.einsum("...ii->...i", factors)[pivots == 0] = TINY
    return factors


def log_det_of(factors: np.ndarray) -> np.ndarray:
    """Of the cross-products that these triangles factorise. Only their diagonals are read."""
    pivots = np.abs(factors.diagonal(0, -2, -1))
    return 2 * np.log(np.where(pivots == 0, TINY, pivots)).sum(axis=-1)
