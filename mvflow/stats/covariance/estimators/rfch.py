"""Olive's RFCH estimator: FCH, reweighted twice."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SubsetEstimator
from mvflow.stats.covariance.olive import OLIVE_2017, ZHANG_2012, reweighted


@dataclass(frozen=True)
class RFCH(SubsetEstimator):
    name = "rfch"
    label = "RFCH"
    description = "the RFCH estimator"
    citations = (ZHANG_2012, OLIVE_2017)

    def fit_rows(self, x: np.ndarray) -> Fit:
        return reweighted(x, lambda kept_share: 0.5)
