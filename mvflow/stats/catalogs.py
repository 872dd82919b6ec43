"""Every estimator and every rule, by name. Importing this costs nothing, so a config can be checked against it."""

from mvflow.stats.core.catalog import Catalog
lazy from mvflow.stats.covariance.base import Estimator
lazy from mvflow.stats.discriminant.base import Rule

ESTIMATORS: Catalog[Estimator] = Catalog("estimator", "mvflow.stats.covariance.estimators")
RULES: Catalog[Rule] = Catalog("rule", "mvflow.stats.discriminant.rules")
