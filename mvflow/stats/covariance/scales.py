"""Robust locations and scales of many vectors at once, and the pairwise covariances that they give.

Each vector is a row, as the variables are in the transpose of a table.
"""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from mvflow.stats.core.blocks import in_threads, spans
from mvflow.stats.core.diagnosis import FEWER
from mvflow.stats.core.limits import check_limit
from mvflow.stats.core.scatter import is_noise

type Scale = Callable[[np.ndarray], np.ndarray]

# Maronna and Zamar's τ: the cut-offs for its location and its scale, in median absolute deviations.
TAU_LOCATION_CUTOFF = 4.5
TAU_SCALE_CUTOFF = 3.0
TAU_AT_NORMAL = 0.9616212311384  # √E min(Z², (3 Φ⁻¹(3/4))²)

# Where ties make a scale zero, the first of these quantiles of the absolute deviations that is not stands in.
TIED_LEVELS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.9875)


MAX_PAIRWISE_CELLS = 5_000_000_000  # a few minutes' work


def in_blocks(statistic: Scale, vectors: np.ndarray) -> np.ndarray:
    """A statistic of each vector, from a cache-sized block of them at a time."""
    blocks = spans(len(vectors), vectors.shape[1], least=1)
    return np.concatenate(in_threads(lambda span: statistic(vectors[span]), blocks, vectors.size), axis=-1)


def medians(vectors: np.ndarray) -> np.ndarray:
    half = vectors.shape[1] // 2
    split = np.partition(vectors, half, axis=1)
    return split[:, half] if vectors.shape[1] % 2 else (split[:, :half].max(axis=1) + split[:, half]) / 2


def tau_location_and_scale(vectors: np.ndarray) -> np.ndarray:
    """The τ locations in the first row and the τ scales in the second."""
    median = medians(vectors)
    deviations = vectors - median[:, None]
    sizes = np.abs(deviations)
    mad = medians(sizes)
    unit = np.where(mad > 0, mad, 1)
    # In place, since this is most of the work on a tall table. The biweight is (1 − u²)², and 0 past the cut-off.
    weights = np.divide(sizes, TAU_LOCATION_CUTOFF * unit[:, None], out=sizes).clip(0, 1, out=sizes)
    weights *= weights
    weights -= 1
    weights *= weights
    shift = np.where(mad > 0, np.vecdot(weights, deviations) / weights.sum(axis=1), 0)
    deviations -= shift[:, None]
    cutoff = TAU_SCALE_CUTOFF * mad[:, None]
    deviations.clip(-cutoff, cutoff, out=deviations)
    return np.array([median + shift, np.sqrt(np.vecdot(deviations, deviations) / vectors.shape[1]) / TAU_AT_NORMAL])


def tau(vectors: np.ndarray) -> np.ndarray:
    return tau_location_and_scale(vectors)[1]


def despite_ties(scale: Scale, vectors: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Each vector's scale, which is zero only if it is constant. `size` is that of its typical values."""
    scales = in_blocks(scale, vectors)
    is_tied = is_noise(scales, size)
    if is_tied.any():
        scales[is_tied] = _tied_scales(vectors[is_tied], size[is_tied])
    return scales


def _tied_scales(vectors: np.ndarray, size: np.ndarray) -> np.ndarray:
    deviations = np.abs(vectors - medians(vectors)[:, None])
    quantiles = np.quantile(deviations, TIED_LEVELS, axis=1)
    at_normal = [NormalDist().inv_cdf((1 + level) / 2) for level in TIED_LEVELS]
    last_resort = np.where(is_noise(deviations.max(axis=1), size), 0, vectors.std(axis=1))
    return np.select(list(~is_noise(quantiles, size)), list((quantiles.T / at_normal).T), last_resort)


def check_pairwise_size(rows: int, variables: int) -> None:
    pairs = min(rows, variables) ** 2 // 2  # a wide table is taken in its rows' span
    check_limit(
        pairs * rows, MAX_PAIRWISE_CELLS, "pairs of variables times rows", f"{FEWER} Or use the estimator `rmvn`."
    )


def pairwise_eigen(standardised: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and eigenvectors of Gnanadesikan and Kettenring's correlations (s²(a + b) − s²(a − b)) / 4."""
    p, n = standardised.shape
    first, second = np.tril_indices(p, -1)

    def correlations(span: slice) -> np.ndarray:
        a, b = standardised[first[span]], standardised[second[span]]
        return (scale(a + b) ** 2 - scale(a - b) ** 2) / 4

    matrix = np.eye(p)
    if p > 1:
        pairs = spans(len(first), n, least=1)
        matrix[first, second] = np.concatenate(in_threads(correlations, pairs, len(first) * n))
    return np.linalg.eigh(matrix, UPLO="L")
