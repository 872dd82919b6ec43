"""Firth's fit: the maximum of the log likelihood plus half the log determinant of the information.

`signed` is as in `likelihood`.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from mvflow.citations import Citation
from mvflow.stats.core.blocks import column_squares, map_blocks, one_blas_thread, spans
from mvflow.stats.core.limits import check_limit
from mvflow.stats.core.scatter import LARGE_MATRIX, Scatter, Singular
from mvflow.stats.discriminant.likelihood import (
    CONVERGED,
    MAX_STEPS,
    Optimum,
    Point,
    climb,
    evaluate,
    factor,
    miss_and_weight,
    no_convergence,
)

MAX_WORK = 10**10  # of one step's curvature: rows² × terms, or rows × terms³ / 4 if that is less
LEAST_CURVATURE = 0.01  # as a share of the information; it bounds a step along a flat direction
SAFE_IN_SINGLE = 1e6  # smaller values cannot overflow the curvature in single precision

FIRTH_1993 = Citation(
    "Firth, 1993", "Firth, D. (1993). Bias reduction of maximum likelihood estimates. Biometrika, 80, 27–38."
)


class Penalised(NamedTuple):
    point: Point
    information: Scatter | None  # None where it is singular
    height: float


class Slope(NamedTuple):
    """The penalised likelihood near a point, in coordinates in which the information is the identity."""

    whitener: np.ndarray
    score: np.ndarray
    curvature: np.ndarray  # the second derivatives, negated


@one_blas_thread()
def firth(signed: np.ndarray) -> Optimum:
    top = maximise(signed, penalised(signed, np.zeros(len(signed))))
    # As in logistf, the standard errors count each row 1 + leverage times.
    weight = miss_and_weight(top.point.coef @ signed)[1]
    leverage = weight * _information(top).squared_distances(signed.T)
    augmented = top.point.information + (signed * (weight * leverage)) @ signed.T
    return Optimum(top.point.coef, factor(augmented).whitener, firth=True)


def penalised(signed: np.ndarray, coef: np.ndarray) -> Penalised:
    point = evaluate(signed, coef)
    try:
        information = factor(point.information)
    except Singular:
        return Penalised(point, None, -np.inf)
    return Penalised(point, information, point.height + information.log_det / 2)


def maximise(
    signed: np.ndarray, at: Penalised, held: np.ndarray | None = None, tolerance: float = CONVERGED
) -> Penalised:
    """The maximum that Newton's steps reach from a point. They leave `held @ coef` as it is."""
    for _ in range(MAX_STEPS):
        whitener, score, curvature = slope(signed, at)
        if held is not None:
            normal = whitener @ held / np.linalg.norm(whitener @ held)
            free = np.eye(len(normal)) - np.outer(normal, normal)
            score, curvature = free @ score, free @ curvature @ free + np.outer(normal, normal)
        # Near the top, a fixed bound would creep along a flat direction. This one still keeps a step short.
        step = uphill(curvature, score, least=min(LEAST_CURVATURE, float(np.linalg.norm(score)) + CONVERGED))
        at = climb(partial(penalised, signed), at.point.coef, step @ whitener, at.height)
        if step @ score < tolerance:
            return at
    raise no_convergence()


def uphill(curvature: np.ndarray, score: np.ndarray, least: float = LEAST_CURVATURE) -> np.ndarray:
    """Newton's step. The penalised likelihood need not be concave, so it goes up along each direction of curvature."""
    try:
        np.linalg.cholesky(curvature - least * np.eye(len(score)))
    except np.linalg.LinAlgError:
        curvatures, axes = np.linalg.eigh(curvature)
        return axes @ (score @ axes / np.maximum(np.abs(curvatures), least))
    return np.linalg.solve(curvature, score)


def slope(signed: np.ndarray, at: Penalised) -> Slope:
    information = _information(at)
    miss, weight = miss_and_weight(at.point.coef @ signed)
    z = information.whitener @ signed
    leverage = weight * column_squares(z)
    score = at.point.score + signed @ (leverage * (miss - 0.5))
    # The penalty bends little while much weight is left, and then only through rows with leverage.
    rows = np.flatnonzero(leverage > (1e-9 if weight.sum() < 20 * len(signed) else 1e-2))
    bend = _penalty_curvature(z.take(rows, axis=1), miss[rows], weight[rows])
    return Slope(information.whitener, information.whitener @ score, np.eye(len(signed)) - bend)


def _information(at: Penalised) -> Scatter:
    if at.information is None:
        raise no_convergence()
    return at.information


def _penalty_curvature(z: np.ndarray, miss: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The second derivatives of ½ log det(information), where the information of `z` is the identity."""
    p, n = z.shape
    most = max(math.isqrt(MAX_WORK // p), 4 * MAX_WORK // p**3)
    check_limit(n, most, f"separated rows in Firth's fit of {p - 1} variables", "Use the lda rule, or fewer variables.")
    change = weight * (2 * miss - 1)  # of each row's weight
    pairs = _by_pairs_of_rows(z, change) if 4 * n <= p * p + 1000 else _by_triples_of_variables(z, change)
    return ((z * (column_squares(z) * weight * (1 - 6 * weight))) @ z.T - pairs) / 2


def _precision(z: np.ndarray) -> type[np.floating]:
    """Single precision halves a large fit's time. The curvature only steers the steps; the score decides their end."""
    return np.float32 if len(z) > LARGE_MATRIX and np.abs(z).max(initial=0) < SAFE_IN_SINGLE else np.float64


def _by_pairs_of_rows(z: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The sum of change_i change_j (z_i · z_j)² z_i z_jᵀ over all rows i and j."""
    z = (z * np.cbrt(change)).astype(_precision(z))  # each row enters three times
    half = np.zeros((len(z), len(z)))
    for span in spans(z.shape[1], max(z.shape[1], 1), least=128):
        squares = np.square(z[:, span].T @ z[:, span.start :])
        squares[:, : len(squares)] /= 2  # the pairs within the span come in both orders
        half += z[:, span] @ (squares @ z[:, span.start :].T)
    return half + half.T


def _by_triples_of_variables(z: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The same sum, from the third moments."""
    p = len(z)

    def third_moments(block: np.ndarray) -> np.ndarray:
        sums = np.empty((p, p, p))
        for r in range(p):
            later = block.T[r:p]
            sums[r, r:, r:] = sums[r:, r, r:] = sums[r:, r:, r] = later * (later[0] * block[:, p]) @ later.T
        return sums

    moments = np.sum(map_blocks(third_moments, np.vstack([z, change]).T, least=p * p), axis=0).reshape(p, -1)
    return moments @ moments.T
