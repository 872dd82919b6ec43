"""Olive's ddiscr rule: the nearest group among those whose covering ellipsoid holds the row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import TIE, Scatter
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.covariance.olive import OLIVE_2017
from mvflow.stats.discriminant.base import FittedRule, Rule, Setup


@dataclass(frozen=True, eq=False, repr=False)
class CoveringFit(FittedRule):
    """The fit of `ddiscr`: for each group, an ellipsoid that covers its training rows.

    Attributes
    ----------
    means : pandas.DataFrame
        Each ellipsoid's centre.
    radii : pandas.DataFrame
        The Mahalanobis distance of each group's farthest row.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.discriminant(x, species, "ddiscr").means.shape
    (3, 4)
    """

    table_names = ("means", "radii")

    scatters: list[Scatter]
    reaches: np.ndarray  # the squared distance of each group's farthest training row

    def costs(self, block: np.ndarray) -> np.ndarray:
        squared = np.array([scatter.block_distances(block) for scatter in self.scatters])
        relative = squared / self.reaches[:, None]
        holds = relative <= TIE
        return np.where(holds.any(axis=0), np.where(holds, self.costs_inside(block, squared), np.inf), relative)

    def costs_inside(self, block: np.ndarray, squared: np.ndarray) -> np.ndarray:
        """What decides among the ellipsoids that hold a row."""
        return squared

    @property
    def means(self) -> pd.DataFrame:
        return self.by_group([scatter.center for scatter in self.scatters])

    @property
    def radii(self) -> pd.DataFrame:
        """The Mahalanobis distance of each group's farthest row."""
        return pd.DataFrame({"radius": np.sqrt(self.reaches)}, self.groups)


def covering_ellipsoids(sample: Sample) -> tuple[list[Scatter], np.ndarray]:
    scatters = CLASSICAL.scatters(sample)
    pairs = zip(scatters, sample.members, strict=True)
    return scatters, np.array([scatter.squared_distances(sample.table.x, rows).max() for scatter, rows in pairs])


@dataclass(frozen=True)
class Covering(Rule):
    name = label = "ddiscr"
    description = "the ddiscr rule of covering ellipsoids"
    citations = (OLIVE_2017,)
    prior_source = "none"
    fitted = CoveringFit

    def _fit(self, setup: Setup, sample: Sample) -> CoveringFit:
        return CoveringFit(setup, *covering_ellipsoids(sample))
