"""Numbers on which other programs go wrong."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mvflow
from mvflow import UnavailableError
from mvflow.stats.core.diagnosis import redundant_columns
from mvflow.stats.core.label_copies import label_copies
from mvflow.stats.prepare.training import training_sample
from tests.datasets import load_xy
from tests.unit.stats import oracles
from tests.unit.stats.samples import ROBUST_ESTIMATORS, ROBUST_RULES, RULES, SCHEMES, frame, grouped

NEED_AN_INVERSE = {
    "classical": lambda x, groups: mvflow.estimate(x, "classical"),
    "rmvn": lambda x, groups: mvflow.estimate(x),
    "region": lambda x, groups: mvflow.prediction_region(x),
    "cca": lambda x, groups: mvflow.cca(x, np.sqrt(np.arange(len(x)))),
    "backward": lambda x, groups: mvflow.select(x, groups, direction="backward"),
} | {rule: lambda x, groups, rule=rule: mvflow.discriminant(x, groups, rule) for rule in RULES + ROBUST_RULES}


@pytest.mark.parametrize("units", [1e-8, np.array([1e6, 1e-3, 1e6, 1e-3])], ids=["tiny", "mixed"])
def test_extreme_units_change_nothing(units):
    x, groups = load_xy("iris")
    y = x * units
    for rule in ("lda", "qda"):
        plain, scaled = mvflow.discriminant(x, groups, rule), mvflow.discriminant(y, groups, rule)
        assert_array_equal(scaled.predict(y), plain.predict(x))
        assert_allclose(scaled.posterior(y), plain.posterior(x), atol=1e-12)
    assert_allclose(mvflow.estimate(y, "classical").distances, mvflow.estimate(x, "classical").distances)
    assert_allclose(mvflow.pca(y).scores, mvflow.pca(x).scores, atol=1e-12)


@pytest.mark.parametrize("n", [100, 70_000])
def test_a_large_offset_keeps_the_variances(n):
    x, groups = grouped(1, (n, n))
    x = (x + 1e8) - 1e8  # only the digits that survive the offset, so that adding it is exact
    for result in [
        lambda x: mvflow.estimate(x, "classical").covariance,
        lambda x: mvflow.pca(x, scale=False).sdev,
        lambda x: mvflow.cca(x[["a", "b"]], x[["c", "d"]]).correlations,
        lambda x: mvflow.discriminant(x, groups).covariance,
    ]:
        assert_allclose(result(x + 1e8), result(x), rtol=0, atol=np.spacing(1e8))
    # RMVN is scaled by one row's squared distance, which moves with the last digit of the centre.
    assert_allclose(mvflow.estimate(x + 1e8).covariance, mvflow.estimate(x).covariance, rtol=4 * np.spacing(1e8))


@pytest.mark.parametrize("n", [200, 40_000])
@pytest.mark.parametrize(("value", "share"), [(1e15, 0.1), (99999999, 0)], ids=["a tenth", "one row"])
class TestGrossOutliers:
    @pytest.fixture
    def spoiled(self, n, value, share):
        x, _ = grouped(2, (n,))
        bad = x.index < max(n * share, 1)
        x[bad] = value
        return x, bad

    @pytest.mark.parametrize("estimator", ["mb", "fch", "rfch", "rmvn"])
    def test_are_flagged_and_the_rest_are_fitted(self, spoiled, estimator):
        x, bad = spoiled
        fit = mvflow.estimate(x, estimator)
        assert fit.outliers[bad].all() and not fit.support[bad].any()
        assert_allclose(fit.center, x[fit.support].mean(), atol=1e-12)
        assert_allclose(fit.correlation, x[fit.support].corr(), atol=1e-12)
        if estimator == "rmvn":
            assert_allclose(np.diag(fit.covariance), x[~bad].var(), rtol=4 * np.sqrt(2 / len(x)))

    @pytest.mark.parametrize("method", ["classical", "cca", "lda", "qda", "logistic", "backward"])
    def test_are_named_as_the_cause_and_no_column_is(self, spoiled, method):
        x, _ = spoiled
        assert not redundant_columns(x.to_numpy())
        with pytest.raises(UnavailableError, match="Gross outliers"):
            NEED_AN_INVERSE[method](x, x.index % 2)


@pytest.mark.parametrize("method", NEED_AN_INVERSE)
@pytest.mark.parametrize("seed", range(3))
def test_a_sum_of_columns_is_named_with_its_terms(method, seed):
    x, groups = grouped(seed, (40, 50), p=3)
    with pytest.raises(UnavailableError, match="'total' is a linear combination of 'a' and 'c'"):
        NEED_AN_INVERSE[method](x.assign(total=x["a"] + x["c"]), groups)


def test_pca_and_forward_selection_use_a_sum_of_columns():
    x, _ = grouped(3, (200,), p=2)
    x["total"] = x["a"] + x["b"]
    assert (mvflow.pca(x).sdev > 1e-12).tolist() == [True, True, False]
    found = mvflow.select(x, x["total"] > x["total"].median())
    assert found.selected == ["total"]
    assert found.path["size"].tolist() == [1, 2]


@pytest.mark.parametrize("method", [*NEED_AN_INVERSE, "pca"])
@pytest.mark.parametrize("values", [[0.3, 0.1 + 0.2], [0, 0], [1e9 / 3, 1e9 / 3]], ids=str)
def test_a_column_that_varies_only_by_rounding_is_constant(method, values):
    x, groups = grouped(4, (40, 50), p=3)
    with pytest.raises(UnavailableError, match=r"'flat' is constant|Constant.*'flat'"):
        NEED_AN_INVERSE.get(method, lambda x, groups: mvflow.pca(x))(x.assign(flat=values * 45), groups)


@pytest.mark.parametrize("unit", [0.1, 1 / 3, 1e-7])
def test_a_column_tied_on_the_median_ball_gives_the_same_support_in_any_unit(unit):
    x, groups = load_xy("vehicle")
    bus = x[groups == "bus"]
    assert_array_equal(mvflow.estimate(bus * unit).support, mvflow.estimate(bus).support)


def test_selection_keeps_the_useful_variable_when_one_group_is_rare():
    groups = np.repeat(["common", "rare"], [950, 50])
    kept = {"priors": 0, "rows": 0}
    for seed in range(10):
        random = np.random.default_rng(seed)
        x = frame(random.lognormal(size=(1000, 5)) ** 2)
        x["useful"] = random.normal(size=1000) + 1.2 * (groups == "rare")
        for weights in kept:
            kept[weights] += "useful" in mvflow.select(x, groups, "qda", weights=weights).selected
    assert kept["priors"] == 10 > kept["rows"]


def test_a_column_constant_in_one_group_stops_only_the_rules_that_need_its_spread():
    x, groups = grouped(5)
    x.loc[groups == "g1", "c"] = 0.7
    with pytest.raises(UnavailableError, match=r"group 'g1'.*'c' is constant"):
        mvflow.discriminant(x, groups, "qda")
    assert np.isfinite(mvflow.discriminant(x, groups).posterior(x)).all(axis=None)


@pytest.mark.parametrize("rule", ["lda", "qda", "density", "robust_lda"])
def test_a_column_constant_in_every_group_is_a_copy_of_the_label(rule):
    x, groups = grouped(5)
    with pytest.raises(UnavailableError, match=r"'code'.*copy of the label"):
        mvflow.discriminant(x.assign(code=groups.str[1].astype(int) / 10), groups, rule)


@pytest.mark.parametrize(("name", "label", "column"), [("biopsy", "benign", "V9"), ("fgl", "WinF", "Ba")])
def test_a_value_on_most_rows_is_named_with_its_share(name, label, column):
    x, groups = load_xy(name)
    rows = x[groups == label]
    share = rows[column].value_counts(normalize=True).max()
    with pytest.raises(UnavailableError, match=f"'{column}' is .{{1,3}} on {share:.0%} of the rows"):
        mvflow.estimate(rows)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("rule", ["lda", "qda", "distance", "density", "ddiscr", "ddiscr2", "robust_lda"])
@pytest.mark.parametrize("size", [1, 3, 4])
def test_a_tiny_group_is_counted_in_full_or_named(size, rule, scheme):
    x, groups = grouped(6, (20, size), p=3)
    needed = {"lda": 1, "robust_lda": 8}.get(rule, 4) + (scheme != "apparent")
    if size < needed:
        with pytest.raises(UnavailableError, match=r"[Gg]roup 'g1'.*too (small|few)"):
            mvflow.error_rate(x, groups, rule, scheme)
    else:
        found = mvflow.error_rate(x, groups, rule, scheme)
        assert found.by_group["rows"].tolist() == ([6, 1] if scheme == "holdout" else [20, size])
        assert found.by_group.notna().all(axis=None)


@pytest.mark.parametrize("rule", ["lda", "qda"])
def test_a_column_that_one_row_keeps_from_being_constant_is_named_with_that_row(rule):
    x, groups = grouped(6)
    x["c"] = x["c"].where(groups != groups[8], 0) * (rule == "qda") + (x.index == 8)
    with pytest.raises(UnavailableError, match=r"Without row 8.*'c' is constant"):
        mvflow.error_rate(x, groups, rule)


@pytest.mark.parametrize("rule", ["lda", "qda", "density"])
@pytest.mark.parametrize("typo", [51, 5100, 5.1e9])
def test_a_row_far_from_every_group_is_classified_and_flagged(rule, typo):
    x, groups = load_xy("iris")
    x.iloc[0, 0] = typo
    expected = oracles.winners(oracles.scores(rule, x[1:], groups[1:], x[:1], np.full(3, 1 / 3)))[0]
    found = mvflow.fit_model(x[1:], groups[1:], rule).classify(x[:2])
    left_out = mvflow.error_rate(x, groups, rule)
    assert found["predicted"][0] == left_out.predicted[0] == np.unique(groups)[expected]
    assert_allclose(found.filter(like="posterior").sum(axis=1, skipna=False), 1)
    assert_allclose(left_out.posterior.sum(axis=1, skipna=False), 1)
    assert found["outside_all_regions"].tolist() == [True, False]


@pytest.mark.parametrize("criterion", ["loo", "apparent", "wilks"])
def test_equal_group_means_give_no_separation_and_selection_goes_on(criterion):
    groups = np.repeat([0, 1], 10)
    x = pd.DataFrame({"equal": np.r_[0:10, 9:-1:-1] / 10, "useful": np.sin(np.arange(20)) + 3 * groups})
    assert_allclose(mvflow.discriminant(x[["equal"]], groups).posterior(x), 0.5)
    assert mvflow.select(x[["equal"]], groups).path["wilks_lambda"].item() == pytest.approx(1)
    assert mvflow.select(x, groups, criterion=criterion).selected == ["useful"]


def test_selection_from_pure_noise_looks_perfect_but_its_nested_error_is_chance():
    groups = np.repeat([0, 1], 30)
    tables = [np.random.default_rng(seed).normal(size=(60, 200)) for seed in range(4)]
    assert mvflow.select(tables[0], groups).path["rate"].min() < 0.1
    # Over 240 rows the standard error is at least 0.03.
    assert np.mean([mvflow.nested_error(x, groups).rate for x in tables]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("rule", RULES + ROBUST_RULES)
def test_one_variable_is_enough(rule):
    x, groups = load_xy("banknote")
    found = mvflow.select(x[["Diagonal"]], groups, rule)
    assert found.selected == ["Diagonal"]
    assert found.path["rate"].item() < 0.05


@pytest.mark.parametrize("estimator", ROBUST_ESTIMATORS)
def test_rows_on_a_line_are_named_when_they_are_the_central_ones(estimator):
    x, _ = grouped(7, (100,), p=2)
    x.loc[:79, "b"] = 2 * x["a"]
    x.loc[80:, "b"] *= 30
    with pytest.raises(UnavailableError, match=r"'b' is a linear combination of 'a' on the central"):
        mvflow.estimate(x, estimator)


def test_a_copy_of_the_label_is_found_despite_gaps_and_rounding():
    rows = np.arange(200)
    code = np.where(rows % 2, 0.3, 0.7)
    columns = {
        "rounded": np.where(rows == 1, 0.1 + 0.2, code),
        "with gaps": np.where(rows < 120, np.nan, code),
        "varies late": np.where(rows == 199, 0.4, code),
        "constant": 1.0,
    }
    assert label_copies(training_sample(pd.DataFrame(columns), rows % 2, gaps="impute")) == ["rounded", "with gaps"]
