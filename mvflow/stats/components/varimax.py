"""Kaiser's varimax rotation."""

from collections.abc import Iterator

import numpy as np

from mvflow.citations import Citation
from mvflow.stats.core.blocks import column_squares

SETTLED = 1e-10  # radians
MAX_SWEEPS = 1000
MANY = 20  # components, from which a sweep over all their pairs is slow
JOINT_TURNS, JOINT_GAIN = 1000, 1e-7
FINISHING_SWEEPS = 5

KAISER_1958 = Citation(
    "Kaiser, 1958",
    "Kaiser, H. F. (1958). The varimax criterion for analytic rotation in factor analysis. Psychometrika, 23, 187–200.",
)


def varimax(loadings: np.ndarray) -> np.ndarray:
    """The rotated loadings, in order of their variance. Every variable that loads at all counts equally."""
    lengths = np.linalg.norm(loadings, axis=1)
    loads = lengths > 1e-12 * lengths.max()
    columns = np.ascontiguousarray(loadings[loads].T / lengths[loads])
    pairings = list(_pairings(len(columns)))
    sweeps = MAX_SWEEPS
    if len(columns) >= MANY:
        columns, sweeps = _turned_together(columns), FINISHING_SWEEPS
    for _ in range(sweeps):
        if max((_turn(columns, first, second) for first, second in pairings), default=0) < SETTLED:
            break
    rotated = np.zeros_like(loadings)
    rotated[loads] = (columns * lengths[loads]).T
    return rotated[:, np.argsort(-column_squares(rotated), kind="stable")]


def _turned_together(columns: np.ndarray) -> np.ndarray:
    """Turn all columns at once, to the rotation nearest the criterion's gradient, until that gains next to nothing."""
    turned, reached = columns, 0.0
    for _ in range(JOINT_TURNS):
        squares = turned * turned
        gradient = (turned * (squares - squares.mean(axis=1, keepdims=True))) @ columns.T
        left, values, right = np.linalg.svd(gradient)
        turned = left @ right @ columns
        if values.sum() <= reached * (1 + JOINT_GAIN):
            break
        reached = values.sum()
    return turned


def _pairings(k: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every pair of columns once, in sets that share no column and so can be turned together."""
    first, second = np.triu_indices(k, 1)
    turns = (first + second) % k
    for turn in np.unique(turns):
        yield first[turns == turn], second[turns == turn]


def _turn(columns: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Turn each pair in place by its best angle, and give the largest angle.

    With a pair as complex numbers z, a turn by φ changes the criterion as the real part of var(z²) exp(−4iφ).
    """
    pairs = columns[first] + 1j * columns[second]
    squares = pairs * pairs
    variance = np.mean(squares * squares, axis=1) - np.mean(squares, axis=1) ** 2
    angles = np.where(np.abs(variance) > 1e-14, np.angle(variance) / 4, 0)
    pairs *= np.exp(-1j * angles)[:, None]
    columns[first], columns[second] = pairs.real, pairs.imag
    return float(np.abs(angles).max())
