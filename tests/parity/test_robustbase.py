"""The MCD, OGK and MRCD against live robustbase and rrcov."""

import numpy as np
import pandas as pd
import pytest

import mvflow
from mvflow.parity import checks
from mvflow.parity.r import RefusedByRError
from mvflow.stats.covariance.mcd_factors import RAW, REWEIGHTED
from mvflow.stats.covariance.qn import qn
from tests.datasets import from_r, load_xy, require_r
from tests.parity.cases import given_priors, mismatches, seeded_table

MCD_75 = {"name": "mcd", "fraction": 0.75}
OCTANE_OUTLIERS = [25, 26, 36, 37, 38, 39]


@pytest.fixture(autouse=True)
def r():
    return require_r()


def first_group(x, groups):
    return x[groups == groups[0]]


def table(name):
    if isinstance(name, int):
        return first_group(*seeded_table(name))
    if name in ("hbk", "wood", "bushfire", "milk"):
        return from_r("robustbase", name)
    return first_group(*load_xy(name))


def in_r(r, function, x):
    return np.array(r.r(function)(r.r["matrix"](r.FloatVector(np.ravel(x, order="F")), nrow=len(x))))


def assert_agrees(check):
    assert mismatches(check, check.in_mvflow(), check.in_r()) == {}


def differing(check):
    """By the stage's tolerances, which allow for the digits that rrcov leaves out."""
    return [found.quantity for found in check.differences(check.in_mvflow(), check.in_r()) if not found.agrees]


TABLES = ["hbk", "wood", "bushfire", "milk", "banknote", "crabs", "penguins", "pima", "wdbc", *range(1, 9)]


@pytest.mark.parametrize("estimator", ["mcd", MCD_75, "ogk"], ids=str)
@pytest.mark.parametrize("name", TABLES)
def test_mcd_and_ogk(name, estimator):
    assert_agrees(checks.estimate(table(name), estimator))


@pytest.mark.parametrize("fraction", [0.5, 0.6, 0.9, 1])
@pytest.mark.parametrize("shape", [(41, 1), (8, 3), (21, 9), (1_200, 4)], ids=str)
def test_mcd_of_one_variable_of_few_rows_and_with_tau_scales(shape, fraction):
    x = pd.DataFrame(np.random.default_rng(3).standard_t(4, shape))
    if shape == (8, 3) and fraction == 0.6:  # where covMcd's variances are negative
        with pytest.raises(mvflow.UnavailableError, match="no small-sample correction"):
            mvflow.estimate(x, {"name": "mcd", "fraction": fraction})
    else:
        assert_agrees(checks.estimate(x, {"name": "mcd", "fraction": fraction}))


def test_mcd_that_keeps_every_row_is_not_rescaled():
    x = pd.DataFrame(np.random.default_rng(1).uniform(size=(100, 2)))
    check = checks.estimate(x, {"name": "mcd", "fraction": 0.9})
    assert check.in_r()["support"].all()
    assert_agrees(check)


@pytest.mark.parametrize("estimator", ["mcd", "ogk"])
def test_tied_variable_has_no_fit_in_either_program(estimator):
    check = checks.estimate(table("fgl"), estimator)
    with pytest.raises(mvflow.UnavailableError, match="'Ba' is 0 on 96% of the rows"):
        check.in_mvflow()
    with pytest.raises(RefusedByRError):
        check.in_r()


@pytest.mark.parametrize("estimator", [MCD_75, "ogk"], ids=str)
def test_fits_that_rest_on_the_estimator(estimator):
    x, groups = seeded_table(4)
    assert_agrees(checks.region(x, "semiparametric", 0.1, estimator))
    assert_agrees(checks.pca(x, True, estimator, groups))
    assert_agrees(checks.cca(x.iloc[:, :2], x.iloc[:, 2:], estimator, groups))
    for rule in ("lda", "qda"):
        assert_agrees(checks.robust_rule(x, groups, rule, given_priors(groups), estimator))


@pytest.mark.parametrize("fraction", [0.5, 0.75])
@pytest.mark.parametrize("name", TABLES)
def test_mrcd(name, fraction, r):
    x, estimator = table(name), {"name": "mrcd", "fraction": fraction}
    assert differing(checks.estimate(x, estimator)) == []
    unaided = in_r(r, f"function(x) rrcov::CovMrcd(scale(x), alpha = {fraction})@best", x)
    assert np.array_equal(np.flatnonzero(mvflow.estimate(x, estimator).support) + 1, unaided)


@pytest.mark.parametrize("name", ["iris", "fgl", "sonar"])
def test_mrcd_with_ties_or_few_rows_from_the_same_starts(name):
    check = checks.estimate(table(name), "mrcd")
    assert differing(check.second_try or check) == []


def test_mrcd_of_octane(r):
    x = from_r("rrcov", "octane").drop(columns="y")
    assert differing(checks.estimate(x, "mrcd")) == []
    fit = mvflow.estimate(x, "mrcd")
    assert np.array_equal(np.flatnonzero(fit.support) + 1, in_r(r, "function(x) rrcov::CovMrcd(x)@best", x))
    assert sorted(fit.distances.nlargest(6).index + 1) == OCTANE_OUTLIERS


def test_qn_with_its_finite_sample_factors(r):
    for n in [*range(2, 16), 40, 41, 999]:
        x = np.random.default_rng(n).normal(size=(n, 3))
        assert qn(x.T) == pytest.approx(in_r(r, "function(x) apply(x, 2, robustbase::Qn)", x), rel=1e-7)


@pytest.mark.parametrize(("ours", "theirs"), [(RAW, ".MCDcnp2"), (REWEIGHTED, ".MCDcnp2.rew")], ids=["raw", "final"])
def test_small_sample_factors(ours, theirs, r):
    factor = r.r(f"robustbase::{theirs}")
    for p in range(1, 13):
        for n in [*range(2 * p + 2, 2 * p + 9), 500]:
            for fraction in (0.5, 0.75, 0.9):
                assert ours.factor(n, p, fraction) == pytest.approx(factor(p, n, fraction)[0], rel=1e-10)
