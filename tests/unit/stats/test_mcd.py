"""The MCD, OGK and MRCD: their kernels against plain computations, their invariances and their refusals."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import mvflow
from mvflow.stats.covariance.estimators.mcd import MCD
from mvflow.stats.covariance.qn import kth_gap
from mvflow.stats.covariance.starts import nearest

ESTIMATORS = ["mcd", "ogk", "mrcd"]


def correlated(rows, variables, seed=0):
    random = np.random.default_rng(seed)
    mixing = np.eye(variables) + random.normal(size=(variables, variables)) / np.sqrt(variables)
    return pd.DataFrame(random.normal(size=(rows, variables)) @ mixing).add_prefix("v")


VECTORS = {
    "normal": lambda random, shape: random.normal(size=shape),
    "heavy tails": lambda random, shape: random.standard_cauchy(shape) ** 3,
    "rounded": lambda random, shape: random.normal(size=shape).round(1),
    "five values": lambda random, shape: random.integers(0, 5, shape).astype(float),
    "two values": lambda random, shape: random.integers(0, 2, shape).astype(float),
    "missing code": lambda random, shape: np.where(random.random(shape) < 0.3, 1e20, random.normal(size=shape)),
    "far from zero": lambda random, shape: random.normal(size=shape).round(3) + 1e6,
}


@pytest.mark.parametrize("kind", VECTORS)
@pytest.mark.parametrize("n", [5, 41, 100, 333])
def test_counted_gap_is_the_listed_one(kind, n):
    ordered = np.sort(VECTORS[kind](np.random.default_rng(n), (25, n)))
    k = (n // 2 + 1) * (n // 2) // 2
    low, high = np.triu_indices(n, 1)
    listed = np.sort(ordered[:, high] - ordered[:, low])[:, k - 1]
    assert kth_gap(ordered, k) == pytest.approx(listed, rel=1e-12, abs=0)


def test_distances_tied_but_for_rounding_are_taken_in_order():
    assert nearest(np.array([2 + 1e-15, 1, 2, 2 - 1e-15, 5]), 2).tolist() == [True, True, False, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_mcd_of_one_variable_is_exact(seed):
    values = np.append(np.random.default_rng(seed).standard_t(2, 10), -1e12)
    best = min(combinations(range(11), 6), key=lambda rows: values[list(rows)].var())
    assert tuple(np.flatnonzero(MCD().best_subset(values[:, None]).support)) == best


@pytest.mark.parametrize(("estimator", "shape"), [*((name, (80, 5)) for name in ESTIMATORS), ("mrcd", (24, 60))])
def test_units_and_order_do_not_matter(estimator, shape):
    x, random = correlated(*shape), np.random.default_rng(1)
    units = 10 ** random.uniform(-8, 8, shape[1]) * random.choice([-1, 1], shape[1])
    changed = ((x + 100) * units).iloc[random.permutation(shape[0]), random.permutation(shape[1])]
    distances = mvflow.estimate(changed, estimator).distances.sort_index()
    assert distances.to_numpy() == pytest.approx(mvflow.estimate(x, estimator).distances, rel=1e-8)


@pytest.mark.parametrize(("estimator", "shape"), [*((name, (80, 5)) for name in ESTIMATORS), ("mrcd", (30, 60))])
@pytest.mark.parametrize("size", [30, 1e9, 1e40])
def test_outliers_of_any_size_are_the_farthest_rows(estimator, shape, size):
    x = correlated(*shape)
    x.iloc[:3] = size
    x.iloc[3, 1] = -size
    fit = mvflow.estimate(x, estimator)
    assert not fit.support[:4].any()
    assert set(fit.distances.nlargest(4).index) == {0, 1, 2, 3}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_threads_do_not_change_the_fit(estimator, monkeypatch):
    x, fits = correlated(4_000, 12), []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        fits.append(mvflow.estimate(x, estimator).covariance)
    assert fits[0].equals(fits[1])


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("levels", [(5, 6), (4, 5, 7)])
def test_designed_grid_whose_variables_are_exactly_uncorrelated(estimator, levels):
    x = pd.DataFrame(product(*map(range, levels)))
    distances = mvflow.estimate(x, estimator).distances
    assert mvflow.estimate(x.iloc[:, ::-1], estimator).distances.to_numpy() == pytest.approx(distances)


def test_mrcd_says_how_much_it_shrinks_and_only_when_it_does():
    assert "shrunk by" in repr(mvflow.estimate(correlated(20, 40), "mrcd"))
    x = np.random.default_rng(0).normal(size=(200, 3))
    assert "shrunk" not in repr(mvflow.estimate(x, "mrcd"))


def test_mrcd_exists_with_a_dependent_variable():
    x = correlated(60, 3).eval("total = v0 + v1")
    assert np.linalg.eigvalsh(mvflow.estimate(x, "mrcd").correlation).min() > 0.01


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_constant_variable_is_named(estimator):
    with pytest.raises(mvflow.UnavailableError, match="'flat' is constant"):
        mvflow.estimate(correlated(40, 3).assign(flat=0.1), estimator)


@pytest.mark.parametrize("estimator", ["mcd", "ogk"])
def test_dependent_variable_is_named(estimator):
    with pytest.raises(mvflow.UnavailableError, match="'total' is a linear combination of 'v0' and 'v1'"):
        mvflow.estimate(correlated(60, 3).eval("total = v0 + v1"), estimator)


@pytest.mark.parametrize(("estimator", "rows", "needed"), [("mcd", 9, 10), ("ogk", 9, 10), ("mrcd", 4, 5)])
def test_too_few_rows(estimator, rows, needed):
    with pytest.raises(mvflow.UnavailableError, match=f"too small: {rows} rows.* takes {needed}"):
        mvflow.estimate(correlated(rows, 4), estimator)


def test_mrcd_of_mostly_equal_rows_is_refused():
    x = correlated(30, 3)
    x.iloc[:20] = 1.0
    with pytest.raises(mvflow.UnavailableError, match="tied"):
        mvflow.estimate(x, "mrcd")


@pytest.mark.parametrize("name", ["mcd", "mrcd"])
@pytest.mark.parametrize("fraction", [0.4, 75, "0.75", True, None, np.nan])
def test_bad_fraction(name, fraction):
    with pytest.raises(mvflow.InputError, match=r"`fraction`.* from 0\.5 to 1"):
        mvflow.estimate(correlated(40, 2), {"name": name, "fraction": fraction})


@pytest.mark.parametrize("estimator", [{"name": "mcd", "fraction": 0.75}, "ogk", "mrcd"], ids=str)
def test_model_keeps_its_estimator_and_its_answers(estimator, tmp_path):
    x, species = mvflow.example("penguins")
    model = mvflow.fit_model(x, species, "qda", estimator)
    mvflow.save_model(model, tmp_path / "model.json")
    classified = mvflow.load_model(tmp_path / "model.json").classify(x)
    pd.testing.assert_frame_equal(classified, model.classify(x))
    assert (classified.iloc[:, 0] == species).mean() > 0.9
