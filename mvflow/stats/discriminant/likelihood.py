"""Logistic regression by maximum likelihood, the test for separation, and Firth's fit.

`signed` has a column for each row of the data: 1 and its variables, negated for group 0. So `coef @ signed`, the
margin, is positive where a row is classified rightly.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import column_squares, map_blocks, one_blas_thread
from mvflow.stats.core.scatter import Scatter, Singular

CONVERGED = 1e-11  # a Newton step's squared length, in standard errors; the step itself squares the error again
PATIENCE = 25  # Newton steps before a linear programme decides on separation
MAX_STEPS = 200


class Optimum(NamedTuple):
    coef: np.ndarray
    whitener: np.ndarray  # whitener.T @ whitener is the coefficients' covariance
    firth: bool


class _Point(NamedTuple):
    coef: np.ndarray
    log_likelihood: float
    score: np.ndarray
    information: np.ndarray
    worst_margin: float


@one_blas_thread()
def fit_logistic(signed: np.ndarray) -> Optimum:
    """Maximum likelihood where its estimate exists; under separation, Firth's penalised likelihood."""
    return _maximum_likelihood(signed) or _firth(signed)


def is_separated(signed: np.ndarray) -> bool:
    """Whether some direction gives no row a negative margin and some row a positive one."""
    from scipy.optimize import linprog

    unit = signed / np.sqrt(column_squares(signed))
    active = np.arange(0, unit.shape[1], unit.shape[1] // 1000 + 1)
    while True:  # few rows bind, so start with some and add those that the solution violates
        solved = linprog(-unit.sum(axis=1), A_ub=-unit[:, active].T, b_ub=np.zeros(len(active)), bounds=(-1, 1))
        if not solved.success:
            raise UnavailableError(f"The test for separation failed: {solved.message} Use the lda rule.")
        margins = solved.x @ unit
        violated = np.setdiff1d(np.flatnonzero(margins < -1e-9), active)
        if not len(violated):
            return bool(margins.max() > 1e-6)
        active = np.append(active, violated[np.argsort(margins[violated])[:1000]])


def _maximum_likelihood(signed: np.ndarray) -> Optimum | None:
    point = _evaluate(signed, np.zeros(len(signed)))
    overlap = done = False
    for steps in range(MAX_STEPS):
        if point.worst_margin > 0:
            return None  # these coefficients separate the groups completely
        try:
            whitener = _factor(point.information).whitener
        except Singular:
            if overlap or not is_separated(signed):
                break
            return None
        if done:
            return Optimum(point.coef, whitener, firth=False)
        step = whitener.T @ (whitener @ point.score)
        length = step @ point.score
        # A Newton step that moves no margin by 1 yields positive weights under which the signed rows sum to
        # zero. No direction can then separate them (Stiemke's theorem).
        overlap = overlap or (length < 1 and np.abs(step @ signed).max() < 0.5)
        if not overlap and steps == PATIENCE:
            if is_separated(signed):
                return None
            overlap = True
        done = overlap and length < CONVERGED
        point = _climb(signed, point, step, lambda reached: reached.log_likelihood)
    raise _no_convergence()


def _firth(signed: np.ndarray) -> Optimum:
    def penalised(point: _Point) -> float:
        try:
            return point.log_likelihood + _factor(point.information).log_det / 2
        except Singular:
            return -np.inf

    point, done = _evaluate(signed, np.zeros(len(signed))), False
    for _ in range(MAX_STEPS):
        if penalised(point) == -np.inf:
            break
        information = _factor(point.information)
        miss, weight = _miss_and_weight(point.coef @ signed)
        leverage = weight * information.squared_distances(signed.T)
        if done:  # as in logistf, the standard errors count each row 1 + leverage times
            augmented = point.information + (signed * (weight * leverage)) @ signed.T
            return Optimum(point.coef, _factor(augmented).whitener, firth=True)
        score = point.score + signed @ (leverage * (miss - 0.5))
        # The penalty bends little while much weight is left, and then only through rows with leverage.
        rows = np.flatnonzero(leverage > (1e-9 if weight.sum() < 20 * len(signed) else 1e-2))
        bend = _penalty_curvature(information.whitener @ signed.take(rows, axis=1), miss[rows], weight[rows])
        # The penalised likelihood need not be concave: step uphill along every direction of curvature.
        curvatures, axes = np.linalg.eigh(np.eye(len(signed)) - bend)
        axes = information.whitener.T @ axes
        step = axes @ (score @ axes / np.maximum(np.abs(curvatures), 0.01))
        done = step @ score < CONVERGED
        point = _climb(signed, point, step, penalised)
    raise _no_convergence()


def _penalty_curvature(z: np.ndarray, miss: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The second derivatives of ½ log det(information), where the information of `z` is the identity."""
    p, n = z.shape
    slope = weight * (2 * miss - 1)  # of each row's weight

    def third_moments(block: np.ndarray) -> np.ndarray:
        sums = np.empty((p, p, p))
        for r in range(p):
            later = block.T[r:p]
            sums[r, r:, r:] = sums[r:, r, r:] = sums[r:, r:, r] = later * (later[0] * block[:, p]) @ later.T
        return sums

    if n <= 2 * p * p:  # the same sum, by pairs of rows or by triples of variables, whichever are fewer
        pairs = (z * slope) @ (z.T @ z) ** 2 @ (z * slope).T
    else:
        moments = np.sum(map_blocks(third_moments, np.vstack([z, slope]).T, least=p * p), axis=0).reshape(p, -1)
        pairs = moments @ moments.T
    return ((z * (column_squares(z) * weight * (1 - 6 * weight))) @ z.T - pairs) / 2


def _climb(signed: np.ndarray, start: _Point, step: np.ndarray, height: Callable[[_Point], float]) -> _Point:
    """Take the step, halved until it does not go down."""
    floor = height(start) - 1e-9 * (1 + abs(start.log_likelihood))
    for halvings in range(60):
        reached = _evaluate(signed, start.coef + step / 2**halvings)
        if height(reached) >= floor:
            return reached
    raise _no_convergence()


def _evaluate(signed: np.ndarray, coef: np.ndarray) -> _Point:
    def block_sums(block: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
        margin = block @ coef
        miss, weight = _miss_and_weight(margin)
        weighted = block.T * np.sqrt(weight)
        log_likelihood = np.sum(np.minimum(margin, 0) - np.log1p(np.exp(-np.abs(margin))))
        return log_likelihood, miss @ block, weighted @ weighted.T, margin.min()

    likelihoods, scores, informations, worst = zip(*map_blocks(block_sums, signed.T), strict=True)
    return _Point(coef, sum(likelihoods), sum(scores), sum(informations), min(worst))  # type: ignore[arg-type]


def _miss_and_weight(margin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability of the wrong group, and its variance. Both keep their digits when they are tiny."""
    odds = np.exp(np.clip(margin, -300, 300))
    miss = 1 / (1 + odds)
    return miss, miss * miss * odds


def _factor(information: np.ndarray) -> Scatter:
    return Scatter.factor(np.zeros(len(information)), information)


def _no_convergence() -> UnavailableError:
    return UnavailableError(
        "The logistic fit does not converge, as happens when a few extreme rows decide it. "
        "Transform the skewed variables (setting `transforms`), or use fewer (setting `variables`)."
    )
