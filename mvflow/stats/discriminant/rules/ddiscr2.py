"""Olive's ddiscr2 rule: as ddiscr, but a count of near training rows decides among overlapping ellipsoids."""

import math
from dataclasses import dataclass

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import TIE
from mvflow.stats.covariance.olive import OLIVE_2017
from mvflow.stats.discriminant.base import Rule, Setup
from mvflow.stats.discriminant.pairwise import check_pairwise_size, reduce_pairs, split_groups, training_rows
from mvflow.stats.discriminant.rules.ddiscr import CoveringFit, covering_ellipsoids

NO_NEIGHBOURS = 1e300  # worse than any density, yet better than lying outside the ellipsoid


@dataclass(frozen=True, eq=False, repr=False)
class NeighbourhoodFit(CoveringFit):
    """The fit of `ddiscr2`. Where ellipsoids overlap, the density of training rows near a new row decides.

    Attributes
    ----------
    means, radii
        As for `ddiscr`.
    balls : numpy.ndarray
        The squared Euclidean radius within which each group's rows are counted.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.discriminant(x, species, "ddiscr2").balls.shape
    (3,)
    """

    rows: np.ndarray
    counts: np.ndarray
    balls: np.ndarray

    def costs_inside(self, block: np.ndarray, squared: np.ndarray) -> np.ndarray:
        near = np.array([self._count_near(block, j) for j in range(len(self.counts))])
        log_volumes = np.log(self.counts) + block.shape[1] / 2 * np.log(self.balls)
        return np.where(near > 0, log_volumes[:, None] - np.log(np.maximum(near, 1)), NO_NEIGHBOURS)

    def _count_near(self, block: np.ndarray, j: int) -> np.ndarray:
        center, rows = self.scatters[j].center, split_groups(self.rows, self.counts)[j]
        reach = self.balls[j] * TIE
        return reduce_pairs(lambda squared: (squared <= reach).sum(axis=1), (block - center).T, (rows - center).T)


@dataclass(frozen=True)
class Neighbourhood(Rule):
    name = label = "ddiscr2"
    description = "the ddiscr2 rule of covering ellipsoids"
    citations = (OLIVE_2017,)
    prior_source = "none"
    fitted = NeighbourhoodFit

    def check_size(self, sample: Sample) -> None:
        check_pairwise_size(sample)

    def _fit(self, setup: Setup, sample: Sample) -> NeighbourhoodFit:
        rows = training_rows(sample)
        scatters, reaches = covering_ellipsoids(sample)
        balls = np.empty(len(scatters))
        for j, group in enumerate(split_groups(rows, sample.counts)):
            squared = np.sort(column_squares((group - scatters[j].center).T))
            balls[j] = squared[min(math.ceil(2 * math.sqrt(len(group))), len(group)) - 1]
            if balls[j] <= 1e-24 * squared[-1]:
                raise UnavailableError(
                    f"In group '{sample.groups[j]}' so many rows equal the mean that the counting ball has no "
                    "size. Use the ddiscr rule."
                )
        return NeighbourhoodFit(setup, scatters, reaches, rows, sample.counts, balls)
