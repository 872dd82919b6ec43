"""How often a rule errs."""

from collections.abc import Hashable

from mvflow.stats.core.data import Data
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.sample import Labels
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.prepare.training import training_sample
from mvflow.stats.validation.allocation import allocate
from mvflow.stats.validation.result import ErrorRate
from mvflow.stats.validation.splitters import Splitter, make_scheme


def error_rate(
    x: Data,
    groups: Labels,
    rule: RuleLike = "lda",
    scheme: str | None = None,
    *,
    estimator: EstimatorLike = "classical",
    priors: Priors = "equal",
    positive: Hashable | None = None,
    blocks: Labels | None = None,
    folds: int | Splitter = 10,
    repeats: int = 1,
    holdout: float = 0.3,
    seed: int = 1,
    gaps: str = "refuse",
) -> ErrorRate:
    """Estimate how often a rule errs on new rows.

    Parameters
    ----------
    x, groups, estimator, priors, positive, gaps
        As for `discriminant`.
    rule : str, mapping or scikit-learn classifier, default "lda"
        As for `discriminant`. A classifier is cloned and fitted in each fold.
    scheme : "loo", "kfold", "holdout" or "apparent", optional
        Which rows are left out. By default it is `loo`, or `kfold` if `repeats` or a splitter is given,
        or if gaps are imputed.
    blocks : labels or str, optional
        Rows that share a block, such as a patient, are left out together.
    folds : int or scikit-learn splitter, default 10
        The number of stratified folds of `kfold`, or a splitter that makes the folds.
    repeats : int, default 1
        How many times `kfold` or `holdout` is repeated with other folds. The result is the mean of the rounds.
    holdout : float, default 0.3
        The share of rows that `holdout` sets aside.
    seed : int, default 1
        Decides the folds.

    Returns
    -------
    ErrorRate

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> error = mvflow.error_rate(x, species, "qda")
    >>> error.errors, error.rows
    (4, 342)
    """
    sample = training_sample(x, groups, blocks, gaps).weighted(priors, positive)
    chosen = as_rule(rule, estimator, sample)
    usual = "kfold" if isinstance(folds, Splitter) or repeats != 1 or sample.table.has_gaps else "loo"
    splits = make_scheme(scheme or usual, folds, holdout, seed, repeats)
    return ErrorRate(splits.name, chosen, sample, allocate(chosen, sample, splits, keep_costs=chosen.has_posterior))
