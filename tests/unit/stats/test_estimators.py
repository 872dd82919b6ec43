import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2

import mvflow
from tests.unit.stats import oracles
from tests.unit.stats.samples import ROBUST_ESTIMATORS, frame, table


def assert_follows_definition(x, estimator):
    center, covariance, support = oracles.estimate(x, estimator)
    fit = mvflow.estimate(x, estimator)
    sd = np.sqrt(covariance.diagonal())
    squared = oracles.squared(np.asarray(x), center, covariance)
    assert_array_equal(fit.support, support)
    assert_allclose((fit.center - center) / sd, 0, atol=1e-10)
    assert_allclose((fit.covariance - covariance) / np.outer(sd, sd), 0, atol=1e-10)
    assert_allclose(fit.correlation, covariance / np.outer(sd, sd), atol=1e-10)
    assert_allclose(fit.distances**2, squared, rtol=1e-8, atol=1e-12)
    assert_allclose(fit.distance(x), fit.distances, rtol=1e-10)


def contaminated(seed, n, p, share, distance, spread=1.0):
    """Normal rows with variances 1 to p. The first `share` of them are moved along the first axis."""
    x = np.random.default_rng(seed).normal(size=(n, p)) * np.sqrt(np.arange(1, p + 1))
    x[: int(share * n)] *= spread
    x[: int(share * n), 0] += distance
    return x


@pytest.mark.parametrize("estimator", ["classical", *ROBUST_ESTIMATORS])
class TestDefinition:
    @pytest.mark.parametrize("name", ["banknote", "penguins", "iris", "pima", "wdbc"])
    def test_on_each_group_of_real_tables(self, name, estimator):
        x, groups = table(name)
        for label, rows in x.groupby(groups):
            if label != "setosa":  # its petal width is tied on most rows
                assert_follows_definition(rows, estimator)

    def test_on_random_shapes_with_ties_and_outliers(self, estimator):
        for seed in range(24):
            random = np.random.default_rng(seed)
            p = int(random.integers(1, 7))
            x = contaminated(seed, int(random.integers(8 * p + 10, 150)), p, random.random() * 0.4, seed)
            assert_follows_definition(np.round(3 * x) if seed % 2 else x, estimator)

    def test_on_mirrored_rows_that_tie_at_the_median(self, estimator):
        half = np.random.default_rng(0).normal(size=(31, 3))
        assert_follows_definition(np.vstack([half, -half]) + 100.1, estimator)

    @pytest.mark.parametrize(("distance", "spread"), [(3, 1), (1e7, 1), (6, 0.01), (0, 1e6)])
    def test_on_tables_tall_enough_for_updates_and_threads(self, estimator, distance, spread, monkeypatch):
        monkeypatch.setenv("OMP_NUM_THREADS", "3")
        assert_follows_definition(contaminated(1, 50_001, 5, 0.2, distance, spread) + 1000, estimator)


@pytest.mark.parametrize("spread", [0.001, 1], ids=["clustered", "shifted"])
@pytest.mark.parametrize("p", [2, 4, 10])
def test_rmvn_recovers_the_clean_covariance_under_forty_percent_outliers(p, spread):
    fits = [mvflow.estimate(contaminated(seed, 2000, p, 0.4, 100, spread)) for seed in range(20)]
    sd = np.sqrt(np.arange(1, p + 1))
    far = chi2.ppf(0.975, p)
    assert all((fit.distances[:800] ** 2 > far).all() and not fit.support[:800].any() for fit in fits)
    # The mean of 20 variances from 1,200 rows has a standard error near 0.012.
    average = np.mean([fit.covariance for fit in fits], axis=0)
    assert_allclose(average / np.outer(sd, sd), np.eye(p), atol=0.05)
    assert_allclose(np.mean([fit.center for fit in fits], axis=0) / sd, 0, atol=0.03)


@pytest.mark.parametrize("estimator", ROBUST_ESTIMATORS)
def test_robust_estimators_need_two_rows_for_each_variable_and_two_more(estimator):
    x = frame(np.random.default_rng(0).normal(size=(10, 4)))
    assert mvflow.estimate(x, estimator).support.sum() >= 5
    with pytest.raises(mvflow.UnavailableError, match=r"sample size.* 9 rows.* 10"):
        mvflow.estimate(x[:9], estimator)


def test_fch_takes_the_other_attractor_when_the_median_ball_is_singular():
    random = np.random.default_rng(3)
    x = random.normal(size=(200, 3)) * [1, 1, 1000]
    x[np.argsort(np.abs(x[:, 2] - np.median(x[:, 2])))[:104], 2] = 0
    x[:, :2] *= np.where(x[:, 2:] == 0, 5, 1)
    with pytest.raises(mvflow.UnavailableError):
        mvflow.estimate(x, "mb")
    assert_array_equal(mvflow.estimate(x, "fch").support, oracles.concentrate(x, np.ones(200, bool), 5))
