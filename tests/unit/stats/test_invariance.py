"""Changes to a table that must not change a method's answer. Results are compared by their labels."""

import numpy as np
import pandas as pd
import pytest

import mvflow
from tests.unit.stats.samples import GAUSSIAN_RULES, REGIONS, ROBUST_ESTIMATORS, ROBUST_RULES, RULES, grouped

CHANGES = {
    "row order": lambda x, random: x.sample(frac=1, random_state=random),
    "column order": lambda x, random: x.iloc[:, ::-1],
    "shift": lambda x, random: x + random.normal(0, 1000, x.shape[1]),
    "one unit": lambda x, random: x * 10 ** random.uniform(-8, 8),
    "units": lambda x, random: x * 10 ** random.uniform(-6, 6, x.shape[1]),
}


def classified(rule):
    def result(x, groups):
        fit = mvflow.discriminant(x, groups, rule)
        return pd.concat([fit.predict(x), fit.posterior(x) if fit.has_posterior else None], axis=1)

    return result


def estimated(estimator):
    def result(x, groups):
        fit = mvflow.estimate(x, estimator)
        return pd.concat([fit.support, fit.distances], axis=1)

    return result


def region(kind):
    def result(x, groups):
        fit = mvflow.prediction_region(x, kind)
        return fit.contains(x).to_frame().assign(cutoff=fit.cutoff)

    return result


def components(estimator):
    def result(x, groups):
        fit = mvflow.pca(x, estimator)
        return pd.concat({"rotation": fit.rotation, "scores": fit.scores.rename(str)})

    return result


def canonical(estimator, signed):
    def result(x, groups):
        fit = mvflow.cca(x.drop(columns=["a", "b"]), x.drop(columns=["c", "d", "e"]), estimator)
        return fit.cross_structure if signed else fit.cross_structure.abs()

    return result


def selected(*arguments):
    def result(x, groups):
        path = mvflow.select(x, groups, *arguments).path
        return path[["change", "errors", "wilks_lambda", "chosen"]]

    return result


METHODS = (
    {rule: classified(rule) for rule in RULES + ROBUST_RULES}
    | {estimator: estimated(estimator) for estimator in ["classical", *ROBUST_ESTIMATORS]}
    | {f"{kind} region": region(kind) for kind in REGIONS}
    | {"pca": components("classical"), "robust pca": components("rmvn")}
    | {"cca": canonical("classical", False), "signs of cca": canonical("classical", True)}
    | {"robust cca": canonical("rmvn", True)}
    | {
        f"{direction} {rule} by {criterion}": selected(rule, direction, criterion)
        for rule in GAUSSIAN_RULES
        for direction in ("forward", "backward")
        for criterion in ("loo", "apparent", "wilks")
    }
)
# These rest on Euclidean distances, or on the largest raw coefficient, so each variable's own unit matters.
NEED_ONE_UNIT = {"mb", "fch", "rfch", "rmvn", "ddiscr2", *ROBUST_RULES, "robust pca", "robust cca"}
NEED_ONE_UNIT |= {"semiparametric region", "parametric region", "signs of cca"}


@pytest.mark.parametrize(
    ("method", "change"), [(m, c) for m in METHODS for c in CHANGES if c != "units" or m not in NEED_ONE_UNIT]
)
def test_the_answer_stays(method, change):
    for seed in range(3):
        x, groups = grouped(seed, (45, 60), p=5)
        x = [x, np.exp(x / 2), np.round(2 * x)][seed]
        changed = CHANGES[change](x, np.random.default_rng(seed))
        before, after = METHODS[method](x, groups), METHODS[method](changed, groups[changed.index])
        pd.testing.assert_frame_equal(after.sort_index(), before.sort_index(), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_variables_that_tie_in_every_way_are_taken_by_name(direction):
    x, groups = grouped(1, (20, 20), p=2)
    x, groups = pd.concat([x, x.set_axis(["b", "a"], axis=1)]), pd.concat([groups, groups])
    paths = [mvflow.select(x[list(order)], groups, direction=direction).path for order in ("ab", "ba")]
    assert paths[0]["change"].tolist() == paths[1]["change"].tolist()


@pytest.mark.parametrize(
    "result",
    [
        lambda x, groups: mvflow.estimate(x).support,
        lambda x, groups: mvflow.pca(x, "rmvn", groups=groups).scores,
        lambda x, groups: mvflow.error_rate(x, groups, "qda").posterior,
        lambda x, groups: mvflow.discriminant(x, groups, "logistic").coefficients,
        lambda x, groups: mvflow.nested_error(x, groups, folds=3).predicted,
    ],
    ids=["rmvn", "pca", "loo", "logistic", "nested"],
)
def test_the_number_of_threads_changes_nothing(result, monkeypatch):
    x, groups = grouped(1, (40_000, 35_000))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = result(x, groups)
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    pd.testing.assert_frame_equal(pd.DataFrame(result(x, groups)), pd.DataFrame(alone), rtol=1e-12, atol=1e-12)
