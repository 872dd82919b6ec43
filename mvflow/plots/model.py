"""Figures of a model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.errors import UnavailableError
from mvflow.models.model import Model
from mvflow.plots.outliers import distance_plot


def _regions_of(model: Model) -> Figure:
    """The training rows' distances beside the edges of their groups' regions."""
    if model.training is None or model.monitor is None:
        raise UnavailableError("A saved model does not keep its training rows, so they cannot be drawn. Fit it again.")
    sample = model.training.prepared()
    x = sample.table.columns(sample.table.positions(model.monitor.variables)).x
    ratios = np.zeros(len(x))
    for rows, region in zip(sample.members, model.monitor.regions, strict=True):
        if region:
            ratios[rows] = region.distances(x[rows]) / region.cutoff
    groups = pd.Series(pd.Categorical.from_codes(sample.codes, sample.groups))
    return distance_plot(pd.Series(ratios, sample.table.index), groups, "Outside its group's region")


KINDS = {"regions": _regions_of}
