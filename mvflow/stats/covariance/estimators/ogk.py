"""Maronna and Zamar's orthogonalised Gnanadesikan–Kettenring estimator."""

from dataclasses import dataclass

import numpy as np

from mvflow.citations import Citation
from mvflow.stats.core.blocks import column_squares, median
from mvflow.stats.core.distributions import chi2_quantile
from mvflow.stats.core.scatter import Scatter, Singular, is_noise
from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SingularSubset, SubsetEstimator, refit
from mvflow.stats.covariance.scales import check_pairwise_size, in_blocks, pairwise_eigen, tau, tau_location_and_scale
from mvflow.stats.covariance.starts import ROTATED_SIZE, nearest

ROTATIONS = 2
SUPPORT_LEVEL = 0.9

MARONNA_2002 = Citation(
    "Maronna and Zamar, 2002",
    "Maronna, R. A. and Zamar, R. H. (2002). Robust estimates of location and dispersion of high-dimensional "
    "datasets. Technometrics, 44, 307–317.",
)


@dataclass(frozen=True)
class OGK(SubsetEstimator):
    name = "ogk"
    label = "OGK"
    description = "the orthogonalised Gnanadesikan–Kettenring estimator with τ scales"
    citations = (MARONNA_2002,)

    def check_size(self, rows: int, variables: int) -> None:
        super().check_size(rows, variables)
        check_pairwise_size(rows, variables)

    def fit_rows(self, x: np.ndarray) -> Fit:
        p = x.shape[1]
        # Throughout, the table is center + root @ z.
        z, center, root = _standardised(x.T, np.zeros(p), np.eye(p), is_rotated=False)
        for _ in range(ROTATIONS):
            _, axes = pairwise_eigen(z, tau)
            z, center, root = _standardised(axes.T @ z, center, root @ axes, is_rotated=True)
        squared = column_squares(z)
        support = squared <= median(squared) * chi2_quantile(SUPPORT_LEVEL, p) / chi2_quantile(0.5, p)
        refit(x, support)  # two rotations come near a linear dependence without finding it, so it is looked for here
        try:
            return Fit(Scatter.factor(center, root @ root.T), support, squared)
        except Singular:
            raise SingularSubset(support) from None


def _standardised(
    z: np.ndarray, center: np.ndarray, root: np.ndarray, is_rotated: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same table in coordinates whose τ locations are 0 and whose τ scales are 1."""
    locations, scales = in_blocks(tau_location_and_scale, z)
    is_flat = is_noise(scales, np.abs(locations) + ROTATED_SIZE if is_rotated else locations)
    if is_flat.any():  # more than half the rows share a value
        j = is_flat.argmax()
        raise SingularSubset(nearest(np.abs(z[j] - locations[j]), z.shape[1] // 2 + 1))
    return (z - locations[:, None]) / scales[:, None], center + root @ locations, root * scales
