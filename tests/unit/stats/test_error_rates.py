import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import binomtest

import mvflow
from mvflow.stats.core.sample import as_sample
from mvflow.stats.discriminant.rules.lda import LDA
from mvflow.stats.discriminant.rules.qda import QDA
from mvflow.stats.validation.allocation import allocate, allocate_all
from mvflow.stats.validation.folds import Scheme
from tests.unit.stats import oracles
from tests.unit.stats.samples import (
    GAUSSIAN_RULES,
    ROBUST_RULES,
    RULES,
    SCHEMES,
    grouped,
    table,
    unequal_priors,
)


def left_out(x, groups, scheme, blocks=None, **settings):
    """The rows that each split tests. All the others must be its training rows."""
    splits = list(Scheme(scheme, **settings).splits(as_sample(x, groups, blocks)))
    assert all(sorted([*split.train.rows, *split.test.rows]) == list(range(len(x))) for split in splits)
    return [np.sort(split.test.rows) for split in splits]


def assert_equals_refitting(x, groups, rule, rows):
    priors = unequal_priors(groups)
    scores = oracles.left_out_scores(rule, x, groups, priors.to_numpy(), [[row] for row in rows])[rows]
    found = mvflow.error_rate(x, groups, rule, "loo", priors=priors)
    assert_array_equal(found.predicted.iloc[rows], priors.index[oracles.winners(scores)])
    if rule != "distance":
        assert_allclose(found.posterior.iloc[rows], softmax(scores, axis=1), atol=1e-8)


@pytest.mark.parametrize("rule", GAUSSIAN_RULES)
class TestClosedFormLeaveOneOut:
    @pytest.mark.parametrize("name", ["banknote", "iris", "normal 1", "skewed 2", "tied 3"])
    def test_equals_refitting(self, name, rule):
        x, groups = table(name)
        assert_equals_refitting(x, groups, rule, np.arange(len(x)))

    def test_on_a_row_whose_densities_underflow(self, rule):
        assert_equals_refitting(*table("wdbc"), rule, np.arange(140, 165))

    @pytest.mark.parametrize("p", [1, 2, 5])
    def test_on_the_smallest_groups_that_allow_it(self, rule, p):
        assert_equals_refitting(*grouped(p, (p + 2, p + 3, p + 2), p), rule, np.arange(3 * p + 7))

    @pytest.mark.parametrize("typo", [1e2, 1e3, 1e4, 1e6, 1e9])
    def test_on_a_row_that_holds_most_of_a_variance(self, rule, typo):
        x, groups = grouped(4)
        x.loc[5, "b"] = typo
        assert_equals_refitting(x, groups, rule, np.arange(20))

    def test_on_a_table_of_several_blocks(self, rule):
        assert_equals_refitting(*grouped(5, (40_000, 25_000)), rule, np.arange(0, 65_000, 12_999))


