"""The distance rule: the nearest group, each under its own covariance matrix."""

from mvflow.stats.discriminant.gaussian import SeparateRule


class Distance(SeparateRule):
    prior_source = "none"
    advised_rows = 10


RULE = Distance
