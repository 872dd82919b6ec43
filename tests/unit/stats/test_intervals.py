"""Repeated folds, test sets, intervals and ROC curves."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.stats import binomtest, norm
from sklearn.metrics import roc_auc_score

import mvflow
from benchmarks.intervals import STUDIES, coverage
from mvflow.stats.core.sample import as_sample
from mvflow.stats.validation.folds import Scheme
from mvflow.stats.validation.intervals import weighted_interval
from tests.unit.stats.samples import grouped


def wilson(hits, trials):
    return tuple(binomtest(int(hits), int(trials)).proportion_ci(method="wilson"))


@pytest.mark.parametrize("scheme", ["kfold", "holdout"])
def test_repeats_give_the_means_of_the_rounds(scheme):
    x, groups = grouped(1, (30, 50))
    found = mvflow.error_rate(x, groups, "lda", scheme, repeats=3)
    tests = pd.concat(
        mvflow.discriminant(x.iloc[split.train.rows], groups.iloc[split.train.rows])
        .posterior(x.iloc[split.test.rows])
        .assign(round=split.round, actual=groups)
        for split in Scheme(scheme, repeats=3).splits(as_sample(x, groups))
    )
    predicted = tests[["g0", "g1"]].idxmax(axis=1)
    assert (found.repeats, found.rows) == (3, len(tests) / 3)
    assert_allclose([found.rate, found.errors / found.rows], np.mean(predicted != tests["actual"]))
    assert_allclose(found.confusion, pd.crosstab(tests["actual"].to_numpy(), predicted.to_numpy()) / 3)
    assert_allclose(found.posterior, tests[["g0", "g1"]].groupby(level=0).mean())
    assert (
        found.predicted.to_dict() == predicted.groupby(level=0).agg(lambda got: max(got, key=list(got).count)).to_dict()
    )
    assert found.auc == pytest.approx(np.mean([roc_auc_score(t["actual"], t["g1"]) for _, t in tests.groupby("round")]))


def test_repeats_steady_the_error_and_do_not_shorten_its_interval():
    x, groups = grouped(2, (40, 40), apart=0.5)
    once, often = ([mvflow.error_rate(x, groups, "qda", "kfold", repeats=r, seed=s) for s in range(8)] for r in (1, 10))
    assert np.std([e.rate for e in often]) < np.std([e.rate for e in once]) / 2
    assert np.mean([np.ptp(e.interval) for e in often]) >= np.mean([np.ptp(e.interval) for e in once])


@pytest.mark.parametrize(
    "study",
    [
        "15 + 150 rows",
        "10 + 60 rows, mostly no error",
        "10 + 10 rows",
        "8 + 40 blocks of 1 to 12",
        "6 + 6 blocks of 10",
    ],
)
def test_intervals_cover_the_true_error(study):
    covered = coverage(STUDIES[study], 120, "loo" if max(STUDIES[study].block_rows) == 1 else "kfold")
    assert covered["weighted"] >= 0.9
    assert covered["rate"] >= 0.9
    assert covered["width"] < 0.5


def test_copies_of_a_row_in_its_block_add_no_precision():
    x, groups = grouped(3, (40, 60))
    rule, copies = mvflow.discriminant(*grouped(3, (40, 60), apart=0.7)), np.repeat(np.arange(100), 5)
    single, copied = rule.evaluate(x, groups), rule.evaluate(x.iloc[copies], groups.iloc[copies], blocks=copies)
    assert_allclose(copied.interval, single.interval)
    assert_allclose(copied.weighted_interval, single.weighted_interval)
    assert_allclose(copied.diagnostics.iloc[:4], single.diagnostics.iloc[:4])
    assert_allclose(copied.auc_interval, single.auc_interval, atol=0.002)  # t in place of z


def test_blocks_of_unrelated_rows_cost_little():
    x, groups = grouped(4, (1000, 1000), apart=0.4)
    plain, blocked = (mvflow.error_rate(x, groups, "lda", "kfold", blocks=b) for b in (None, np.arange(2000) // 10))
    assert np.ptp(blocked.interval) < 1.15 * np.ptp(plain.interval)


def test_on_a_test_set_proportional_weights_give_wilsons_interval():
    x, groups = grouped(5)
    found = mvflow.discriminant(x, groups, priors="proportional").evaluate(x, groups)
    assert_allclose([found.interval, found.weighted_interval], [wilson(found.errors, 100)] * 2)


def test_the_weighted_interval_ends_where_the_score_test_rejects():
    rates, weights, rows = np.array([0.4, 0.02]), np.array([0.5, 0.5]), np.array([10, 500])
    for end in weighted_interval(rates, weights, rows, np.inf):

        def deviance(second, end=end):
            both = np.array([2 * end - second[0], second[0]])
            return -rows @ (rates * np.log(both) + (1 - rates) * np.log1p(-both))

        second = minimize(deviance, [0.02], method="Nelder-Mead", options={"xatol": 1e-10}).x[0]
        both = np.array([2 * end - second, second])
        assert abs(0.21 - end) / np.sqrt(weights**2 @ (both * (1 - both) / rows)) == pytest.approx(norm.ppf(0.975))


def test_a_perfect_rule_still_has_intervals_of_some_width():
    found = mvflow.error_rate(*grouped(6, (10, 40), apart=20))
    assert (found.errors, found.auc) == (0, 1)
    assert found.weighted_interval[0] == 0
    assert 0.1 < found.weighted_interval[1] < 0.3
    assert 0.8 < found.auc_interval[0] < 0.95
    assert found.auc_interval[1] == 1


@pytest.mark.parametrize("positive", ["g0", "g1"])
def test_diagnostics_follow_from_the_confusion_matrix(positive):
    found = mvflow.error_rate(*grouped(1, (30, 50)), positive=positive)
    order = [positive, *found.groups.drop(positive)]
    (hit, missed), (alarm, cleared) = found.confusion.loc[order, order].to_numpy()
    counts = [(hit, hit + missed), (cleared, cleared + alarm), (hit, hit + alarm), (cleared, cleared + missed)]
    assert_allclose(found.diagnostics.iloc[:4], [[a / b, *wilson(a, b)] for a, b in counts])
    assert_allclose([found.sensitivity, found.specificity], found.diagnostics["estimate"].iloc[:2])
    assert found.positive == positive
    assert f"As a test for '{positive}'" in found.shown()


def test_what_a_rule_or_a_table_cannot_give_is_none():
    three = mvflow.error_rate(*grouped(1), "distance")
    assert [three.auc, three.auc_interval, three.roc, three.sensitivity, three.positive, three.diagnostics] == [
        None
    ] * 6


def test_a_test_set_that_lacks_a_group_speaks_of_the_others():
    x, groups = grouped(7)
    some = groups != "g1"
    found = mvflow.discriminant(x, groups).evaluate(x[some], groups[some])
    assert found.weights.tolist() == [0.5, 0, 0.5]
    assert found.weighted_rate == pytest.approx(found.by_group["rate"].mean())
    assert found.weighted_interval[0] < found.weighted_rate < found.weighted_interval[1]
    assert found.by_group.loc["g1"].isna().tolist() == [False, False, True, True, True]
    assert found.auc_by_group.index.tolist() == ["g0", "g2"]
    assert "'g1'" in found.remarks()[0]


@pytest.mark.parametrize("blocked", [False, True])
def test_a_test_set_of_one_group_has_no_auc(blocked):
    x, groups = grouped(7, (30, 30))
    ill = groups == "g1"
    found = mvflow.discriminant(x, groups).evaluate(x[ill], groups[ill], blocks=np.arange(30) // 3 if blocked else None)
    assert (found.auc, found.roc, found.specificity) == (None, None, None)
    assert found.sensitivity == pytest.approx(1 - found.rate)
    assert_allclose(found.weighted_interval, found.interval)
    assert "nan" not in found.headline()


def test_rows_are_ranked_even_where_their_posteriors_round_to_one():
    rule = mvflow.discriminant(np.array([0, 0.1, 10, 10.1, 20, 20.1]), list("aabbcc"))
    assert rule.evaluate(np.array([30, 31, 32, 33]), list("bbcc")).auc_by_group.tolist() == [1, 1]


def test_a_long_curve_is_thinned_and_keeps_its_area():
    found = mvflow.error_rate(*grouped(8, (300, 9000, 5000)))
    for group, curve in found.roc.groupby("group"):
        assert len(curve) <= 502
        assert_array_equal(curve.iloc[[0, -1], 1:], [[0, 1, 0], [1, 0, 1]])
        area = np.trapezoid(curve["sensitivity"], curve["specificity"])
        assert area == pytest.approx(found.auc_by_group[group], abs=1 / 1000)  # 500 chords can cut off no more


def test_an_error_above_chance_is_explained():
    half = np.random.default_rng(0).normal(size=(18, 2))
    alike = mvflow.error_rate(np.vstack([half, half]), np.repeat(["a", "b"], 18))
    assert alike.rate > 0.75
    assert "bias of leave-one-out" in repr(alike)
    assert mvflow.error_rate(*grouped(1)).remarks() == []
