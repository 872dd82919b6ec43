"""The distance rule on the groups' robust fits."""

from dataclasses import dataclass

from mvflow.stats.covariance.base import Estimator
from mvflow.stats.discriminant.gaussian import USUAL_ROBUST
from mvflow.stats.discriminant.rules.distance import Distance


@dataclass(frozen=True)
class RobustDistance(Distance):
    name = "robust_distance"

    estimator: Estimator = USUAL_ROBUST
