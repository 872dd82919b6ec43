"""Values printed in Olive's notes, or computed independently in R."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2

import mvflow
from tests.datasets import load, load_xy
from tests.unit.stats.samples import REGIONS


@pytest.fixture
def mussels():
    return np.log(load("mussels")[["S", "M", "L", "W", "H"]])


def test_robust_cca_of_mussels_matches_the_printed_table(mussels):
    fit = mvflow.cca(mussels[["S", "M"]], mussels[["L", "W", "H"]], "rmvn")
    x_coef = np.array([[0.14966183, 0.6460117], [0.03236328, -0.8543387]])
    y_coef = np.array(
        [
            [0.1625452, 0.4237524, -2.8492678],
            [0.2369692, 1.5379681, 0.9356495],
            [0.2530324, -2.6806462, 1.7785931],
        ]
    )
    signs = np.sign(fit.y_coef.to_numpy()[0] / y_coef[0])
    assert_allclose(fit.correlations, [0.98596703, 0.06797587], rtol=0, atol=5e-9)
    assert_allclose(fit.x_coef * signs[:2], x_coef, rtol=0, atol=5e-8)
    assert_allclose(fit.y_coef * signs, y_coef, rtol=0, atol=5e-8)


def test_logistic_fit_of_banknote_matches_the_printed_table():
    x, groups = load_xy("banknote")
    rule = mvflow.discriminant(x[["Bottom", "Left"]], groups, "logistic", positive="counterfeit")
    table = rule.coefficients
    assert not rule.firth
    assert list(table) == ["estimate", "std_error", "z", "p_value"]
    assert_allclose(table["estimate"], [-389.806, 2.26423, 2.83356], rtol=3e-6)
    assert_allclose(table["std_error"], [104.224, 0.333233, 0.795601], rtol=1e-3)
    assert_allclose(table["z"], [-3.740, 6.795, 3.562], rtol=1e-3)
    assert table["p_value"].round(4).tolist() == [0.0002, 0, 0.0004]


def test_rmvn_of_mussels(mussels):
    fit = mvflow.estimate(mussels)
    assert (np.flatnonzero(~fit.support) + 1).tolist() == [8, 11, 16, 19, 25, 37, 39, 47, 48, 50, 78, 79]
    variances = [0.5033202, 0.3027940, 0.03193858, 0.05443392, 0.02630934]
    assert_allclose(np.diag(fit.covariance), variances, rtol=2e-7)


def test_region_cutoffs_of_mussels(mussels):
    cutoffs = [mvflow.prediction_region(mussels, kind).cutoff for kind in REGIONS[:4]]
    assert_allclose(cutoffs, [3.039138, 4.245233, 5.398374, 3.327236], rtol=0, atol=5e-7)


def test_rmvn_supports_of_banknote():
    x, groups = load_xy("banknote")
    sizes = {label: mvflow.estimate(rows).support.sum() for label, rows in x.groupby(groups)}
    assert sizes == {"counterfeit": 79, "genuine": 91}


def test_forward_wilks_on_iris():
    found = mvflow.select(*load_xy("iris"), criterion="wilks")
    assert found.selected == ["Petal.Length", "Sepal.Width", "Petal.Width", "Sepal.Length"]
    assert found.path["wilks_lambda"].round(7).tolist() == [0.0586283, 0.0368841, 0.0249755, 0.0234386]
    assert found.path["f"][0].round(2) == 1180.16
    assert found.path["f"][1:].round(3).tolist() == [43.035, 34.569, 4.721]


def test_forward_lda_on_satellite():
    path = mvflow.select(*load_xy("satellite"), weights="rows", max_variables=5).path
    assert path["errors"].tolist() == [2791, 1473, 1138, 1084, 1061]


def test_banknote_correlation_is_mostly_between_the_groups():
    x, groups = load_xy("banknote")
    fit = mvflow.cca(x[["Length", "Left", "Right"]], x[["Bottom", "Top", "Diagonal"]], groups=groups)
    assert (round(fit.correlations.iloc[0], 3), round(fit.within_correlations.iloc[0], 3)) == (0.687, 0.298)


def test_proportional_priors_change_predictions_on_fgl():
    x, groups = load_xy("fgl")
    equal = mvflow.discriminant(x, groups).predict(x)
    proportional = mvflow.discriminant(x, groups, priors="proportional").predict(x)
    assert ((equal != proportional).sum(), len(x)) == (40, 214)


def test_the_minimised_criterion_is_too_optimistic_on_sonar():
    x, groups = load_xy("sonar")
    assert mvflow.select(x, groups, max_variables=5).path["errors"].min() == 43
    nested = np.mean([mvflow.nested_error(x, groups, max_variables=5, seed=seed).errors for seed in range(10)])
    # The reference, 60, is from one draw of the folds. From draw to draw the count varies by about 5.
    assert nested == pytest.approx(60, abs=10)


@pytest.mark.parametrize(
    ("distribution", "n", "p", "expected"),
    [
        ("normal", 20, 4, [0.77, 0.75, 0.87, 0.56, 0.92]),
        ("normal", 40, 4, [0.84, 0.87, 0.90, 0.82, 0.91]),
        ("normal", 200, 20, [0.80, 0.85, 0.93, 0.82, 0.90]),
        ("normal", 1000, 4, [0.90, 0.90, 0.90, 0.90, 0.90]),
        ("t", 200, 4, [0.88, 0.91, 0.92, 0.71, 0.90]),
        ("lognormal", 1000, 4, [0.90, 0.90, 0.90, 0.60, 0.90]),
    ],
)
def test_simulated_coverage(distribution, n, p, expected):
    samples = 300 if n < 100 else 100
    # One sample's coverage has a standard deviation of at most about 1 / √n, and that of its 300 future rows.
    spread = np.sqrt(1 / n + 0.25 / 300)
    error = 3 * spread * np.sqrt(1 / samples + 1 / 500) + 0.005  # the table has 500 samples and two decimals
    found = mvflow.simulate_coverage(n, p, distribution, samples=samples)
    assert_allclose(found["coverage"][REGIONS], expected, rtol=0, atol=error)


@pytest.mark.parametrize(("n", "p", "share"), [(200, 10, 0.04), (30, 5, 0.19), (100, 20, 0.28)])
def test_share_of_clean_normal_rows_past_the_chi_squared_cutoff_of_rmvn(n, p, share):
    random = np.random.default_rng(n)
    shares = [np.mean(mvflow.estimate(x).distances ** 2 > chi2.ppf(0.975, p)) for x in random.normal(size=(100, n, p))]
    assert np.mean(shares) == pytest.approx(share, abs=0.005 + 3 * np.std(shares) / 10)
