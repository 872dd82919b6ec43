"""Seeded tables with groups. Their columns are a, b, c and so on."""

from string import ascii_lowercase

import numpy as np
import pandas as pd

from tests.datasets import load_xy

RULES = ["lda", "qda", "distance", "density", "logistic", "ddiscr", "ddiscr2"]
ROBUST_RULES = ["robust_lda", "robust_qda", "robust_distance"]
GAUSSIAN_RULES = ["lda", "qda", "distance"]
ROBUST_ESTIMATORS = ["dgk", "mb", "fch", "rfch", "rmvn"]
REGIONS = ["classical", "nonparametric", "semiparametric", "parametric", "jackknife"]
SCHEMES = ["apparent", "loo", "kfold", "holdout"]


def frame(values):
    p = values.shape[1]
    return pd.DataFrame(values, columns=list(ascii_lowercase[:p]) if p <= 26 else [f"v{j}" for j in range(p)])


def grouped(seed, sizes=(30, 45, 25), p=4, apart=0.8):
    """Overlapping normal groups, each with its own covariance, in shuffled rows."""
    random = np.random.default_rng(seed)
    parts = [
        random.normal(size=(n, p)) @ (np.eye(p) + random.normal(0, 0.6 / p**0.5, (p, p))) + random.normal(0, apart, p)
        for n in sizes
    ]
    order = random.permutation(sum(sizes))
    labels = np.repeat([f"g{j}" for j in range(len(sizes))], sizes)
    return frame(np.vstack(parts)[order]), pd.Series(labels[order])


def table(name):
    """A real table, or `normal`, `tied` or `skewed` with a seed, such as "tied 3"."""
    kind, _, seed = name.partition(" ")
    if not seed:
        return load_xy(name)
    x, groups = grouped(int(seed))
    return {"normal": x, "tied": x.round(), "skewed": np.exp(x)}[kind], groups


def unequal_priors(groups):
    labels = np.unique(groups)
    weights = np.arange(len(labels), 0, -1)
    return pd.Series(weights / weights.sum(), labels)
