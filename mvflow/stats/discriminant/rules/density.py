"""The maximum likelihood rule, with a Gaussian kernel density for each group."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.discriminant.base import Method, Rule
from mvflow.stats.discriminant.pairwise import reduce_pairs, split_groups, training_rows


@dataclass(frozen=True, eq=False, repr=False)
class Density(Rule):
    rows: np.ndarray
    counts: np.ndarray
    kernels: list[Scatter]

    @classmethod
    def fit(cls, method: Method, sample: Sample) -> Self:
        rows = training_rows(sample)
        bandwidths = sample.counts ** (-2 / (rows.shape[1] + 4))  # Scott's rule
        kernels = [scatter.scaled(h) for scatter, h in zip(sample.scatters("classical"), bandwidths, strict=True)]
        return cls(method, sample.table.names, rows, sample.counts, kernels)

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
        return -2 * (self.log_densities(block) + np.log(self.method.priors)[:, None])


def _log_mean_kernel(squared: np.ndarray) -> np.ndarray:
    nearest = squared.min(axis=1)
    squared -= nearest[:, None]
    squared *= -0.5
    np.maximum(squared, -700, out=squared)  # underflow is slow, and adds nothing
    return np.log(np.exp(squared, out=squared).mean(axis=1)) - nearest / 2


RULE = Density
