"""QDA on the groups' robust fits."""

from dataclasses import dataclass

from mvflow.stats.covariance.base import Estimator
from mvflow.stats.discriminant.gaussian import USUAL_ROBUST
from mvflow.stats.discriminant.rules.qda import QDA


@dataclass(frozen=True)
class RobustQDA(QDA):
    name = "robust_qda"

    estimator: Estimator = USUAL_ROBUST
