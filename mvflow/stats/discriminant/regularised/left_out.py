"""The costs of rows that a fit has not seen, for many shrinkages at once.

A group's covariance is (1 − own) T + own S, where S is its own and T is the pooled one moved towards its diagonal.
Once T is whitened, one eigendecomposition of S serves every `own`. Leaving a row out takes one outer product from
both T and S, so its costs follow in closed form (Sherman and Morrison). Only the diagonal is not learned again.
"""

from typing import NamedTuple

import numpy as np

from mvflow.stats.core.shape import principal_axes
from mvflow.stats.discriminant.regularised.spread import Spread

LEAST_REMAINDER = 1e-12


class Trial(NamedTuple):
    """Rows to score a fit on."""

    spread: Spread
    deviations: np.ndarray  # the rows less their groups' means, in the coordinates of `spread`
    codes: np.ndarray  # their groups
    fitted: bool  # whether `spread` rests on them, so that each must be left out in turn


def unseen_costs(trial: Trial, diagonal: float, owns: np.ndarray) -> np.ndarray:
    """Groups × rows × `owns`: D² + log determinant, up to a constant for each row and shrinkage."""
    spread, deviations, codes, fitted = trial
    df = max(spread.df - 1 if fitted else spread.df, 1)
    whitener = spread.target(diagonal, df) ** -0.5
    deviations = deviations * whitener
    centers = (spread.means - spread.origin) @ spread.axes * whitener
    lengths, along = np.einsum("ij,ij->i", deviations, deviations), deviations @ centers.T
    along_own = along[np.arange(len(codes)), codes]
    # Leaving a row out multiplies its deviation by `stretch`, and takes stretch × its outer product from the sums.
    stretch = spread.counts[codes] / (spread.counts[codes] - 1) if fitted else np.ones(len(codes))
    removed = stretch[:, None] if fitted else np.zeros((len(codes), 1))

    costs = np.empty((len(centers), len(codes), len(owns)))
    for j, count in enumerate(spread.counts):
        root = spread.roots[j] * whitener
        directions, sizes = principal_axes(root)
        gaps = centers - centers[j]
        scores, gap_scores = deviations @ directions, gaps @ directions
        squares = _with_rest(scores**2, lengths)
        products = _with_rest(scores * gap_scores[codes], along_own - along[:, j])
        gap_squares = _with_rest(gap_scores**2, np.einsum("ij,ij->i", gaps, gaps))

        shares = owns if count > 1 else np.zeros(len(owns))
        precisions, log_det = _precisions(sizes, count - 1, shares, len(whitener))
        taken = removed * ((1 - shares) * (1 - diagonal) / df)
        near, toward = squares @ precisions, products @ precisions
        left = np.maximum(1 - taken * near, LEAST_REMAINDER)
        distances = near + 2 * toward + (gap_squares @ precisions)[codes] + taken * (near + toward) ** 2 / left
        costs[j] = distances + np.log(left) + log_det

        if fitted:
            members = codes == j
            shares = owns if count > 2 else np.zeros(len(owns))
            precisions, log_det = _precisions(sizes, count - 2, shares, len(whitener))
            taken = removed[members] * ((1 - shares) * (1 - diagonal) / df + shares / max(count - 2, 1))
            near = squares[members] @ precisions
            left = np.maximum(1 - taken * near, LEAST_REMAINDER)
            costs[j, members] = stretch[members, None] ** 2 * near / left + np.log(left) + log_det
    return costs


def _with_rest(parts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """One more column, for all the directions in which the group has no spread of its own."""
    return np.column_stack([parts, totals - parts.sum(axis=1)])


def _precisions(sizes: np.ndarray, df: int, shares: np.ndarray, axes: int) -> tuple[np.ndarray, np.ndarray]:
    """For each share: 1 ÷ the variance in each of the group's directions and in the rest, and the log determinant."""
    variances = 1 - shares + np.append(sizes, 0)[:, None] * (shares / max(df, 1))
    logs = np.log(variances)
    return 1 / variances, logs[:-1].sum(axis=0) + (axes - len(sizes)) * logs[-1]
