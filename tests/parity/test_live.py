"""mvflow against live R, on real and on seeded tables."""

import numpy as np
import pandas as pd
import pytest

from mvflow import UnavailableError
from mvflow.parity import checks
from mvflow.parity.r import RefusedByRError
from tests.datasets import TABLES, load_xy, require_r
from tests.parity.cases import all_checks, mismatches, seeded_table

SEPARATED = {"banknote", "crabs", "sonar", "wdbc"}
ROBUST = ("dgk", "mb", "fch", "rmvn", " semiparametric", " parametric", "robust")
# Words in the names of the fits that both programs must refuse. Every other fit must agree.
REFUSED = {
    "biopsy": ROBUST,  # most benign rows share one score
    "fgl": (*ROBUST, "qda"),  # mostly zeros, and a group of 9 rows in 9 variables
    "sonar": ROBUST,  # fewer than 2(p + 1) rows in a group
    "vehicle": ("dgk", "mb"),  # the buses' half sets become singular
}


@pytest.fixture(autouse=True)
def r():
    return require_r()


def assert_agrees(check):
    assert mismatches(check, check.in_mvflow(), check.in_r()) == {}


def assert_all_agree(fits, refused=()):
    found = {}
    for name, check in fits.items():
        if any(word in name for word in refused):
            with pytest.raises(UnavailableError):
                check.in_mvflow()
            with pytest.raises(RefusedByRError):
                check.in_r()
        elif differing := mismatches(check, check.in_mvflow(), check.in_r()):
            found[name] = differing
    assert found == {}


@pytest.mark.parametrize("name", TABLES)
def test_real_table(name):
    assert_all_agree(all_checks(*load_xy(name), name in SEPARATED), REFUSED.get(name, ()))


@pytest.mark.parametrize("seed", range(24))
def test_seeded_shape(seed):
    assert_all_agree(all_checks(*seeded_table(seed)))


def test_table_tall_enough_for_blocks_and_updates():
    rng = np.random.default_rng(1)
    groups = pd.Series(rng.choice(["a", "b"], 60_000, p=[0.8, 0.2]))
    x = pd.DataFrame(rng.normal(size=(60_000, 6)) @ rng.uniform(size=(6, 6)) + 50).add_prefix("v")
    x[groups == "b"] += 0.5
    x.iloc[::10] += rng.normal(0, 3, size=(6_000, 6))
    fits = all_checks(x, groups)
    assert_all_agree({name: fits[name] for name in fits if "0.25" not in name and name != "wilks"})


def test_singular_median_ball_leaves_the_other_attractor():
    x, groups = load_xy("vehicle")
    buses = x[groups == "bus"]
    with pytest.raises(RefusedByRError, match="singular"):
        checks.estimate(buses, "mb").in_r()
    assert_agrees(checks.estimate(buses, "rmvn"))


def test_row_that_underflows_in_r_is_compared_with_a_refit(r):
    plain = r.r("""with(mclust::wdbc, MASS::qda(mclust::wdbc[-(1:2)], Diagnosis, CV = TRUE)$posterior[153, ])""")
    assert np.isnan(plain).all()
    check = checks.qda(*load_xy("wdbc"), "proportional")
    assert np.isfinite(check.in_r()["loo_posterior"]).all()
    assert_agrees(check)


def test_groups_are_in_numeric_order_in_both_programs():
    x, groups = load_xy("iris")
    numbered = groups.map({"setosa": "10", "versicolor": "2", "virginica": "1"})
    check = checks.lda(x, numbered, {"2": 0.3, "10": 0.6, "1": 0.1})
    assert check.in_r()["priors"] == pytest.approx([0.1, 0.3, 0.6])
    assert_agrees(check)


def test_tied_classes_are_not_compared():
    x = pd.DataFrame({"v": [-3.0, -2, -1, 0, 0, 1, 2, 3]})
    check = checks.lda(x, pd.Series(list("aaaabbbb")), "equal")
    assert np.flatnonzero(np.isnan(check.in_r()["classes"])).tolist() == [3, 4]
    assert_agrees(check)


@pytest.mark.parametrize("scale", [True, False])
def test_pca_with_fewer_rows_than_variables(scale):
    assert_agrees(checks.pca(load_xy("sonar")[0][:15], scale))


def test_pca_with_equal_eigenvalues():
    rng = np.random.default_rng(2)
    noise = rng.normal(size=(40, 4))
    orthogonal, turn = np.linalg.qr(noise - noise.mean(axis=0))[0], np.linalg.qr(rng.normal(size=(4, 4)))[0]
    assert_agrees(checks.pca(pd.DataFrame(orthogonal * [3, 2, 2, 1] @ turn), scale=False))


def test_quasi_complete_separation():
    x = pd.DataFrame({"v": [0.0, 0, 0, 0, 1, 1]})
    assert_agrees(checks.logistic(x, pd.Series(list("ababbb")), separated=True))


def test_r_refuses_small_units_that_mvflow_fits():
    x, groups = load_xy("iris")
    check = checks.lda(x * 1e-8, groups, "equal")
    with pytest.raises(RefusedByRError, match="constant within groups"):
        check.in_r()
    in_centimetres = checks.lda(x, groups, "equal").in_r()
    assert check.in_mvflow()["posterior"] == pytest.approx(in_centimetres["posterior"], abs=1e-10)


def test_columns_that_r_would_drop_count_as_a_refusal():
    x, groups = load_xy("iris")
    x["sum"] = x.iloc[:, 2] + x.iloc[:, 3]
    with pytest.raises(RefusedByRError, match="collinear"):
        checks.lda(x, groups, "equal").in_r()
    with pytest.raises(RefusedByRError, match="dependent"):
        checks.cca(x.iloc[:, :2], x.iloc[:, 2:]).in_r()
