"""DGK: concentration steps from the classical fit."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SubsetEstimator, concentrate, rescaled
from mvflow.stats.covariance.olive import DEVLIN_1981, OLIVE_2017


@dataclass(frozen=True)
class DGK(SubsetEstimator):
    name = "dgk"
    label = "DGK"
    description = "the DGK estimator"
    citations = (DEVLIN_1981, OLIVE_2017)

    def fit_rows(self, x: np.ndarray) -> Fit:
        return rescaled(x, concentrate(x, np.ones(len(x), bool), steps=10), 0.5)
