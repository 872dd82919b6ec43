"""The test that two blocks of variables are related."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f

import mvflow
from tests.unit.stats.samples import grouped


def unrelated(seed, n=50, p=5):
    return np.random.default_rng(seed).normal(size=(2, n, p))


def test_the_high_robust_correlations_of_noise_are_no_relation():
    fits = [mvflow.cca(*unrelated(seed), "rmvn") for seed in range(20)]
    assert np.median([fit.correlations.iloc[0] for fit in fits]) > 0.7
    assert sum(fit.p_value < 0.05 for fit in fits) <= 2
    assert sum("no relation found" in fit.headline() for fit in fits) >= 18
    assert np.median([fit.test.permutations for fit in fits]) < 100


@pytest.mark.parametrize("estimator", ["rmvn", "auto"])
def test_a_relation_that_outliers_hide_is_found_and_one_that_they_fake_is_not(estimator):
    x, y = unrelated(2, 80, 2)
    faked = [np.vstack([block, np.full((3, 2), 30)]) for block in (x, y)]
    assert mvflow.cca(*faked).p_value < 1e-6
    assert mvflow.cca(*faked, estimator).p_value > 0.05
    x, y = x[:, 0], x[:, 0] + y[:, 0] / 2
    x[:2], y[2:4] = 100, 100
    assert mvflow.cca(x, y).p_value > 0.05
    assert mvflow.cca(x, y, estimator).p_value == 0.001


@pytest.mark.parametrize("estimator", ["classical", "rmvn"])
def test_groups_that_only_differ_in_their_means_make_no_relation(estimator):
    groups = np.arange(120) % 2
    fits = [mvflow.cca(*(unrelated(s, 120, 2) + 6 * groups[:, None]), estimator, groups) for s in range(10)]
    assert min(fit.correlations.iloc[0] for fit in fits) > 0.9
    assert sum(fit.p_value < 0.05 for fit in fits) <= 1


def test_with_groups_the_classical_test_is_the_analysis_of_covariance():
    x, groups = grouped(0)
    indicators = np.eye(3)[groups.factorize()[0]]
    without, full = (
        np.linalg.lstsq(d, x["a"])[1][0] for d in (indicators, np.column_stack([indicators, x.iloc[:, 1:]]))
    )
    expected = f.sf((without - full) / 3 / (full / 94), 3, 94)
    assert mvflow.cca(x["a"], x.iloc[:, 1:], groups=groups).p_value == pytest.approx(expected)


@pytest.mark.parametrize("estimator", ["classical", "rmvn"])
def test_copies_of_rows_in_a_block_add_no_evidence(estimator):
    x, y = unrelated(3, 40, 2)
    copies = np.repeat(np.arange(40), 4)
    found = mvflow.cca(x[copies], y[copies], estimator, blocks=copies)
    assert found.p_value == pytest.approx(mvflow.cca(x, y, estimator).p_value)


def test_too_few_blocks_allow_no_test():
    fit = mvflow.cca(*unrelated(0), blocks=np.arange(50) % 4, groups=np.arange(50) // 5)
    assert fit.p_value is None
    assert "too few" in fit.headline()


def test_the_seed_and_not_the_groups_names_decides_the_permutations():
    (x, y), groups = unrelated(4, 60, 2), np.arange(60) % 2
    first, renamed, other = (
        mvflow.cca(x, y, "rmvn", g, seed=s).test for g, s in [(groups, 1), (-groups, 1), (groups, 2)]
    )
    assert first.p_value == renamed.p_value != other.p_value


def test_a_tall_table_keeps_the_power_of_all_its_rows():
    x, y = unrelated(5, 60_000, 1)
    assert mvflow.cca(x, y, "rmvn").p_value > 0.05
    assert mvflow.cca(x, y + 0.03 * x, "rmvn").p_value == 0.001


def test_the_result_keeps_enough_rows_to_draw():
    x, groups = grouped(0, (20_000, 100))
    fit = mvflow.cca(x[["a", "b"]], x[["c", "d"]], "rmvn", groups)
    drawn = x.loc[fit.groups.index]
    assert len(drawn) < 6000
    assert fit.groups.tolist() == groups[drawn.index].tolist()
    assert 0.9 < fit.support.mean() < 1
    assert_allclose(fit.variates, fit.transform(drawn, drawn))
