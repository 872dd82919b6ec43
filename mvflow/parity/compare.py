"""How far mvflow's answers are from R's, and how far they may be."""

from dataclasses import dataclass

import numpy as np

from mvflow.parity.r import Answers

# Two stable algorithms differ by rounding, about 1e-16 times the condition number. This leaves room for
# ordinary tables, and is far below the 1 / n that a wrong divisor causes.
TOLERANCE = 1e-10
# On nearly dependent columns both programs lose digits, so the tolerance follows the condition number there.
TOLERANCE_PER_CONDITION = 100 * float(np.finfo(float).eps)
# rrcov finds the MRCD's ρ with `uniroot`, which stops within this of the root.
ROOT_TOLERANCE = float(np.finfo(float).eps) ** 0.25
# Decisions are right or wrong. Their difference is the number that disagree.
DECISIONS = frozenset({"classes", "loo_classes", "support", "inside", "entered", "firth"})


@dataclass(frozen=True)
class Difference:
    quantity: str
    values_compared: int
    largest_difference: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.largest_difference <= self.tolerance


def compare(ours: Answers, theirs: Answers, spread: np.ndarray) -> list[Difference]:
    """One difference for each of R's answers. `spread` is each variable's, in its own units."""
    tolerance = max(TOLERANCE, TOLERANCE_PER_CONDITION * theirs["condition"].item())
    own_tolerances = dict.fromkeys(DECISIONS, 0.0) | {"shrinkage": ROOT_TOLERANCE}
    return [
        Difference(
            quantity,
            int(np.count_nonzero(~np.isnan(theirs[quantity]))),
            _largest_difference(quantity, ours[quantity], theirs, spread),
            own_tolerances.get(quantity, tolerance),
        )
        for quantity in theirs
        if quantity != "condition"
    ]


def _largest_difference(quantity: str, ours: np.ndarray, theirs: Answers, spread: np.ndarray) -> float:
    if ours.shape != theirs[quantity].shape:
        return np.inf
    firm = ~np.isnan(theirs[quantity])
    if quantity in DECISIONS:
        return float(np.count_nonzero((ours != theirs[quantity])[firm]))
    differences = np.abs(ours - theirs[quantity]) / _size(quantity, theirs, spread)
    return float(np.nan_to_num(differences[firm], nan=np.inf, posinf=np.inf).max(initial=0))


def _size(quantity: str, theirs: Answers, spread: np.ndarray) -> np.ndarray:
    """What a difference is divided by, so that it does not depend on the variables' units."""
    magnitude = np.abs(theirs[quantity])
    match quantity:
        case "center" | "means":
            return np.maximum(magnitude, spread)
        case "covariance":
            return np.sqrt(np.outer(np.diag(magnitude), np.diag(magnitude)))
        case "scale" | "std_error" | "wilks":
            return magnitude
        case "sdev":  # an SVD finds small values only to a share of the largest
            return np.maximum(magnitude, magnitude[0] / 1000)
        case "scores":
            return np.maximum(magnitude.max(axis=1, keepdims=True), np.median(magnitude.max(axis=1)))
        case "scaling" | "x_coef" | "y_coef":  # the largest standardised coefficient of the column
            rows = spread[-len(magnitude) :] if quantity == "y_coef" else spread[: len(magnitude)]
            return np.outer(1 / rows, (rows[:, None] * magnitude).max(axis=0))
        case "estimate":
            return np.maximum(magnitude, theirs["std_error"])
        case _:
            return np.maximum(magnitude, 1)
