"""The outlier screen: published outliers, false alarms, planted faults, invariance and awkward tables."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mvflow
from mvflow.stats.core.sample import as_sample
from mvflow.stats.covariance.screen import bulk
from mvflow.stats.covariance.screen.groups import kept
from mvflow.stats.covariance.screen.rows import MOST_FITTED_ROWS, screen
from mvflow.stats.prepare.training import training_sample
from tests.datasets import from_r, load_xy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def correlated(random, n, p, correlation=0.7):
    """Standard normal variables that share one factor."""
    return np.sqrt(correlation) * random.normal(size=(n, 1)) + np.sqrt(1 - correlation) * random.normal(size=(n, p))


def flagged_rows(x, groups=None):
    """Numbered from 1, as they are in print."""
    return (np.flatnonzero(mvflow.outliers(x, groups).flagged) + 1).tolist()


class TestPublishedOutliers:
    @pytest.mark.parametrize(
        ("package", "name", "columns", "expected"),
        [
            ("robustbase", "hbk", slice(3), list(range(1, 15))),
            ("robustbase", "hbk", slice(4), list(range(1, 15))),
            ("robustbase", "wood", slice(5), [4, 6, 8, 19]),
            ("robustbase", "starsCYG", slice(2), [11, 20, 30, 34]),
            ("rrcov", "octane", slice(1, None), [25, 26, 36, 37, 38, 39]),
        ],
    )
    def test_are_found_and_no_others(self, package, name, columns, expected):
        assert flagged_rows(from_r(package, name).iloc[:, columns]) == expected

    def test_the_second_forger_is_called_a_cluster(self):
        x, status = load_xy("banknote")
        found = mvflow.outliers(x, status)
        second_forger = [111, 116, 138, 148, 160, 161, 162, 167, 168, 171, 180, 182, 187, 192, 194]
        assert (np.flatnonzero(found.flagged & (status == "counterfeit")) + 1).tolist() == second_forger
        assert (np.flatnonzero(found.clustered) + 1).tolist() == second_forger
        assert all({"Bottom", "Diagonal"} & set(names) for names in found.reasons[found.clustered[found.flagged]])
        assert "15 flagged rows of group 'counterfeit' lie together" in repr(found)


class TestCleanRows:
    @pytest.mark.parametrize(("n", "p"), [(20, 4), (22, 9), (50, 10), (100, 20), (40, 100), (35, 300)])
    @pytest.mark.parametrize(("shape", "most"), [(np.asarray, 0.015), (np.exp, 0.045)], ids=["normal", "lognormal"])
    def test_are_seldom_flagged(self, n, p, shape, most):
        random = np.random.default_rng(n)
        assert np.mean([screen(shape(correlated(random, n, p))).flagged for _ in range(4000 // n)]) <= most

    @pytest.mark.parametrize(("n", "p"), [(30, 2), (30, 8), (200, 1), (200, 5)])
    @pytest.mark.parametrize(
        "draw",
        [
            lambda random, size: random.random(size) < 0.1,
            lambda random, size: np.clip(np.round(random.normal(3, 0.9, size)), 1, 5),
            lambda random, size: random.poisson(0.7, size),
            lambda random, size: random.exponential(size=size) * (random.random(size) < 0.52),
        ],
        ids=["binary", "ratings", "counts", "nearly half zeros"],
    )
    def test_ties_make_no_outliers(self, n, p, draw):
        random = np.random.default_rng(p)
        assert np.mean([screen(draw(random, (n, p)).astype(float)).flagged for _ in range(30)]) <= 0.045

    def test_a_very_rare_level_is_no_outlier(self):
        x = np.zeros((10_000, 1))
        x[:4] = 1
        assert flagged_rows(x) == []


class TestFaults:
    @pytest.mark.parametrize(("n", "p"), [(12, 3), (40, 1), (60, 6), (25, 400)])
    @pytest.mark.parametrize("size", [40, -40, 1e12, 1e100])
    def test_a_typo_is_found_with_its_variable(self, n, p, size):
        x = pd.DataFrame(correlated(np.random.default_rng(p), n, p)).add_prefix("x").add_prefix("row", axis=0)
        x.iloc[7, -1] += size
        found = mvflow.outliers(x)
        assert found.reasons.to_dict() == {"row7": [x.columns[-1]]}
        assert_array_equal(found.flagged, found.distances > found.cutoffs)

    @pytest.mark.parametrize("others", [[1] * 20, [1, 2, 1, 3], np.linspace(0.1, 5, 30)])
    def test_a_gross_value_is_found_in_a_variable_that_is_mostly_zero(self, others):
        x = np.random.default_rng(0).uniform(size=(100, 3))
        x[:, 1] = 0
        x[: len(others), 1] = others
        x[99, 1] = 99
        assert mvflow.outliers(x).reasons.to_dict() == {99: [1]}

    def test_a_row_that_only_breaks_a_correlation_is_found_with_both_variables(self):
        random = np.random.default_rng(0)
        x = np.hstack([correlated(random, 100, 2, 0.95), random.normal(size=(100, 3))])
        x[0] = [1.5, -1.5, 0, 0, 0]
        assert sorted(mvflow.outliers(x).reasons[0]) == [0, 1]

    @pytest.mark.parametrize("share", [0.1, 0.2, 0.33, 0.4])
    @pytest.mark.parametrize(("n", "p"), [(100, 5), (60, 150)])
    def test_a_cluster_does_not_pass_for_skewness(self, n, p, share):
        x = correlated(np.random.default_rng(0), n, p, 0.3)
        moved = np.arange(n) < share * n
        x[moved, : p // 2 + 1] += 6
        found = mvflow.outliers(x)
        assert_array_equal(found.flagged, moved)
        assert_array_equal(found.clustered, moved)

    def test_many_separate_typos_are_no_cluster(self):
        x = np.random.default_rng(0).normal(size=(100, 10))
        x[np.arange(30), np.arange(30) % 10] += 50
        found = mvflow.outliers(x)
        assert found.flagged[:30].all() and not found.clustered.any() and found.remarks() == []

    def test_a_tall_table_is_judged_on_every_row(self, monkeypatch):
        x = correlated(np.random.default_rng(0), 3 * MOST_FITTED_ROWS, 4)
        x[::10, 0] += 3
        x[::10, 1] -= 3
        monkeypatch.setenv("OMP_NUM_THREADS", "3")
        found = mvflow.outliers(x)
        assert found.flagged[::10].mean() > 0.98 and np.delete(found.flagged, slice(None, None, 10)).mean() < 0.005
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
        assert_array_equal(mvflow.outliers(x).distances, found.distances)


@pytest.mark.parametrize("name", ["wdbc", "fgl", "biopsy", "sonar", "pima", "iris"])
def test_units_and_the_order_of_rows_and_columns_do_not_matter(name):
    x, groups = load_xy(name)
    random = np.random.default_rng(0)
    factors = 10.0 ** random.integers(-9, 9, x.shape[1]) * random.choice([-1.8, 2.54], x.shape[1])
    changed = ((x + 32) * factors).sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    before, after = mvflow.outliers(x, groups), mvflow.outliers(changed, groups[changed.index])
    assert_allclose(after.distances.sort_index(), before.distances, rtol=1e-5)
    assert_array_equal(after.flagged.sort_index(), before.flagged)


@pytest.mark.parametrize(("n", "p"), [(40, 3), (12, 30)])
def test_distances_are_those_of_a_plain_refit_without_the_row(n, p):
    z = correlated(np.random.default_rng(0), n, p)
    z[0] += 100
    found = bulk.find_bulk(z, np.arange(n) > 0, core_share=1, mean_skew=0)
    for row in range(n):
        others = np.delete(z, [0, row], axis=0)
        products = np.cov(others.T) * (len(others) - 1) + (n - 2) * found.shape.ridge * np.eye(p)
        offset = z[row] - others.mean(axis=0)
        assert found.squared[row] == pytest.approx((len(others) - 1) * offset @ np.linalg.solve(products, offset))
    new = np.random.default_rng(1).normal(size=(5, p))
    offsets = new - z[1:].mean(axis=0)
    terms = offsets * np.linalg.solve(np.cov(z[1:].T) + found.shape.ridge * np.eye(p), offsets.T).T
    assert_allclose(found.shape.contributions(new), terms, atol=1e-10)
    assert_allclose((found.shape.whiten(new) ** 2).sum(axis=0), terms.sum(axis=1))


def test_any_table_gets_an_answer_that_keeps_some_rows():
    for seed in range(400):
        random = np.random.default_rng(seed)
        n, p = random.choice([1, 2, 3, 5, 6, 7, 12, 40]), random.choice([1, 2, 5, 60])
        x = random.standard_cauchy((n, p)) ** random.choice([1, 3]) * (random.random((n, p)) < random.random() * 2)
        x = np.round(x) if seed % 2 else x
        x = x[random.integers(n, size=n)] if seed % 3 == 0 else x
        x = np.hstack([x, 2 * x]) if seed % 5 == 0 else x
        found = mvflow.outliers(x)
        assert np.isfinite(found.distances).all() and not found.flagged.all(), seed
        assert len(found.table) == found.flagged.sum() and all(found.reasons.map(len) > 0)


def test_values_that_differ_only_by_rounding_are_ties():
    x = np.array([0.3, 0.1 + 0.2] * 35 + [0.4, 0.5, 0.6] * 10)
    assert flagged_rows(x) == []


def test_each_group_is_screened_on_its_own_whatever_the_row_labels():
    x, groups = load_xy("fgl")
    x.index = ["same"] * len(x)
    found = mvflow.outliers(x.assign(type=groups.to_numpy()), "type")
    for label, rows in x.groupby(groups.to_numpy()):
        assert_array_equal(found.distances[found.groups == label], mvflow.outliers(rows).distances)
    assert len(found.table) == found.by_group["flagged"].sum() > 0


def test_a_tiny_group_is_named():
    found = mvflow.outliers(np.arange(23.0), ["large"] * 20 + ["tiny"] * 3)
    assert found.remarks() == ["With under 6 rows in 'tiny', only a very gross value can be found."]


@pytest.mark.parametrize("estimator", ["classical", "rmvn", "screened"])
def test_an_estimate_has_the_same_outliers(estimator):
    x = from_r("robustbase", "hbk")
    assert_array_equal(mvflow.estimate(x, estimator).outliers, mvflow.outliers(x).flagged)


def test_the_kept_rows_are_learned_from_a_fold_alone():
    x, groups = load_xy("banknote")
    sample = as_sample(x, groups)
    fold = sample.only([rows[::2] for rows in sample.members])
    rows = np.sort(fold.rows)
    expected = rows[~mvflow.outliers(x.iloc[rows], groups.iloc[rows]).flagged]
    assert_array_equal(np.sort(kept(fold).rows), expected)


def test_categories_stay_out_of_the_screen():
    x, groups = load_xy("banknote")
    batch = pd.DataFrame({"batch": pd.Categorical(np.arange(200) % 3)})
    assert_array_equal(kept(training_sample(x.join(batch), groups).prepared()).rows, kept(as_sample(x, groups)).rows)
    assert len(kept(training_sample(batch, groups).prepared()).rows) == 200


@pytest.mark.parametrize(("rows", "variables", "factors"), [(22, 9, 1), (20, 15, 1), (35, 300, 3)])
def test_few_skewed_rows_with_strong_common_factors_are_rarely_flagged(rows, variables, factors):
    random, shares = np.random.default_rng(0), []
    for _ in range(4000 // rows):
        loadings = random.normal(size=(factors, variables))
        common = random.normal(size=(rows, factors)) @ (np.abs(loadings) if factors == 1 else loadings)
        logs = 0.95 * common / np.linalg.norm(loadings, axis=0) + 0.31 * random.normal(size=(rows, variables))
        shares.append(mvflow.outliers(np.exp(logs)).flagged.mean())
    assert np.mean(shares) <= 0.045
