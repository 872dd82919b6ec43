"""From a rule's name and settings to a fitted rule."""

from collections.abc import Hashable, Mapping
from functools import cache
from importlib import import_module
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd

from mvflow.errors import InputError, UnavailableError, unknown
from mvflow.phrases import quoted
from mvflow.stats.core.data import Data
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.covariance.estimate import check_estimator
from mvflow.stats.discriminant.base import Method, Rule
from mvflow.stats.discriminant.names import ROBUST, TAKE_AN_ESTIMATOR, plain_names, rule_names

Priors: TypeAlias = str | Mapping[Hashable, float] | pd.Series


def discriminant(
    x: Data,
    groups: Labels,
    rule: str = "lda",
    estimator: str = "classical",
    priors: Priors = "equal",
    *,
    positive: Hashable | None = None,
) -> Rule:
    """Fit `lda`, `qda`, `distance`, `density`, `logistic`, `ddiscr` or `ddiscr2`.

    `priors` is `equal`, `proportional`, or a number for each group by name. `positive` is the group whose
    probability `logistic` models; by default the last in sorted order.
    """
    sample = as_sample(x, groups)
    return make_method(sample, rule, estimator, priors, positive).fit(sample)


@cache
def rule_class(name: str) -> type[Rule]:
    if name not in plain_names():
        raise unknown("rule", name, rule_names())
    return import_module(f"{__package__}.rules.{name}").RULE


def make_method(sample: Sample, rule: str, estimator: str, priors: Priors, positive: Hashable | None = None) -> Method:
    """`robust_lda` and the like stand for the rule with RMVN, unless `estimator` names another robust one."""
    if rule.startswith(ROBUST):
        rule, estimator = rule.removeprefix(ROBUST), "rmvn" if estimator == "classical" else estimator
    kind = rule_class(rule)
    check_estimator(estimator)
    if estimator != "classical" and rule not in TAKE_AN_ESTIMATOR:
        raise InputError(f"The {rule} rule takes no robust estimator. Only {quoted(TAKE_AN_ESTIMATOR)} do.")
    if len(sample.groups) < 2:
        raise UnavailableError(f"Every row is in group '{sample.groups[0]}', and a rule needs at least two groups.")
    shares = _priors(sample, priors)
    if kind.prior_source == "sample":
        shares = _priors(sample, "proportional")
    modelled = len(sample.groups) - 1 if positive is None else _group_number(sample.groups, positive)
    return Method(kind, estimator, sample.groups, shares, modelled)


def _priors(sample: Sample, priors: Priors) -> np.ndarray:
    k = len(sample.groups)
    if isinstance(priors, str):
        if priors not in ("equal", "proportional"):
            raise unknown("choice of priors", priors, ["equal", "proportional"])
        return np.full(k, 1 / k) if priors == "equal" else sample.counts / sample.counts.sum()
    if not isinstance(priors, Mapping | pd.Series):
        raise InputError(f"Give `priors` by group name, such as {dict.fromkeys(sample.groups.tolist(), 1 / k)}.")
    shares = np.full(k, np.nan)
    for label, share in priors.items():
        shares[_group_number(sample.groups, label)] = share if isinstance(share, Real) else np.nan
    if not (shares > 0).all():
        raise InputError(f"`priors` needs a number above 0 for {quoted(sample.groups[~(shares > 0)])}.")
    if not abs(shares.sum() - 1) <= 0.0101:  # 0.33 three times is meant as thirds
        raise InputError(f"`priors` add up to {shares.sum():g}. They must add up to 1.")
    return shares / shares.sum()


def _group_number(groups: pd.Index, label: Hashable) -> int:
    """Labels are also compared as text, since a config's 1 means the table's "1"."""
    for j, group in enumerate(groups):
        if label == group or str(label) == str(group):
            return j
    raise unknown("group", label, groups)
