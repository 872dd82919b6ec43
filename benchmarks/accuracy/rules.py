"""The error of `robust_rda` on public tables, clean and with faults in the training rows, beside other rules."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import mvflow
from benchmarks.accuracy.tables import RealTable, folds, plant, weighted_error
from benchmarks.measure import header, line

# Training rows, their groups' numbers and new rows → the new rows' numbers, or NaN if the rule has no fit.
Classify = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

FAULTS = ["clean", "typo", "cluster"]
LEAST_GAIN_ON_LDA, MOST_LOST_TO_TYPOS = 0.005, 0.01


def in_mvflow(rule: str, x: np.ndarray, groups: np.ndarray, new: np.ndarray) -> np.ndarray:
    try:
        return mvflow.discriminant(x, groups, rule).predict(new).to_numpy()
    except mvflow.UnavailableError:
        return np.full(len(new), np.nan)


def shrinkage_lda(x: np.ndarray, groups: np.ndarray, new: np.ndarray) -> np.ndarray:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    priors = np.full(groups.max(), 1 / groups.max())
    return LinearDiscriminantAnalysis("lsqr", "auto", priors).fit(x, groups).predict(new)


def linda(method: str, x: np.ndarray, groups: np.ndarray, new: np.ndarray) -> np.ndarray:
    from rpy2.robjects import default_converter, numpy2ri

    function = _linda_in_r()
    with (default_converter + numpy2ri.converter).context():
        return np.array(function(x, groups, new, method))


@cache
def _linda_in_r() -> Any:
    from rpy2.robjects import r

    r["source"](str(Path(__file__).with_suffix(".R")))
    return r["linda_classes"]


OURS: dict[str, Classify] = {
    f"`{rule}`": partial(in_mvflow, rule) for rule in ("robust_rda", "rda", "lda", "robust_qda")
}
PEERS: dict[str, Classify] = {
    "scikit-learn's shrinkage LDA": shrinkage_lda,
    "`Linda`": partial(linda, "mcd"),
    "`Linda` with MRCD": partial(linda, "mrcd"),
}


def error(table: RealTable, classify: Classify, fault: str) -> float:
    """The error under equal priors over all folds, or NaN if some fold has no fit. Test rows stay clean."""
    groups, rng = np.unique(table.groups, return_inverse=True)[1] + 1, table.rng()
    predicted = np.empty(len(groups))
    for train, test in folds(table):
        x = plant(table, train, fault, rng)[0].to_numpy()
        predicted[test] = classify(x, groups[train], table.x.to_numpy()[test])
    return np.nan if np.isnan(predicted).any() else weighted_error(groups, predicted)


def errors(tables: list[RealTable], classify: Classify) -> pd.DataFrame:
    """Tables × faults."""
    return pd.DataFrame([{fault: error(table, classify, fault) for fault in FAULTS} for table in tables])


def report(tables: list[RealTable]) -> bool:
    return show({name: errors(tables, classify) for name, classify in (OURS | PEERS).items()})


def show(found: dict[str, pd.DataFrame]) -> bool:
    """Each rule beside `robust_rda`, on the tables where it exists. Returns whether the targets hold."""
    ours, gains = found["`robust_rda`"], {}
    header("rule", "tables", "clean", "typos", "clusters", "`robust_rda` on those tables")
    for name, theirs in found.items():
        theirs = theirs.dropna()
        beside = ours.loc[theirs.index].mean()
        gains[name] = theirs["clean"].mean() - beside["clean"]
        line(name, len(theirs), *(f"{rate:.1%}" for rate in theirs.mean()), ", ".join(f"{r:.1%}" for r in beside))
    return bool(
        ours.notna().all(axis=None)
        and gains["`lda`"] >= LEAST_GAIN_ON_LDA
        and all(gains[name] > 0 for name in PEERS)
        and (ours["typo"] - ours["clean"]).mean() <= MOST_LOST_TO_TYPOS
    )
