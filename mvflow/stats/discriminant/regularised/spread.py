"""The groups' means and spreads on the pooled principal axes, from which the fit for any shrinkage follows cheaply.

Every variable is first divided by its pooled standard deviation. The diagonal target is then the identity, which
stays the identity on any orthogonal axes, so a wide table needs only as many axes as it has rows.
"""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.moments import root
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import is_noise
from mvflow.stats.core.shape import NEGLIGIBLE, Axes, principal_axes

# A variable that differs between groups and never within one is given this share of the spread of the means.
LEAST_SPREAD = 1e-3


@dataclass(frozen=True, eq=False)
class Spread:
    counts: np.ndarray
    means: np.ndarray  # groups × variables, in the data's units
    scales: np.ndarray  # 1 ÷ each variable's pooled standard deviation, or 0 if it is constant
    axes: np.ndarray  # variables × axes; takes centred rows to their coordinates
    pooled: np.ndarray  # the pooled sum of squares on each axis
    roots: list[np.ndarray]  # in coordinates; `root.T @ root` is a group's cross-products

    @classmethod
    def of(cls, sample: Sample) -> Spread:
        roots = [root(sample.table.x, rows) for rows in sample.members]
        counts, means = sample.counts, np.array([group.mean for group in roots])
        stacked = np.vstack([group.matrix for group in roots])
        scales = _scales(stacked, means, max(counts.sum() - len(counts), 1))
        stacked *= scales
        if len(stacked) + len(means) < len(scales):
            directions, pooled = _axes_of_span(stacked, (means - means.mean(axis=0)) * scales)
        else:
            directions, pooled = _axes_of_variables(stacked, scales > 0)
        ends = np.cumsum([len(group.matrix) for group in roots])
        return cls(
            counts, means, scales, scales[:, None] * directions, pooled, np.split(stacked @ directions, ends[:-1])
        )

    @property
    def df(self) -> int:
        return int(self.counts.sum()) - len(self.counts)

    @property
    def origin(self) -> np.ndarray:
        return self.means.mean(axis=0)

    def target(self, diagonal: float, df: int) -> np.ndarray:
        """The variance on each axis of the pooled covariance, moved by the share `diagonal` towards its diagonal."""
        return (1 - diagonal) * self.pooled / max(df, 1) + diagonal


def _axes_of_variables(deviations: np.ndarray, varies: np.ndarray) -> Axes:
    sizes, turn = np.linalg.eigh((deviations.T @ deviations)[np.ix_(varies, varies)])
    directions = np.zeros((len(varies), len(sizes)))
    directions[varies] = turn
    return Axes(directions, np.maximum(sizes, 0))


def _axes_of_span(deviations: np.ndarray, means: np.ndarray) -> Axes:
    """The means join the span, so that whatever lies outside it is equally far from every group."""
    directions, sizes = principal_axes(deviations)
    beyond = means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1)
    for _ in range(2):  # the second time removes the rounding of the first
        beyond -= beyond @ directions @ directions.T
    further, reach = principal_axes(beyond)
    further = further[:, reach > NEGLIGIBLE * sizes.max(initial=0)]
    return Axes(np.hstack([directions, further]), np.pad(sizes, (0, further.shape[1])))


def _scales(deviations: np.ndarray, means: np.ndarray, df: int) -> np.ndarray:
    size = np.abs(means).max(axis=0)
    within, between = np.sqrt(column_squares(deviations) / df), means.std(axis=0)
    spread = np.where(is_noise(within, size), LEAST_SPREAD * between, within)
    constant = is_noise(within, size) & is_noise(between, size)
    return 1 / np.where(constant, np.inf, spread)
