import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest

import mvflow
from mvflow.stats.core.sample import as_sample
from mvflow.stats.covariance.estimators.rmvn import RMVN
from mvflow.stats.coverage import held_out_coverage
from tests.unit.stats import oracles
from tests.unit.stats.samples import REGIONS, ROBUST_ESTIMATORS, grouped, table


@pytest.mark.parametrize("alpha", [0.05, 0.1, 0.25])
@pytest.mark.parametrize("kind", REGIONS)
@pytest.mark.parametrize("name", ["banknote", "skewed 1", "tied 2"])
def test_regions_follow_their_definitions(name, kind, alpha):
    x, _ = table(name)
    region = mvflow.prediction_region(x[::2], kind, alpha)
    robust = kind in ("semiparametric", "parametric")
    center, covariance, _ = oracles.estimate(x[::2], "rmvn" if robust else "classical")
    cutoff = oracles.squared_cutoff(x[::2], kind, alpha)
    assert region.cutoff**2 == pytest.approx(cutoff, rel=1e-10)
    inside = oracles.squared(x.to_numpy(), center, covariance) <= cutoff * oracles.TIE
    assert_array_equal(region.contains(x), inside)


@pytest.mark.parametrize("n", [150, 1500, 2500])
@pytest.mark.parametrize("alpha", [0.1, 0.2])
def test_the_level_correction_fades_with_the_sample_size(n, alpha):
    x = np.random.default_rng(n).normal(size=(n, 2))
    cutoff = mvflow.prediction_region(x, "parametric", alpha).cutoff
    assert cutoff**2 == pytest.approx(oracles.squared_cutoff(x, "parametric", alpha))


@pytest.mark.parametrize(("n", "alpha"), [(9, 0.1), (19, 0.05), (9, 0.7), (99, 0.45), (49, 0.18)])
def test_the_jackknife_rank_is_exact_where_floats_would_round_up(n, alpha):
    x = np.random.default_rng(n).normal(size=(n, 2))
    cutoff = mvflow.prediction_region(x, "jackknife", alpha).cutoff
    assert cutoff**2 == pytest.approx(oracles.squared_cutoff(x, "jackknife", alpha), rel=1e-10)


def test_the_jackknife_region_is_unavailable_when_its_rank_exceeds_the_rows():
    with pytest.raises(mvflow.UnavailableError, match=r"8 rows.* at least 9"):
        mvflow.prediction_region(np.random.default_rng(0).normal(size=(8, 2)), "jackknife")


@pytest.mark.parametrize("kind", ["nonparametric", "jackknife"])
def test_a_region_of_no_size_is_unavailable(kind):
    with pytest.raises(mvflow.UnavailableError):
        mvflow.prediction_region(np.r_[np.zeros(98), 1, -1], kind)


@pytest.mark.parametrize(("p", "unit_ball"), [(1, 2), (2, np.pi), (3, 4 * np.pi / 3), (4, np.pi**2 / 2)])
def test_volume_is_that_of_the_ellipsoid(p, unit_ball):
    x, _ = grouped(p, p=p)
    region = mvflow.prediction_region(x)
    half_axes = region.cutoff * np.sqrt(np.linalg.eigvalsh(x.cov()))
    assert np.exp(region.log_volume) == pytest.approx(unit_ball * half_axes.prod())


@pytest.mark.parametrize("estimator", ROBUST_ESTIMATORS)
def test_robust_regions_take_any_estimator(estimator):
    x, _ = table("skewed 3")
    region = mvflow.prediction_region(x, "semiparametric", estimator=estimator)
    assert_allclose(region.covariance, oracles.estimate(x, estimator)[1])


def test_held_out_coverage_leaves_out_whole_blocks():
    x, groups = grouped(4, sizes=(80, 60), p=3)
    blocks = np.arange(len(x)) % 7  # fewer blocks than folds, so each is a fold
    found, failures = held_out_coverage(as_sample(x, groups, blocks), 1, REGIONS, 0.1, RMVN(), 1)
    rows, blocks = x[groups == "g1"], blocks[groups == "g1"]
    assert not failures
    for kind in REGIONS:
        inside = sum(
            mvflow.prediction_region(rows[blocks != b], kind).contains(rows[blocks == b]).sum() for b in range(7)
        )
        interval = binomtest(inside, 60).proportion_ci(method="wilson")
        assert_allclose(found.loc[kind, ["coverage", "low", "high"]].tolist(), [inside / 60, *interval])


def test_the_simulation_calls_regions_liberal_or_conservative():
    found = mvflow.simulate_coverage(200, 2, "lognormal", samples=60)
    assert found["verdict"][["parametric", "jackknife"]].tolist() == ["liberal", "consistent"]
    # Wide outliers inflate the covariance, so at a low level the χ² region holds too much.
    found = mvflow.simulate_coverage(200, 2, "contaminated", alpha=0.5, samples=60)
    assert found["verdict"]["classical"] == "conservative"


def test_the_simulation_is_seeded():
    first, again, other = (mvflow.simulate_coverage(30, 2, samples=5, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_the_default_region_holds_its_share_of_new_rows_with_few_rows_for_each_variable():
    samples = np.random.default_rng(1).normal(size=(60, 250, 20))
    assert np.mean([mvflow.prediction_region(x[:50]).contains(x[50:]).mean() for x in samples]) == pytest.approx(
        0.9, abs=0.02
    )
