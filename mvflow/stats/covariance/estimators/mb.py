"""Olive's median ball estimator: concentration steps from the half of the rows nearest the median."""

from dataclasses import dataclass

import numpy as np

from mvflow.stats.covariance.base import Fit
from mvflow.stats.covariance.concentration import SubsetEstimator, concentrate, rescaled
from mvflow.stats.covariance.olive import OLIVE_2004, median_ball


@dataclass(frozen=True)
class MedianBall(SubsetEstimator):
    name = "mb"
    label = "MB"
    description = "the median ball estimator"
    citations = (OLIVE_2004,)

    def fit_rows(self, x: np.ndarray) -> Fit:
        return rescaled(x, concentrate(x, median_ball(x).rows, steps=5), 0.5)
