"""Parallel analysis, varimax and the outlier map."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mvflow
from tests.unit.stats.samples import frame, grouped, table


def factors(n, p, k, seed=0):
    """Each variable loads on one of k factors."""
    random = np.random.default_rng(seed)
    return frame(random.normal(size=(n, k))[:, np.arange(p) % k] + random.normal(size=(n, p)))


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(("n", "p", "k"), [(300, 12, 3), (50_000, 8, 2), (40, 1500, 4)])
def test_parallel_analysis_counts_the_factors_whatever_the_units(n, p, k, scale):
    assert mvflow.pca(factors(n, p, k) * np.geomspace(1, 1000, p), scale=scale).parallel == k


@pytest.mark.parametrize(("n", "p", "estimator"), [(50, 6, "classical"), (15, 60, "classical"), (110, 10, "rmvn")])
def test_parallel_analysis_rarely_finds_a_component_in_noise(n, p, estimator):
    random = np.random.default_rng(0)
    assert np.mean([mvflow.pca(random.normal(size=(n, p)), estimator).parallel > 0 for _ in range(200)]) < 0.1


def test_the_thresholds_are_those_of_simulated_tables():
    noise = np.random.default_rng(0).normal(size=(2000, 6, 25))
    expected = np.quantile([np.linalg.eigvalsh(np.corrcoef(x))[::-1] for x in noise], 0.95, axis=0)
    assert_allclose(mvflow.pca(noise[0].T).parallel_table["threshold"], expected, rtol=0.03)


@pytest.mark.parametrize("shape", [(30, 1), (2, 5)])
def test_a_lone_component_stands_above_nothing(shape):
    fit = mvflow.pca(np.random.default_rng(0).normal(size=shape))
    assert fit.parallel == 0
    assert fit.varimax().shape == (shape[1], 1)
    assert (fit.outlier_map()["orthogonal_distance"] == 0).all()


def test_varimax_recovers_the_factors_and_keeps_what_the_components_explain():
    fit = mvflow.pca(factors(2000, 12, 3))
    rotated, unrotated = fit.varimax(), fit.correlations.iloc[:, :3]
    assert_allclose(rotated @ rotated.T, unrotated @ unrotated.T, atol=1e-12)
    assert rotated.idxmax(axis=1).factorize()[0].tolist() == [0, 1, 2] * 4


def test_varimax_leaves_a_start_at_which_its_criterion_is_least():
    rotated = mvflow.pca(factors(100, 2, 1)).varimax(2).to_numpy()  # two variables always load at 45 degrees
    assert sorted(rotated.argmax(axis=1)) == [0, 1]
    assert rotated.max(axis=1).min() > 0.95


@pytest.mark.parametrize("k", [0, 2.5, 5])
@pytest.mark.parametrize("method", ["varimax", "outlier_map"])
def test_a_number_of_components_that_cannot_be_is_refused(method, k):
    with pytest.raises(mvflow.InputError, match="`k` is"):
        getattr(mvflow.pca(factors(5, 20, 2)), method)(k)


@pytest.mark.parametrize(("n", "p"), [(400, 8), (40, 300)])
def test_the_map_tells_the_kinds_of_outlier_apart(n, p):
    x = factors(n, p, 1)
    along, away = np.full(p, 12), np.resize([9, -9], p)
    x.iloc[:3] = np.array([along, away, along + away], float)
    fit = mvflow.pca(x, "auto")
    found = fit.outlier_map(1)
    assert found["score_distance"].gt(found["score_cutoff"])[:3].tolist() == [True, False, True]
    assert found["kind"][1:3].tolist() == ["orthogonal", "bad leverage"]
    remainder = (x - fit.center) / fit.scale - np.outer(fit.scores["PC1"], fit.rotation["PC1"])
    assert_allclose(found["orthogonal_distance"], np.linalg.norm(remainder, axis=1))


def test_the_cutoffs_pass_few_normal_rows():
    shares = mvflow.pca(factors(20_000, 10, 2)).outlier_map(2)["kind"].value_counts(normalize=True)
    assert_allclose(shares[["good leverage", "orthogonal"]], 0.025, atol=0.005)


@pytest.mark.parametrize("name", ["biopsy", "fgl", "sonar"])
@pytest.mark.parametrize("by_group", [False, True])
def test_robust_pca_exists_on_tables_that_defeat_rmvn(name, by_group):
    x, groups = table(name)
    fit = mvflow.pca(x, "auto", groups=groups if by_group else None)
    assert_allclose(fit.sdev**2, np.linalg.eigvalsh(x[fit.support].corr())[::-1], atol=1e-10)


def test_a_variable_that_is_constant_on_the_support_shows_only_on_the_map():
    x = factors(60, 5, 1).assign(rare=0.0, same=0.3)
    x.iloc[:2] += np.array([50, 0, 0, 0, 0, 1, 0])
    fit = mvflow.pca(x, "auto")
    assert_allclose(fit.sdev[:5] ** 2, np.linalg.eigvalsh(x[fit.support].iloc[:, :5].corr())[::-1])
    assert "'rare' and 'same'" in fit.remarks()[0]
    assert fit.parallel == 1
    assert_allclose(fit.varimax(2).loc[["rare", "same"]], 0, atol=1e-12)
    assert_allclose(fit.outlier_map(5)["orthogonal_distance"], x["rare"] / x["rare"].std())


def test_the_result_keeps_the_groups_to_draw():
    x, groups = grouped(0)
    assert mvflow.pca(x, groups=groups).groups.tolist() == groups.tolist()
    assert mvflow.pca(x).groups is None
