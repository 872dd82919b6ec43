"""Olive's RMVN estimator: as RFCH, but scaled to recover a normal covariance matrix despite distant outliers."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SubsetEstimator
from mvflow.stats.covariance.olive import OLIVE_2017, REWEIGHTING_LEVEL, ZHANG_2012, reweighted


@dataclass(frozen=True)
class RMVN(SubsetEstimator):
    name = "rmvn"
    label = "RMVN"
    description = "the RMVN estimator"
    citations = (ZHANG_2012, OLIVE_2017)

    def fit_rows(self, x: np.ndarray) -> Fit:
        return reweighted(x, lambda kept_share: min(0.5 * REWEIGHTING_LEVEL / kept_share, 0.995))
