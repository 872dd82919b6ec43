"""Searches of tables with categories and gaps."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mvflow
from mvflow.stats.prepare.training import training_sample
from mvflow.stats.validation.folds import Scheme
from tests.datasets import require_r


def mixed(rows=240, k=2, seed=0):
    random = np.random.default_rng(seed)
    groups = np.arange(rows) % k
    values = random.normal(size=(rows, 6)) + np.outer(groups, [0.9, 0, 1.1, 0.5, 0.4, 0])
    x = pd.DataFrame({"a": values[:, 0], "b": values[:, 1]})
    for name, column, levels in [("three", 2, 3), ("four", 3, 4), ("two", 4, 2), ("idle", 5, 3)]:
        x[name] = pd.Categorical(pd.qcut(values[:, column], levels, labels=False))
    return x, groups


def assert_each_step_is_the_best(x, groups, rule, direction, scheme):
    def errors(subset):
        try:
            return mvflow.error_rate(x[subset], groups, rule, scheme, folds=3).errors
        except mvflow.UnavailableError:
            return np.inf

    path = mvflow.select(x, groups, rule, direction, scheme, folds=3).path
    subsets = path["variables"].tolist()
    assert path["errors"].tolist() == [errors(subset) for subset in subsets]
    for before, found in zip(subsets, path["errors"][1:], strict=False):
        added = [[*before, name] for name in x if name not in before]
        removed = [[other for other in before if other != name] for name in before]
        assert found == min(map(errors, added if direction == "forward" else removed))
    assert len(path) == x.shape[1]


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    ("rule", "scheme"), [("lda", "loo"), ("qda", "loo"), ("qda", "kfold"), ("logistic", "holdout")]
)
def test_a_category_enters_and_leaves_as_one(rule, scheme, direction):
    assert_each_step_is_the_best(*mixed(), rule, direction, scheme)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_categories_that_imply_others_or_have_no_common_level_are_searched_too(direction):
    x, groups = mixed()
    x = x[["a", "four", "idle"]].assign(half=pd.Categorical(x["four"].cat.codes // 2), id=pd.Categorical(x.index))
    assert_each_step_is_the_best(x, groups, "lda", direction, "loo")
    assert "id" not in mvflow.select(x, groups, direction=direction, criterion="wilks").selected


@pytest.mark.parametrize("k", [2, 3, 5])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_the_partial_f_of_a_category_is_that_of_r_for_its_indicators(k, direction):
    r = require_r()
    test = r.r("""function(groups, kept, moved) {
        g <- factor(groups); n <- length(g)
        y <- matrix(moved, n); before <- matrix(c(rep(1, n), kept), n)
        if (ncol(y) == 1) unlist(anova(lm(y ~ before + g))["g", 4:5])
        else summary(manova(y ~ before + g), test = "Wilks")$stats["g", c(3, 6)]
    }""")
    x, groups = mixed(k=k)

    def columns(names):
        return r.FloatVector(pd.get_dummies(x[names], drop_first=True).to_numpy(float).ravel("F") if names else [])

    path = mvflow.select(x, groups, direction=direction, criterion="wilks", max_variables=4).path.dropna()
    assert len(path) > 1
    for step in path.itertuples():
        name = step.change.split()[1]
        others = [other for other in step.variables if other != name]
        expected = test(r.IntVector(groups), columns(others), columns([name]))
        assert_allclose([step.f, step.p_value], list(expected), rtol=1e-6)


@pytest.mark.parametrize("rule", ["lda", "qda", "rda"])
def test_the_nested_error_learns_levels_and_imputation_inside_each_fold(rule):
    x, groups = mixed(120)
    x = x[["a", "b", "three"]].mask(np.random.default_rng(1).random((120, 3)) < 0.15)
    settings = {"rule": rule, "folds": 2, "gaps": "impute"}
    found = mvflow.nested_error(x, groups, **settings)
    for split in Scheme("kfold", 2).splits(training_sample(x, groups, gaps="impute")):
        test = split.test.rows
        rest, labels = x.drop(test), np.delete(groups, test)
        refit = mvflow.discriminant(rest[mvflow.select(rest, labels, **settings).selected], labels, rule, gaps="impute")
        assert_allclose(found.posterior.loc[test], refit.posterior(x.loc[test]))


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_variable_gets_no_credit_for_gaps_that_others_would_fill(direction):
    random = np.random.default_rng(2)
    groups = np.arange(600) % 2
    signal = random.normal(size=600) + 3 * groups
    x = pd.DataFrame({"patchy": np.where(random.random(600) < 0.7, np.nan, signal)})
    x = x.assign(rough=signal + 0.5 * random.normal(size=600), idle=random.normal(size=600))
    found = mvflow.select(x, groups, direction=direction, gaps="impute")
    assert "rough" in found.selected
    for step in found.path.itertuples():
        alone = mvflow.error_rate(x[step.variables], groups, scheme="kfold", gaps="impute")
        assert abs(step.rate - alone.rate) < 0.015