@pytest.mark.parametrize("scheme", SCHEMES[1:])
@pytest.mark.parametrize("rule", RULES + ROBUST_RULES)
@pytest.mark.parametrize("blocked", [False, True])
def test_each_row_is_classified_by_a_fit_to_the_other_rows_alone(rule, scheme, blocked):
    x, groups = grouped(6, (20, 28), p=2)
    blocks = np.arange(48) // 4 if blocked else None
    priors = {"g0": 20 / 48, "g1": 28 / 48}  # these stay at their values on all rows
    found = mvflow.error_rate(x, groups, rule, scheme, priors="proportional", blocks=blocks, folds=4, seed=3)
    tests = left_out(x, groups, scheme, blocks, folds=4, seed=3)
    assert_array_equal(found.predicted.index, np.sort(np.concatenate(tests)))
    for test in tests[:: len(tests) // 12 + 1]:
        refit = mvflow.discriminant(x.drop(test), groups.drop(test), rule, priors=priors)
        if refit.priors is None:
            assert_array_equal(found.predicted[test], refit.predict(x.loc[test]))
            continue
        # By Bayes' rule, from the refit's own priors to those of all rows. Only the logistic rule's differ.
        odds = refit.posterior(x.loc[test]) * pd.Series(priors) / refit.priors
        assert_array_equal(found.predicted[test], odds.idxmax(axis=1))
        assert_allclose(found.posterior.loc[test], odds.div(odds.sum(axis=1), axis=0), atol=1e-10)


def test_a_left_out_row_does_not_count_against_its_group_in_the_logistic_intercept():
    groups = np.repeat(["a", "b"], 18)
    x = np.random.default_rng(0).normal(size=(36, 1))
    x[18:] += x[:18].mean() - x[18:].mean() + 0.15
    assert mvflow.error_rate(x, groups, "logistic").errors == mvflow.error_rate(x, groups, "lda").errors


@pytest.mark.parametrize("scheme", ["kfold", "holdout"])
@pytest.mark.parametrize("blocks", [None, np.arange(90) // 2])
def test_renaming_the_groups_leaves_the_folds_as_they_were(scheme, blocks):
    x, groups = grouped(8, (24, 30, 36), apart=0.5)
    names = {"g0": "z", "g1": "a", "g2": "m"}
    before, after = (mvflow.error_rate(x, g, "lda", scheme, blocks=blocks) for g in (groups, groups.map(names)))
    assert before.predicted.map(names).to_dict() == after.predicted.to_dict()


@pytest.mark.parametrize("rule", RULES + ROBUST_RULES)
def test_the_apparent_error_classifies_the_training_rows(rule):
    x, groups = grouped(6, (30, 40))
    expected = mvflow.discriminant(x, groups, rule).predict(x)
    assert mvflow.error_rate(x, groups, rule, "apparent").predicted.equals(expected)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_counts_rates_and_intervals_follow_from_the_predictions(scheme):
    x, groups = grouped(7)
    priors = unequal_priors(groups)
    found = mvflow.error_rate(x, groups, "qda", scheme, priors=priors)
    actual = groups[found.predicted.index]
    wrong = found.predicted != actual
    assert (found.errors, found.rate) == (wrong.sum(), wrong.mean())
    assert found.weighted_rate == pytest.approx(wrong.groupby(actual).mean() @ priors)
    assert found.baseline == pytest.approx(0.5)
    assert_array_equal(found.confusion, pd.crosstab(actual, found.predicted))
    assert_allclose(found.interval, binomtest(wrong.sum(), len(wrong)).proportion_ci(method="wilson"))
    for label, own in wrong.groupby(actual):
        interval = binomtest(own.sum(), len(own)).proportion_ci(method="wilson")
        assert_allclose(found.by_group.loc[label], [len(own), own.sum(), own.mean(), *interval], atol=1e-12)


@pytest.mark.parametrize("folds", [2, 7, 10])
def test_folds_cover_each_row_once_and_are_stratified(folds):
    x, groups = grouped(8, (53, 24, 5))
    tests = left_out(x, groups, "kfold", folds=folds)
    counts = pd.DataFrame([groups[test].value_counts() for test in tests]).fillna(0)
    assert len(tests) == folds
    assert sorted(np.concatenate(tests)) == list(range(82))
    assert (counts.max() - counts.min()).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@pytest.mark.parametrize(("settings", "rows"), [({}, [18, 9, 3]), ({"holdout": 0.5}, [30, 15, 5])])
def test_the_holdout_takes_the_same_share_of_each_group(settings, rows):
    found = mvflow.error_rate(*grouped(8, (60, 30, 10)), scheme="holdout", **settings)
    assert found.by_group["rows"].tolist() == rows


@pytest.mark.parametrize("scheme", ["kfold", "holdout"])
def test_the_seed_decides_the_split(scheme):
    first, again, other = (mvflow.error_rate(*grouped(8), scheme=scheme, seed=s).posterior for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("scheme", SCHEMES[1:])
@pytest.mark.parametrize("spanning", [False, True])
def test_blocks_are_left_out_whole(scheme, spanning):
    x, groups = grouped(9)
    blocks = pd.Series(np.random.default_rng(0).integers(0, 12, 100)).astype(str)
    blocks = blocks if spanning else blocks + groups
    for test in left_out(x, groups, scheme, blocks):
        assert set(blocks[test]).isdisjoint(blocks.drop(test))
        assert scheme != "loo" or blocks[test].nunique() == 1


@pytest.mark.parametrize("rule", GAUSSIAN_RULES)
@pytest.mark.parametrize("seed", range(4))
def test_leaving_blocks_out_in_closed_form_equals_refitting(rule, seed):
    x, groups = grouped(seed)
    blocks = pd.Series(np.random.default_rng(seed).integers(0, 30, len(x)))
    blocks = blocks.astype(str) + groups if seed % 2 else blocks
    x.iloc[0, 0] *= 10.0 ** (2 * seed)  # from 10,000 on, its block must be refitted
    priors = unequal_priors(groups)
    found = mvflow.error_rate(x, groups, rule, priors=priors, blocks=blocks)
    for _, test in x.groupby(blocks):
        refit = mvflow.discriminant(x.drop(test.index), groups.drop(test.index), rule, priors=priors)
        assert_array_equal(found.predicted[test.index], refit.predict(test))
        if refit.has_posterior:
            assert_allclose(found.posterior.loc[test.index], refit.posterior(test), atol=1e-9)


def test_an_unrepeated_rule_has_the_first_round_of_folds():
    sample, rules = as_sample(*grouped(1)), [LDA(), QDA()]
    repeated, once = allocate_all(rules, sample, Scheme("kfold", repeats=3), unrepeated=rules[1:])
    assert_array_equal(repeated.codes, allocate(LDA(), sample, Scheme("kfold", repeats=3)).codes)
    assert_array_equal(once.codes, allocate(QDA(), sample, Scheme("kfold")).codes)


def test_repeated_measures_look_predictable_unless_their_blocks_are_named():
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(60), 4)
    x = random.normal(size=(60, 6))[subject] + random.normal(0, 0.01, (240, 6))
    assert mvflow.error_rate(x, subject % 2, "density", "kfold").rate < 0.05
    assert mvflow.error_rate(x, subject % 2, "density", "kfold", blocks=subject).rate > 0.35
