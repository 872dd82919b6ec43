"""Olive's ddiscr rule: the nearest group among those whose covering ellipsoid holds the row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import TIE, Scatter
from mvflow.stats.discriminant.base import Method, Rule


@dataclass(frozen=True, eq=False, repr=False)
class Covering(Rule):
    prior_source = "none"

    scatters: list[Scatter]
    reaches: np.ndarray  # the squared distance of each group's farthest training row

    @classmethod
    def fit(cls, method: Method, sample: Sample) -> Self:
        return cls(method, sample.table.names, *covering_ellipsoids(sample))

    def costs(self, block: np.ndarray) -> np.ndarray:
        squared = np.array([scatter.block_distances(block) for scatter in self.scatters])
        relative = squared / self.reaches[:, None]
        holds = relative <= TIE
        return np.where(holds.any(axis=0), np.where(holds, self.costs_inside(block, squared), np.inf), relative)

    def costs_inside(self, block: np.ndarray, squared: np.ndarray) -> np.ndarray:
        """What decides among the ellipsoids that hold a row."""
        return squared

    def tables(self) -> dict[str, pd.DataFrame]:
        means = self.by_group([scatter.center for scatter in self.scatters])
        return {"means": means, "radii": pd.DataFrame({"radius": np.sqrt(self.reaches)}, self.groups)}


def covering_ellipsoids(sample: Sample) -> tuple[list[Scatter], np.ndarray]:
    scatters = sample.scatters("classical")
    pairs = zip(scatters, sample.members, strict=True)
    return scatters, np.array([scatter.squared_distances(sample.table.x, rows).max() for scatter, rows in pairs])


RULE = Covering
