"""Turns R's axes to face mvflow's, as far as the mathematics leaves them free and no further.

One axis is free in its sign. Axes with equal values are free to rotate within their subspace.
"""

import numpy as np

from mvflow.parity.r import Answers

EQUAL = 1e-8  # values closer than this share of the largest cannot be told apart


def orient_axes(ours: Answers, theirs: Answers, values: str, axes: str) -> tuple[Answers, Answers]:
    """Principal components or discriminant axes, with their scores. Axes of zero variance are arbitrary."""
    count = _nonzero(theirs[values])
    condition = _condition(theirs, theirs[values], theirs[values][0])
    ours, theirs = (
        side | {name: side[name][..., :count] for name in (values, axes, "scores")} for side in (ours, theirs)
    )
    turn = _turn(ours[axes], theirs[axes], theirs[values])
    turned = {name: theirs[name] @ turn for name in (axes, "scores")}
    return ours, theirs | turned | {"condition": condition}


def orient_pairs(ours: Answers, theirs: Answers) -> tuple[Answers, Answers]:
    """Canonical coefficients. The halves of a pair turn together; uncorrelated columns have no partner."""
    correlations = theirs["correlations"]
    x_turn, y_turn = (
        _turn(ours[name], theirs[name], np.pad(correlations, (0, len(theirs[name]) - len(correlations))))
        for name in ("x_coef", "y_coef")
    )
    paired = _nonzero(correlations)
    y_turn[:paired, :paired] = x_turn[:paired, :paired]
    turned = {"x_coef": theirs["x_coef"] @ x_turn, "y_coef": theirs["y_coef"] @ y_turn}
    # A correlation is known to a share of 1, however small the largest is.
    return ours, theirs | turned | {"condition": _condition(theirs, correlations, 1)}


def _breaks(values: np.ndarray) -> np.ndarray:
    """Where each new run of equal values starts, in a falling sequence."""
    return np.flatnonzero(-np.diff(values) > EQUAL * values[0]) + 1


def _nonzero(values: np.ndarray) -> int:
    return int(_breaks(np.append(values, 0)).max(initial=0))


def _turn(ours: np.ndarray, theirs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The orthogonal matrix that brings `theirs` nearest to `ours`, mixing only columns of equal value."""
    turn = np.eye(len(values))
    if ours.shape != theirs.shape:  # the comparison reports this
        return turn
    # Rows are scaled alike, so that no variable's units drown out the others.
    weights = 1 / np.maximum(np.linalg.norm(theirs, axis=1, keepdims=True), EQUAL)
    overlap = (weights * theirs).T @ np.nan_to_num(weights * ours)
    for tied in np.split(np.arange(len(values)), _breaks(values)):
        left, _, right = np.linalg.svd(overlap[np.ix_(tied, tied)])
        turn[np.ix_(tied, tied)] = left @ right
    return turn


def _condition(theirs: Answers, values: np.ndarray, size: float) -> np.ndarray:
    """An axis magnifies rounding errors by the inverse of the gap between its value and the next."""
    gaps = -np.diff(values, append=0)
    narrowest = gaps[gaps > EQUAL * values[0]].min(initial=np.inf)
    return np.maximum(theirs["condition"], size / narrowest)
