"""From what a user calls a rule to the rule, and its fit."""

from collections.abc import Hashable

from mvflow.stats.catalogs import ESTIMATORS, RULES
from mvflow.stats.core.catalog import Spec
from mvflow.stats.core.data import Data
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.sample import Labels, Sample
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.base import FittedRule, Rule, check_groups
from mvflow.stats.discriminant.foreign import Classifier, Foreign
from mvflow.stats.prepare.training import training_sample

type RuleLike = Spec | Rule | Classifier


def discriminant(
    x: Data,
    groups: Labels,
    rule: RuleLike = "lda",
    estimator: EstimatorLike = "classical",
    priors: Priors = "equal",
    *,
    positive: Hashable | None = None,
    gaps: str = "refuse",
) -> FittedRule:
    """Fit a rule that tells the groups apart.

    Parameters
    ----------
    x : data frame or 2-D array
        A row for each case. A categorical column is a category, which the rule takes as a set of indicators.
    groups : labels or str
        Each row's group, or the name of the column of `x` that has it.
    rule : str or mapping, default "lda"
        `robust_rda`, `rda`, `lda`, `qda`, `distance`, `robust_lda`, `robust_qda`, `robust_distance`, `density`,
        `logistic`, `ddiscr` or `ddiscr2`. A mapping gives its `name` and parameters.
    estimator : str or mapping, default "classical"
        A robust estimator, as for `estimate`, makes `lda`, `qda` and `distance` robust. Their robust versions use
        RMVN unless another is given.
    priors : "equal", "proportional" or mapping, default "equal"
        A mapping has a probability for each group.
    positive : label, optional
        Of two groups, the one whose probability `logistic` models. By default it is the last in sorted order.
    gaps : "refuse", "drop" or "impute", default "refuse"
        Whether a gap is an error, costs its row, or is filled with its conditional mean. With `impute` the rule
        also classifies incomplete new rows.

    Returns
    -------
    FittedRule

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> rule = mvflow.discriminant(x, species, "qda", priors="proportional")
    >>> rule.posterior(x[species == "Gentoo"]).columns.tolist()
    ['Adelie', 'Chinstrap', 'Gentoo']
    """
    sample = training_sample(x, groups, gaps=gaps).weighted(priors, positive)
    return as_rule(rule, estimator, sample).fit(sample).keeping(sample)


def as_rule(rule: RuleLike, estimator: EstimatorLike, sample: Sample) -> Rule:
    """The rule that a user means for this sample."""
    made = make_rule(rule, estimator)
    check_groups(sample)
    return made.chosen_for(sample.prepared().measurements())


def make_rule(rule: RuleLike, estimator: EstimatorLike) -> Rule:
    """A robust `estimator` replaces the rule's own."""
    made = Foreign(rule) if isinstance(rule, Classifier) else RULES.make(rule)
    chosen = ESTIMATORS.make(estimator)
    return made.with_estimator(chosen) if chosen.robust else made
