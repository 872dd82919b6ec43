"""Olive's FCH estimator: the better of DGK and the median ball."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SubsetEstimator, rescaled
from mvflow.stats.covariance.olive import OLIVE_2017, ZHANG_2012, best_attractor


@dataclass(frozen=True)
class FCH(SubsetEstimator):
    name = "fch"
    label = "FCH"
    description = "the FCH estimator"
    citations = (ZHANG_2012, OLIVE_2017)

    def fit_rows(self, x: np.ndarray) -> Fit:
        return rescaled(x, best_attractor(x), 0.5)
