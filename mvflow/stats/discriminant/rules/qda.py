"""The quadratic discriminant rule: a normal density for each group."""

from mvflow.stats.discriminant.gaussian import SeparateRule


class Quadratic(SeparateRule):
    pass


RULE = Quadratic
