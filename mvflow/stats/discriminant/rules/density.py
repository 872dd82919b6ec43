"""The maximum likelihood rule, with a Gaussian kernel density for each group."""

from dataclasses import dataclass

import numpy as np

from mvflow.citations import Citation
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.discriminant.base import FittedRule, Rule, Setup
from mvflow.stats.discriminant.pairwise import check_pairwise_size, reduce_pairs, split_groups, training_rows

SCOTT_1992 = Citation(
    "Scott, 1992", "Scott, D. W. (1992). Multivariate Density Estimation: Theory, Practice, and Visualization. Wiley."
)


@dataclass(frozen=True, eq=False, repr=False)
class DensityFit(FittedRule):
    """The fit of `density`, which estimates each group's density by a normal kernel about each of its rows.

    Attributes
    ----------
    rows : numpy.ndarray
        The training rows, group after group.
    counts : numpy.ndarray
        How many rows each group has.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.discriminant(x, species, "density").counts.tolist()
    [151, 68, 123]
    """

    rows: np.ndarray
    counts: np.ndarray
    kernels: list[Scatter]

    def log_densities(self, block: np.ndarray) -> np.ndarray:
        """Groups × rows."""
        return np.array(
            [
                reduce_pairs(_log_mean_kernel, kernel.whiten(block), kernel.whiten(rows))
                - (kernel.log_det + block.shape[1] * np.log(2 * np.pi)) / 2
                for kernel, rows in zip(self.kernels, split_groups(self.rows, self.counts), strict=True)
            ]
        )

    def costs(self, block: np.ndarray) -> np.ndarray:
        return -2 * (self.log_densities(block) + np.log(self.setup.priors)[:, None])


def _log_mean_kernel(squared: np.ndarray) -> np.ndarray:
    nearest = squared.min(axis=1)
    squared -= nearest[:, None]
    squared *= -0.5
    np.maximum(squared, -700, out=squared)  # underflow is slow, and adds nothing
    return np.log(np.exp(squared, out=squared).mean(axis=1)) - nearest / 2


@dataclass(frozen=True)
class Density(Rule):
    name = label = "density"
    description = "Gaussian kernel densities with Scott's bandwidth"
    citations = (SCOTT_1992,)
    fitted = DensityFit

    def check_size(self, sample: Sample) -> None:
        check_pairwise_size(sample)

    def _fit(self, setup: Setup, sample: Sample) -> DensityFit:
        rows = training_rows(sample)
        bandwidths = sample.counts ** (-2 / (rows.shape[1] + 4))  # Scott's rule
        kernels = [scatter.scaled(h) for scatter, h in zip(CLASSICAL.scatters(sample), bandwidths, strict=True)]
        return DensityFit(setup, rows, sample.counts, kernels)
