"""The tables and fits that the live tests and the snapshots share."""

import numpy as np
import pandas as pd

from mvflow.parity import checks
from mvflow.parity.compare import TOLERANCE

ESTIMATORS = ["classical", "dgk", "mb", "fch", "rfch", "rmvn"]
KINDS = ["classical", "nonparametric", "semiparametric", "parametric", "jackknife"]


def seeded_table(seed):
    """Correlated, overlapping groups of a random shape, in mixed units and row order, with a few outliers."""
    rng = np.random.default_rng(seed)
    p, k = 1 + seed % 9, 2 + seed % 4
    parts = {}
    for label in rng.permutation(list("abcde"))[:k]:
        rows = rng.normal(size=(rng.integers(6 * p + 20, 12 * p + 40), p))
        rows[:3] *= 6
        mixing = np.eye(p) + rng.uniform(-1, 1, size=(p, p)) / (p + 1) + rng.uniform(0, 0.3)
        parts[str(label)] = pd.DataFrame(rows @ mixing + rng.normal(size=p) / np.sqrt(p))
    x = pd.concat(parts).add_prefix("v")
    x = ((x + rng.normal(0, 10, p)) * 10 ** rng.uniform(-1.5, 1.5, p)).iloc[rng.permutation(len(x))]
    return x.reset_index(drop=True), pd.Series(x.index.get_level_values(0))


def given_priors(groups):
    """Unequal, and listed in reverse, so that taking them by position would be wrong."""
    labels = sorted(groups.unique(), reverse=True)
    weights = np.arange(1, len(labels) + 1)
    return dict(zip(labels, weights / weights.sum(), strict=True))


def all_checks(x, groups, separated=False):
    """Every fit of a table, by name. Estimators and regions are fitted to its largest group."""
    found = {}
    largest = x[groups == groups.value_counts().sort_index().idxmax()]
    for estimator in ESTIMATORS:
        found[f"estimate {estimator}"] = checks.estimate(largest, estimator)
    for kind in KINDS:
        for alpha in (0.1, 0.25):  # the small-sample correction changes above 0.1
            found[f"region {kind} {alpha}"] = checks.region(largest, kind, alpha)
    for estimator in ("classical", "rmvn"):
        found[f"pca {estimator} correlation"] = checks.pca(x, True, estimator, groups)
        found[f"pca {estimator} covariance"] = checks.pca(x, False, estimator, groups)
        p = x.shape[1]
        for split in sorted({1, p // 2, p - 1} - {0, p}):
            blocks = x.iloc[:, :split], x.iloc[:, split:]
            found[f"cca {estimator} {split}+{p - split}"] = checks.cca(*blocks, estimator, groups)
    for name, priors in {"equal": "equal", "proportional": "proportional", "given": given_priors(groups)}.items():
        found[f"lda {name}"] = checks.lda(x, groups, priors)
        found[f"qda {name}"] = checks.qda(x, groups, priors)
    for rule in ("lda", "qda"):
        found[f"robust {rule}"] = checks.robust_rule(x, groups, rule, given_priors(groups), "rmvn")
    if groups.nunique() == 2:
        found["logistic"] = checks.logistic(x, groups, separated)
    found["wilks"] = checks.wilks(x, groups)
    return found


def mismatches(check, ours, theirs):
    """The quantities that differ. No allowance is made for conditioning, as it is on a user's table."""
    return {
        difference.quantity: difference.largest_difference
        for difference in check.differences(ours, theirs)
        if not difference.largest_difference <= TOLERANCE
    }
