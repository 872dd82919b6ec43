"""From the caller's table to a model."""

from collections.abc import Hashable, Mapping

import pandas as pd

from mvflow.errors import InputError
from mvflow.models.model import Model
from mvflow.stats.core.data import Data, as_table
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.sample import Labels, split_off_labels
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.monitoring.monitor import fit_monitor
from mvflow.stats.prepare.training import training_sample
from mvflow.tables.transforms import apply_transforms, without_last_clr


def fit_model(
    x: Data,
    groups: Labels | None = None,
    rule: RuleLike = "lda",
    estimator: EstimatorLike = "classical",
    priors: Priors = "equal",
    *,
    positive: Hashable | None = None,
    blocks: Labels | None = None,
    gaps: str = "refuse",
    transforms: Mapping[str, str] | None = None,
    alpha: float = 0.1,
) -> Model:
    """Fit a model to save, which says whether new rows are unusual and, given groups, classifies them.

    What counts as ordinary is learned from the rows that the outlier screen keeps.

    Parameters
    ----------
    x : data frame or 2-D array
    groups : labels or str, optional
        Each row's group, or the name of the column of `x` that has it.
    rule, estimator, priors, positive
        As for `discriminant`. They need `groups`.
    gaps : "refuse", "drop" or "impute", default "refuse"
        As for `discriminant`. Imputing needs `groups`.
    blocks : labels or str, optional
        Rows that belong together, such as replicates. They are left out together when the cutoffs are set.
    transforms : mapping, optional
        `log`, `log10`, `log1p`, `sqrt`, `clr` or `alr`, by column. The model applies them to new rows too. The last
        part of a log-ratio is no variable of its own.
    alpha : float, default 0.1
        The share of ordinary rows that may be called unusual.

    Returns
    -------
    Model

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> model = mvflow.fit_model(x[species == "Gentoo"])
    >>> bool(model.classify(x[species == "Adelie"])["outside_all_regions"].all())
    True
    >>> mvflow.fit_model(x, species, "robust_rda").classify(x.head(2))["predicted"].tolist()
    ['Adelie', 'Adelie']
    """
    frame, groups, blocks = split_off_labels(x, groups, blocks)
    transforms = dict(transforms or {})
    sample = training_sample(_transformed(frame, transforms) if transforms else frame, groups, blocks, gaps)
    if groups is None:
        if (rule, estimator, positive) != ("lda", "classical", None) or not isinstance(priors, str):
            raise InputError("`rule`, `estimator`, `priors` and `positive` need `groups`. Leave them out.")
        if sample.steps:
            raise InputError(
                "Only a model with `groups` takes categories or fills gaps. Pass the numeric columns, with "
                '`gaps="drop"` if they have gaps.'
            )
        return Model(None, fit_monitor(sample, alpha), transforms, training=sample.excerpt())
    sample = sample.weighted(priors, positive)
    fitted = as_rule(rule, estimator, sample).fit(sample).keeping(sample)
    training = sample.prepared().measurements().excerpt()
    return Model(fitted, fit_monitor(sample, alpha), transforms, training=training)


def _transformed(x: Data, transforms: Mapping[str, str]) -> pd.DataFrame:
    table = as_table(x, categories=True, gaps=True)
    table.positions(transforms)  # refuses an unknown name
    return without_last_clr(apply_transforms(table.frame(), transforms), transforms)
