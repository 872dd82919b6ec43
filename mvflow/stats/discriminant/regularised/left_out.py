"""The costs of rows that a fit has not seen, for many shrinkages at once.

A group's covariance is (1 − own) T + own S, where S is its own and T is the pooled one moved towards its diagonal.
Once T is whitened, one eigendecomposition of S serves every `own`. Leaving a row out takes one outer product from
both T and S, so its costs follow in closed form (Sherman and Morrison). Only the diagonal is not learned again.

Arrays have a first axis for the diagonals, since on a small table a call costs more than its arithmetic.
"""

from typing import NamedTuple

import numpy as np

from mvflow.stats.discriminant.regularised.spread import Spread

LEAST_REMAINDER = 1e-12


class Trial(NamedTuple):
    """Rows to score a fit on."""

    spread: Spread
    deviations: np.ndarray  # the rows less their groups' means, in the coordinates of `spread`
    codes: np.ndarray  # their groups
    fitted: np.ndarray  # whether `spread` rests on each, so that it must be left out


class _Inverse(NamedTuple):
    """A group's inverse covariance matrix: a multiple of T's, less a term for each of the group's own axes."""

    multiple: np.ndarray  # owns × 1
    weights: np.ndarray  # diagonals × owns × axes
    log_det: np.ndarray  # diagonals × owns × 1

    @classmethod
    def of(cls, sizes: np.ndarray, df: int, shares: np.ndarray, dimensions: int) -> _Inverse:
        rest, own = 1 - shares, shares / max(df, 1)
        variances = rest + own * sizes[:, None]
        log_det = dimensions * np.log(rest) + np.log(variances / rest).sum(axis=2, keepdims=True)
        return cls(1 / rest, own / rest / variances, log_det)

    def product(self, under_target: np.ndarray, on_axes: np.ndarray) -> np.ndarray:
        """Diagonals × owns × pairs: the inner products of pairs of vectors, from those under T and on each axis."""
        return self.multiple * under_target[:, None] - self.weights @ on_axes


def unseen_costs(trial: Trial, diagonals: np.ndarray, owns: np.ndarray) -> np.ndarray:
    """Groups × `diagonals` × `owns` × rows: D² + log determinant, up to a constant for each row and shrinkage."""
    spread, codes, fitted, deviations = trial.spread, trial.codes, trial.fitted, trial.deviations.T
    df, dimensions = max(spread.df - 1 if fitted.any() else spread.df, 1), len(deviations)
    precisions = 1 / np.array([spread.target(diagonal, df) for diagonal in diagonals])
    whitening = np.sqrt(precisions[:, None])
    centers = (spread.means - spread.origin) @ spread.axes
    lengths, along = precisions @ deviations**2, (precisions[:, None] * centers) @ deviations
    along_own = along[:, codes, np.arange(len(codes))]
    # Leaving a row out multiplies its deviation by `stretch`, and takes stretch × its outer product from the sums.
    stretch = np.where(fitted, spread.counts[codes] / np.maximum(spread.counts[codes] - 1, 1), 0)
    pooled_share = (1 - diagonals[:, None, None]) / df

    costs = np.empty((len(centers), len(diagonals), len(owns), len(codes)))
    for j, (count, root) in enumerate(zip(spread.counts, spread.roots, strict=True)):
        whitened = (root if owns.any() else root[:0]) * whitening  # without a share, a group needs no axes
        sizes, mixtures = np.linalg.eigh(whitened @ whitened.mT)
        sizes, axes = np.maximum(sizes, 0), mixtures.mT @ whitened * whitening
        gaps = (centers - centers[j]).T
        scores, gap_scores = axes @ deviations, axes @ gaps
        products = gap_scores.take(codes, axis=2)
        products *= scores
        squares = np.square(scores, out=scores)

        shares = owns[:, None] if count > 1 else np.zeros((len(owns), 1))
        inverse = _Inverse.of(sizes, count - 1, shares, dimensions)
        near, toward = inverse.product(lengths, squares), inverse.product(along_own - along[:, j], products)
        apart = inverse.product(precisions @ gaps**2, gap_scores**2) + inverse.log_det
        taken = (1 - shares) * pooled_share * stretch
        left = np.maximum(1 - taken * near, LEAST_REMAINDER)
        costs[j] = near + 2 * toward + apart.take(codes, axis=2) + taken * (near + toward) ** 2 / left + np.log(left)

        if len(members := np.flatnonzero(fitted & (codes == j))):
            shares = owns[:, None] if count > 2 else np.zeros((len(owns), 1))
            inverse = _Inverse.of(sizes, count - 2, shares, dimensions)
            taken = ((1 - shares) * pooled_share + shares / max(count - 2, 1)) * stretch[members]
            near = inverse.product(lengths[:, members], squares.take(members, axis=2))
            left = np.maximum(1 - taken * near, LEAST_REMAINDER)
            costs[j][..., members] = stretch[members] ** 2 * near / left + np.log(left) + inverse.log_det
    return costs
