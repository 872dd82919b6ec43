import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit
from scipy.stats import chi2

import mvflow
from mvflow.stats.discriminant import firth, profile
from tests.unit.stats.samples import grouped, table


def separated(seed=0, sizes=(20, 30), p=2):
    return grouped(seed, sizes, p, apart=12)


def test_limits_and_p_values_are_those_of_a_plain_profile():
    x, y = np.array([0, 0, 0, 0, 0, 1, 1, 1.0]), np.array([0, 1, 0, 0, 1, 1, 1, 1])
    design, rule = np.column_stack([np.ones(8), x]), mvflow.discriminant(x, y, "logistic")

    def height(coef):
        esp = design @ coef
        information = design.T * (expit(esp) * expit(-esp)) @ design
        return log_expit(np.where(y, esp, -esp)).sum() + np.linalg.slogdet(information)[1] / 2

    def deviance(term, value):
        best = minimize_scalar(lambda other: -height(np.insert([other], term, value)), bounds=(-12, 12))
        return 2 * (height(rule.coefficients["estimate"].to_numpy()) + best.fun)

    for term in range(2):
        assert_allclose([deviance(term, end) for end in rule.intervals.iloc[term]], chi2.ppf(0.95, 1), rtol=1e-5)
        assert rule.coefficients["p_value"].iloc[term] == pytest.approx(chi2.sf(deviance(term, 0), 1), rel=1e-5)


def test_separated_iris_gets_the_profiles_p_value():
    x, groups = table("iris")
    rule = mvflow.discriminant(x.iloc[:100, [0, 2]], groups[:100], "logistic")
    assert f"{rule.odds_ratios['p_value'].iloc[1]:.0e}" == "9e-14"
    assert "profile-likelihood intervals" in rule.remarks()[0]
    ((sentence, citations),) = rule.how_fitted()
    assert [citation.key in sentence for citation in citations] == [True, True]


def test_the_profile_follows_the_units_and_the_positive_group():
    x, groups = separated()
    plain = mvflow.discriminant(x, groups, "logistic")
    other = mvflow.discriminant(x * 1000 + 7, groups, "logistic", positive="g0")
    assert_allclose(-1000 * other.intervals.iloc[1:, ::-1], plain.intervals.iloc[1:], rtol=1e-4)
    assert_allclose(other.odds_ratios["p_value"], plain.odds_ratios["p_value"], rtol=1e-4)


def test_fitting_predicting_and_folds_never_profile(monkeypatch):
    monkeypatch.setattr(profile, "_profile", lambda *_: pytest.fail("profiled"))
    x, groups = separated()
    rule = mvflow.discriminant(x, groups, "logistic")
    assert rule.firth
    assert rule.predict(x).tolist() == groups.tolist()
    assert mvflow.error_rate(x, groups, "logistic", "kfold").errors == 0


def test_a_saved_or_pickled_model_has_the_profile(tmp_path):
    rule = mvflow.discriminant(*separated(), "logistic")
    pickled = pickle.loads(pickle.dumps(rule))
    mvflow.save_model(rule, tmp_path / "model.json")
    for copy in (pickled, mvflow.load_model(tmp_path / "model.json").rule):
        assert copy.inference == "profile"
        assert copy.odds_ratios.equals(rule.odds_ratios)


def test_a_table_too_large_to_profile_says_so_and_gives_walds(tmp_path):
    rule = mvflow.discriminant(*separated(sizes=(150, 150), p=80), "logistic")
    mvflow.save_model(rule, tmp_path / "model.json")
    for fit in (rule, mvflow.load_model(tmp_path / "model.json").rule):
        assert (fit.firth, fit.inference) == (True, "wald")
        assert "Fit fewer variables" in fit.remarks()[0]


def test_both_sums_for_the_curvature_agree_with_the_definition():
    random = np.random.default_rng(0)
    z, change = random.normal(size=(5, 900)), random.normal(size=900)
    expected = (z * change) @ (z.T @ z) ** 2 @ (z * change).T
    assert_allclose(firth._by_pairs_of_rows(z, change), expected)
    assert_allclose(firth._by_triples_of_variables(z, change), expected)


def test_a_separated_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(firth, "MAX_WORK", 200)
    with pytest.raises(mvflow.LimitError, match="Firth's fit of 2 variables are past the limit"):
        mvflow.discriminant(*separated(), "logistic")


def test_a_curvature_in_single_precision_reaches_the_same_fit(monkeypatch):
    x, groups = separated(sizes=(150, 150), p=110)
    found = mvflow.discriminant(x, groups, "logistic")
    monkeypatch.setattr(firth, "SAFE_IN_SINGLE", 0)
    assert found.firth
    assert_allclose(found.coefficients, mvflow.discriminant(x, groups, "logistic").coefficients, rtol=1e-8)
