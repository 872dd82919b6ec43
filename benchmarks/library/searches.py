"""Searches for variables, and for a rule's parameters."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline

import mvflow
from benchmarks.library.case import Case, Peer, in_r, shape
from benchmarks.tables import grouped
from mvflow.stats.core.sample import as_sample
from mvflow.stats.discriminant.regularised.shrinkage import candidates
from mvflow.stats.validation.folds import Scheme
from tests.datasets import load_xy

PATH_GOALS = {"lda": 50, "qda": 25}


def tall_paths(scale: float) -> Iterator[Case]:
    for rows, variables, groups in [(50_000, 8, 10), (20_000, 6, 30), (5_000, 6, 12)]:
        x, g = grouped(int(rows * scale), variables, groups)
        for rule, direction in product(PATH_GOALS, ("forward", "backward")):
            work = f"{direction} {rule} path by loo, {shape(x)}, {groups} groups"
            yield _path_case(work, x, g, rule, [direction])


def satellite_paths(scale: float) -> Iterator[Case]:
    x, g = load_xy("satellite")
    x = x.iloc[:, : max(int(x.shape[1] * scale), 4)]
    for rule in PATH_GOALS:
        yield _path_case(f"both {rule} paths by loo, satellite, {shape(x)}", x, g, rule, ["forward", "backward"])


def _path_case(work: str, x: pd.DataFrame, g: pd.Series, rule: str, directions: list[str]) -> Case:
    def visited() -> np.ndarray:
        paths = [mvflow.select(x, g, rule, direction, weights="rows").path for direction in directions]
        return np.array([x.columns.isin(subset) for path in paths for subset in path["variables"]]).T

    peer = Peer(f"a loop over `{rule}(CV = TRUE)`", PATH_GOALS[rule], in_r("visited", x, g, rule, *directions))
    return Case(work, visited, [peer], np.array_equal)


def kfold_path(scale: float) -> Iterator[Case]:
    def sklearn_path() -> float:
        lda = LinearDiscriminantAnalysis(solver="lsqr", priors=[0.5, 0.5])
        search = SequentialFeatureSelector(lda, n_features_to_select=x.shape[1] - 1, cv=folds, n_jobs=-1)
        kept = x.loc[:, search.fit(x, g).get_support()]
        return mvflow.error_rate(kept, g, scheme="kfold").rate

    x, g = load_xy("wdbc")
    x = x.iloc[:, : max(int(x.shape[1] * scale), 4)]
    _start_workers(x, g)
    folds = [(split.train.rows, split.test.rows) for split in Scheme("kfold").splits(as_sample(x, g))]
    yield Case(
        f"forward path by 10-fold, wdbc, {shape(x)}",
        lambda: mvflow.select(x, g, criterion="kfold", weights="rows").path["rate"].iloc[-2],
        [Peer("scikit-learn `SequentialFeatureSelector`", 50, sklearn_path)],
        lambda ours, theirs: abs(ours - theirs) < 0.01,  # it breaks ties by column order, so the paths part
    )


def rda(scale: float) -> Iterator[Case]:
    for rows, variables, groups in [(300, 8, 3), (int(6_000 * scale) + 300, 36, 6), (600, 100, 3)]:
        x, g = grouped(rows + 5_000, variables, groups)
        yield _rda_case(x[:rows], g[:rows], x[rows:], g[rows:])


def _rda_case(x: pd.DataFrame, g: pd.Series, new: pd.DataFrame, truth: pd.Series) -> Case:
    def is_as_accurate(ours: np.ndarray, theirs: np.ndarray) -> bool:
        """The rules differ, so ours must err on new rows at most 2 points more often."""
        return _error(ours.item(), new, truth) <= _error(theirs.item(), new, truth) + 0.02

    # scikit-learn has nothing between LDA and QDA, so each of our candidates becomes the nearer of the two.
    rules = [
        QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=candidate.diagonal)
        if candidate.own >= 0.5
        else LinearDiscriminantAnalysis(solver="lsqr", shrinkage=candidate.diagonal)
        for candidate in candidates(None, None)
    ]
    _start_workers(x, g)
    search = GridSearchCV(Pipeline([("rule", rules[0])]), {"rule": rules}, cv=5, n_jobs=-1)
    peer = Peer(f"scikit-learn `GridSearchCV`, {len(rules)} candidates", 20, partial(search.fit, x, g))
    work = f"tuned rda, {shape(x)}, {g.nunique()} groups"
    return Case(work, partial(mvflow.discriminant, x, g, "rda"), [peer], is_as_accurate)


def _start_workers(x: pd.DataFrame, g: pd.Series) -> None:
    """So that scikit-learn is not timed on starting its processes."""
    cross_val_score(LinearDiscriminantAnalysis(), x, g, n_jobs=-1)


def _error(rule: Any, new: pd.DataFrame, truth: pd.Series) -> float:
    return float(np.mean(np.asarray(rule.predict(new)) != truth))
