"""Intervals and p-values for Firth's fit, from the profile of its penalised likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mvflow.citations import Citation
from mvflow.errors import UnavailableError
from mvflow.progress import tracked
from mvflow.stats.core.blocks import one_blas_thread
from mvflow.stats.core.distributions import Z_95, two_sided_normal_tail
from mvflow.stats.discriminant.firth import Penalised, maximise, penalised, slope, uphill
from mvflow.stats.discriminant.likelihood import MAX_STEPS, factor, no_convergence

MAX_WORK = 50_000_000  # rows × terms³: every term takes several fits
CLOSE_ENOUGH = 1e-6  # in standard errors

HEINZE_2002 = Citation(
    "Heinze and Schemper, 2002",
    "Heinze, G. and Schemper, M. (2002). A solution to the problem of separation in logistic regression. Statistics "
    "in Medicine, 21, 2409–2419.",
)


@dataclass(eq=False)
class Profile:
    """As a saved model stores it."""

    limits: np.ndarray | None  # each term's low, high and p-value; None if the profile is out of reach


class DeferredProfile(Profile):
    """Worked out when it is first read or saved, so that a fit inside a fold never pays for it."""

    def __init__(self, signed: np.ndarray, coef: np.ndarray, terms: np.ndarray) -> None:
        self._fit = (signed, coef, terms) if signed.shape[1] * max(len(terms), 10) ** 3 <= MAX_WORK else None

    @cached_property
    def limits(self) -> np.ndarray | None:  # type: ignore[override]
        try:
            return None if self._fit is None else _profile(*self._fit)
        except UnavailableError:
            return None


class _Station(NamedTuple):
    """The best point at which a term has some value."""

    at: Penalised
    value: float
    root: float  # the square root of twice its drop from the top
    drift: np.ndarray  # of the best coefficients, for each unit of the value
    rise: float  # of the height, for each unit of the value


@one_blas_thread()
def _profile(signed: np.ndarray, coef: np.ndarray, terms: np.ndarray) -> np.ndarray:
    top = penalised(signed, coef)
    return np.array([_Path(signed, top, term).limits() for term in tracked(terms, "profile likelihood")])


@dataclass(frozen=True, eq=False)
class _Path:
    """The ridge of the penalised likelihood along one term, `term @ coef`."""

    signed: np.ndarray
    top: Penalised
    term: np.ndarray

    @cached_property
    def _start(self) -> _Station:
        return self._station(self.top)

    @cached_property
    def _std_error(self) -> float:
        return float(np.linalg.norm(factor(self.top.point.information).whitener @ self.term))

    def limits(self) -> tuple[float, float, float]:
        low, high = self._limit(-1), self._limit(1)
        return low.value, high.value, self._p_value([low, high])

    def _p_value(self, ends: list[_Station]) -> float:
        """From the better of two fits with the term at 0: one along the ridge, and one from all coefficients at 0."""
        null = min((self._start, *ends), key=lambda station: abs(station.value))
        while abs(null.value) > CLOSE_ENOUGH * self._std_error:
            null = self._toward(null, 0)
        afresh = self._settled(penalised(self.signed, np.zeros(len(self.term))))
        return float(two_sided_normal_tail(np.array(min(null.root, afresh.root))))

    def _limit(self, side: int) -> _Station:
        """Where the root reaches 1.96. It is nearly linear in the value, so Newton's steps soon get there."""
        inside, outside = self._start, None
        reach = side * Z_95 * self._std_error  # how far to look while nothing outside is known
        latest = self._toward(inside, inside.value + reach)
        for _ in range(MAX_STEPS):
            inside, outside = (latest, outside) if latest.root < Z_95 else (inside, latest)
            reach *= 2
            bound = inside.value + reach if outside is None else outside.value
            if min(abs(latest.root - Z_95), abs(bound - inside.value) / self._std_error) < CLOSE_ENOUGH:
                return latest
            target = latest.value + (latest.root - Z_95) * latest.root / (latest.rise or np.inf)
            if not min(inside.value, bound) < target < max(inside.value, bound):
                target = (inside.value + bound) / 2
            latest = self._toward(latest if abs(latest.root - Z_95) < 0.1 else inside, target)
        raise no_convergence()

    def _toward(self, origin: _Station, target: float) -> _Station:
        """The station at the target, or on the way to it if so long a stride would fall off the ridge."""
        for halvings in range(60):
            stride = (target - origin.value) / 2**halvings
            guess = penalised(self.signed, origin.at.point.coef + stride * origin.drift)
            if guess.height > origin.at.height - 4 - origin.root**2 / 2:
                return self._settled(guess)
        raise no_convergence()

    def _settled(self, guess: Penalised) -> _Station:
        return self._station(maximise(self.signed, guess, self.term, tolerance=1e-5))

    def _station(self, at: Penalised) -> _Station:
        whitener, score, curvature = slope(self.signed, at)
        normal = whitener @ self.term
        unit = normal / (normal @ normal)
        free = np.eye(len(normal)) - np.outer(normal, unit)
        drift = unit - uphill(free @ curvature @ free + np.outer(normal, unit), free @ curvature @ unit)
        root = np.sqrt(2 * max(self.top.height - at.height, 0))
        return _Station(at, float(self.term @ at.point.coef), float(root), drift @ whitener, float(score @ drift))
