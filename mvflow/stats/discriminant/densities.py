"""The groups' densities of one variable, which show the maximum likelihood rule at work."""

from typing import cast

import numpy as np
import pandas as pd

from mvflow.stats.core.group_squares import group_squares
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.rules.density import Density, DensityFit


def most_separating(sample: Sample) -> int:
    """The position of the variable with the largest one-way F, among those that vary in every group."""
    means, squares = group_squares(sample)
    between = sample.counts @ (means - np.average(means, axis=0, weights=sample.counts)) ** 2
    varies = squares.all(axis=0)
    ratios = np.divide(between, squares.sum(axis=0), out=np.full(len(between), -1.0), where=varies)
    return int(ratios.argmax())


def group_densities(sample: Sample, grid: np.ndarray) -> pd.DataFrame:
    """Prior × kernel density of the sample's one variable, with a column for each group."""
    fitted = cast(DensityFit, Density().fit(sample))
    densities = np.exp(fitted.log_densities(grid[:, None])).T * sample.priors
    return pd.DataFrame(densities, pd.Index(grid, name=sample.table.names[0]), sample.groups)
