"""LDA on the groups' robust fits."""

from dataclasses import dataclass

from mvflow.stats.covariance.base import Estimator
from mvflow.stats.discriminant.gaussian import USUAL_ROBUST
from mvflow.stats.discriminant.rules.lda import LDA


@dataclass(frozen=True)
class RobustLDA(LDA):
    name = "robust_lda"

    estimator: Estimator = USUAL_ROBUST
