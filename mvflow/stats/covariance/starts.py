"""The six deterministic starts of Hubert, Rousseeuw and Verdonck, which the MCD and the MRCD share.

Each start is a rough guess at the axes of the data. Robust scales along those axes give each row a distance.
Tables are transposed here, with a row for each variable.
"""

from collections.abc import Iterator
from numbers import Real

import numpy as np
lazy from scipy.special import ndtri

from mvflow.citations import Citation
from mvflow.errors import InputError
from mvflow.stats.core.blocks import column_squares, in_threads
from mvflow.stats.core.scatter import TIE
from mvflow.stats.covariance.concentration import Subset
from mvflow.stats.covariance.qn import qn
from mvflow.stats.covariance.scales import Scale, despite_ties, in_blocks, medians, pairwise_eigen

HUBERT_2012 = Citation(
    "Hubert et al., 2012",
    "Hubert, M., Rousseeuw, P. J. and Verdonck, T. (2012). A deterministic algorithm for robust location and scatter. "
    "Journal of Computational and Graphical Statistics, 21, 618–637.",
)

MOST_STEPS = 200  # of concentration from each start, which settles long before
# Standardised values of about 1 pick up rounding error in a rotation, as values of this size would on their own.
ROTATED_SIZE = 1e4
NULL_EIGENVALUE = 1e-12  # as a share of the largest


def check_fraction(fraction: float) -> None:
    if isinstance(fraction, bool) or not isinstance(fraction, Real) or not 0.5 <= fraction <= 1:
        raise InputError(
            f"`fraction` is the share of the rows that the fit rests on. Give a number from 0.5 to 1, not {fraction!r}."
        )


def standardise(variables: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """The variables less their medians and over their scales, and those scales. A constant variable becomes 0."""
    center = in_blocks(medians, variables)
    scales = despite_ties(scale, variables, center)
    return (variables - center[:, None]) / np.where(scales > 0, scales, np.inf)[:, None], scales


def lowest_determinant(subsets: list[Subset]) -> Subset:
    """The first of those that only rounding tells apart."""
    log_dets = np.array([subset.scatter.log_det for subset in subsets])
    is_lowest = log_dets <= log_dets.min() + np.log(TIE)
    return subsets[is_lowest.argmax()]


def nearest(squared: np.ndarray, count: int) -> np.ndarray:
    """Which `count` distances are the smallest. Of equal distances the first are taken, whatever their rounding."""
    limit = np.partition(squared, count - 1)[count - 1]
    kept = squared <= limit * TIE
    if excess := np.count_nonzero(kept) - count:
        at_limit = np.flatnonzero(kept & (squared * TIE >= limit))
        kept[at_limit[-excess:]] = False
    return kept


def starting_subsets(z: np.ndarray, scale: Scale, size: int) -> list[np.ndarray]:
    """For each start, which `size` rows of the standardised table are the most central."""
    return [nearest(_distances_along(axes, z, scale), size) for axes in _axes(z, scale)]


def _axes(z: np.ndarray, scale: Scale) -> Iterator[np.ndarray]:
    p, n = z.shape
    doubled_ranks = np.array(in_threads(_doubled_ranks, list(z), z.size))
    normal_scores = ndtri((np.arange(2 * n + 1) / 2 - 1 / 3) / (n + 1 / 3))
    yield _correlation_axes(np.tanh(z))
    yield _correlation_axes(doubled_ranks)
    yield _correlation_axes(normal_scores.take(doubled_ranks))
    yield determined_axes(directions(z))
    central = z.compress(nearest(column_squares(z), (n + 1) // 2), axis=1)
    yield determined_axes(central - central.mean(axis=1, keepdims=True))
    if p < n:
        yield _pairwise_axes(z, scale)
    else:
        span = determined_axes(directions(z))
        yield span @ _pairwise_axes(_over_scales(span.T @ z, scale), scale)


def _pairwise_axes(z: np.ndarray, scale: Scale) -> np.ndarray:
    # Single precision halves the time of the p² Qn scales, and is as much as robustbase's Qn has.
    values, axes = pairwise_eigen(z.clip(-1e15, 1e15).astype(np.float32) if scale is qn else z, scale)
    # Tied variables can give equal eigenvalues, whose axes would depend on the order of the columns.
    is_apart = np.diff(values, prepend=-np.inf, append=np.inf) > NULL_EIGENVALUE * values[-1]
    return axes[:, is_apart[:-1] & is_apart[1:]]


def directions(z: np.ndarray) -> np.ndarray:
    """Each row of the table scaled to length 1, so that no far outlier swamps the others."""
    lengths = np.sqrt(column_squares(z))
    return z / np.where(lengths > 0, lengths, 1)


def determined_axes(variables: np.ndarray) -> np.ndarray:
    """The eigenvectors of the cross-products, in columns, but for any that a singular matrix leaves undetermined."""
    p, n = variables.shape
    if p > n:
        axes, lengths, _ = np.linalg.svd(variables, full_matrices=False)
        squares = lengths**2
    else:
        squares, axes = np.linalg.eigh(variables @ variables.T)
    is_spanned = squares > NULL_EIGENVALUE * squares.max()
    # The others determine a single missing axis.
    return axes if is_spanned.sum() == p - 1 else axes[:, is_spanned]


def _correlation_axes(variables: np.ndarray) -> np.ndarray:
    centred = variables - variables.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None]
    return determined_axes(centred)


def _doubled_ranks(values: np.ndarray) -> np.ndarray:
    """Twice the ranks, so that the mean rank of tied values is a whole number too."""
    order = values.argsort()
    bounds = np.flatnonzero(np.diff(values[order], prepend=-np.inf, append=np.inf))
    ranks = np.empty(len(values), np.intp)
    ranks[order] = np.repeat(bounds[:-1] + bounds[1:] + 1, np.diff(bounds))
    return ranks


def _distances_along(axes: np.ndarray, z: np.ndarray, scale: Scale) -> np.ndarray:
    """Squared distances from the coordinatewise median of the sphered rows."""
    p, spanned = axes.shape
    scores = axes.T @ z
    squared = _from_median(axes @ _over_scales(scores, scale))
    if spanned < p:  # what the axes leave of each variable stands in for the missing ones, which have no direction
        squared += _from_median(_over_scales(z - axes @ scores, scale)) * (1 - spanned / p)
    return squared


def _over_scales(rotated: np.ndarray, scale: Scale) -> np.ndarray:
    scales = despite_ties(scale, rotated, np.full(len(rotated), ROTATED_SIZE))
    return rotated / np.where(scales > 0, scales, np.inf)[:, None]


def _from_median(variables: np.ndarray) -> np.ndarray:
    variables -= in_blocks(medians, variables)[:, None]
    return column_squares(variables)
