"""The groups' prior probabilities, from what the user gave."""

from collections.abc import Hashable, Mapping
from numbers import Real

import numpy as np
import pandas as pd

from mvflow.errors import InputError, unknown
from mvflow.phrases import quoted
from mvflow.stats.core.labels import group_number

type Priors = str | Mapping[Hashable, float] | pd.Series


def resolve_priors(priors: Priors, groups: pd.Index, proportions: np.ndarray) -> np.ndarray:
    k = len(groups)
    if isinstance(priors, str):
        if priors not in ("equal", "proportional"):
            raise unknown("choice of priors", priors, ["equal", "proportional"])
        return np.full(k, 1 / k) if priors == "equal" else proportions
    if not isinstance(priors, Mapping | pd.Series):
        raise InputError(f"Give `priors` by group name, such as {dict.fromkeys(groups.tolist(), 1 / k)}.")
    shares = np.full(k, np.nan)
    for label, share in priors.items():
        shares[group_number(groups, label)] = share if isinstance(share, Real) else np.nan
    if not (shares > 0).all():
        raise InputError(f"`priors` needs a number above 0 for {quoted(groups[~(shares > 0)])}.")
    if not abs(shares.sum() - 1) <= 0.0101:  # 0.33 three times is meant as thirds
        raise InputError(f"`priors` add up to {shares.sum():g}. They must add up to 1.")
    return shares / shares.sum()
