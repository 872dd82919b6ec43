"""The distance rule: the nearest group, each under its own covariance matrix."""

from dataclasses import dataclass

from mvflow.stats.discriminant.gaussian import SeparateRule


@dataclass(frozen=True)
class Distance(SeparateRule):
    name = label = "distance"
    description = "the smallest Mahalanobis distance"
    prior_source = "none"
    advised_rows = 10
