"""The leave-one-out distances and the rank that set the cutoff of a jackknife region, and of a monitor's."""

import math
from fractions import Fraction

import numpy as np

from mvflow.stats.core.scatter import TIE


def jackknife_rank(n: int, alpha: float) -> int:
    """A new row is among the nearest this many of n left-out rows with probability 1 − α or more."""
    return math.ceil((n + 1) * (1 - _as_written(alpha)))


def fewest_jackknife_rows(alpha: float) -> int:
    """The least n whose rank is at most n."""
    return math.ceil(1 / _as_written(alpha)) - 1


def left_out_squared(squared: np.ndarray, n: int) -> np.ndarray:
    """What these D² under the mean and covariance of n rows would be, had each row been left out."""
    bounded = n * squared * TIE < (n - 1) ** 2  # or else the row is the only source of spread in some direction
    divisor = (n - 1) * ((n - 1) ** 2 - n * squared)
    return np.divide(n**2 * (n - 2) * squared, divisor, out=np.full(len(squared), np.inf), where=bounded)


def _as_written(alpha: float) -> Fraction:
    """0.1 as exactly a tenth, since a float's rounding could raise a rank by one."""
    return Fraction(str(alpha))
