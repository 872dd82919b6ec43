"""Logistic regression by maximum likelihood, and the test for separation.

`signed` has a column for each row of the data: 1 and its variables, negated for group 0. So `coef @ signed`, the
margin, is positive where a row is classified rightly.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
lazy from scipy.optimize import linprog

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


class Point(NamedTuple):
    coef: np.ndarray
    height: float  # the log likelihood
    score: np.ndarray
    information: np.ndarray
    worst_margin: float


class _HasHeight(Protocol):
    @property
    def height(self) -> float: ...


def is_separated(signed: np.ndarray) -> bool:
    """Whether some direction gives no row a negative margin and some row a positive one."""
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


@one_blas_thread()
def maximum_likelihood(signed: np.ndarray) -> Optimum | None:
    """None if the groups are separated, since the estimate then does not exist."""
    point = evaluate(signed, np.zeros(len(signed)))
    overlap = done = False
    for steps in range(MAX_STEPS):
        if point.worst_margin > 0:
            return None  # these coefficients separate the groups completely
        try:
            whitener = factor(point.information).whitener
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
        point = climb(partial(evaluate, signed), point.coef, step, point.height)
    raise no_convergence()


def climb[Reached: _HasHeight](
    reach: Callable[[np.ndarray], Reached], start: np.ndarray, step: np.ndarray, height: float
) -> Reached:
    """Take the step, halved until it does not go below this height."""
    for halvings in range(60):
        reached = reach(start + step / 2**halvings)
        if reached.height >= height - 1e-9 * (1 + abs(height)):
            return reached
    raise no_convergence()


def evaluate(signed: np.ndarray, coef: np.ndarray) -> Point:
    def block_sums(block: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
        margin = block @ coef
        miss, weight = miss_and_weight(margin)
        weighted = block.T * np.sqrt(weight)
        log_likelihood = np.sum(np.minimum(margin, 0) - np.log1p(np.exp(-np.abs(margin))))
        return log_likelihood, miss @ block, weighted @ weighted.T, margin.min()

    sums = map_blocks(block_sums, signed.T, least=4 * len(signed))
    likelihoods, scores, informations, worst = zip(*sums, strict=True)
    return Point(coef, sum(likelihoods), sum(scores), sum(informations), min(worst))  # type: ignore[arg-type]


def miss_and_weight(margin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability of the wrong group, and its variance. Both keep their digits when they are tiny."""
    odds = np.exp(np.clip(margin, -300, 300))
    miss = 1 / (1 + odds)
    return miss, miss * miss * odds


def factor(information: np.ndarray) -> Scatter:
    return Scatter.factor(np.zeros(len(information)), information)


def no_convergence() -> UnavailableError:
    return UnavailableError(
        "The logistic fit does not converge, as happens when a few extreme rows decide it. "
        "Transform the skewed variables (setting `transforms`), or use fewer (setting `variables`)."
    )
