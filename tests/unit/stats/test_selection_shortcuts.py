"""Searches of tall, many-group and wide tables, which skip work that cannot change the answer."""

import logging
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mvflow
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.sample import as_sample
from mvflow.stats.prepare.training import training_sample
from mvflow.stats.selection import carried, coarse, margins, points, rivals
from mvflow.stats.selection.defaults import why_useless
from mvflow.stats.selection.design import Design, moved
from mvflow.stats.selection.gaussian import INELIGIBLE
from mvflow.stats.selection.nested import choose_in_folds
from mvflow.stats.selection.plan import make_plan
from mvflow.stats.selection.scorer import Scorer
from mvflow.stats.selection.steps import Step
from tests.unit.stats import oracles


def table(rows, p, k, apart, seed=0, real=None):
    random = np.random.default_rng(seed)
    groups = np.arange(rows) % k
    means = apart * random.normal(size=(k, p)) if real is None else np.outer(range(k), np.arange(p) < real) * apart
    return pd.DataFrame(random.normal(size=(rows, p)) + means[groups]).add_prefix("v"), groups


def spoiled(x, kind):
    if kind == "tied":
        return x.round()
    if kind == "collinear":
        return x.assign(v1=x["v0"] + 1e-4 * x["v1"], v2=1e6 + x["v2"], v3=x["v3"] ** 3)
    if kind == "categories":
        return x.assign(v1=pd.qcut(x["v1"], 3), v2=pd.qcut(x["v2"], 2))
    return x.assign(v2=x["v2"].mask(x.index == 5, 1e7)) if kind == "typo" else x


def assert_counts_equal_refits(x, groups, rule, scheme):
    shares = np.linspace(1, 3, groups.max() + 1)
    sample = training_sample(x, groups).weighted(dict(enumerate(shares / shares.sum())))
    plan = make_plan(sample, RULES.make(rule), criterion=scheme, folds=2)
    scorer = Scorer(plan, Design(sample), np.arange(4))
    for subset, adding in [([], True), ([3, 0], True), ([2, 0, 3, 1], False)]:
        subset = np.array(subset, int)
        candidates = np.setdiff1d(range(4), subset) if adding else subset
        for candidate, errors, exact in zip(candidates, *scorer.counts_after(subset, candidates, adding), strict=True):
            assert errors[0] != INELIGIBLE
            refitted = scorer.refitted_errors(moved(subset, candidate, adding))
            assert exact or x.max(numeric_only=True).max() == 1e7
            assert (errors == refitted).all() if exact else (errors <= refitted).all()


KINDS = ["normal", "tied", "collinear", "typo", "categories"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rule", "scheme"), [("lda", "loo"), ("qda", "loo"), ("distance", "loo"), ("lda", "kfold")])
@pytest.mark.parametrize(("rows", "apart"), [(200, 0.3), (3000, 0.5), (9000, 0.05)])
@pytest.mark.parametrize("as_if_wide", [False, True])
def test_the_first_look_at_a_tall_table_changes_no_count(monkeypatch, as_if_wide, rows, apart, rule, scheme, kind):
    monkeypatch.setattr(coarse.Coarse, "serves", lambda *shape: True)
    monkeypatch.setattr(coarse, "LEAST_CARRIED_COLUMNS", 0 if as_if_wide else 5)
    monkeypatch.setattr(margins, "VAST_GROUP", 500)
    monkeypatch.setattr(points, "OWN_BLOCKS_FROM", 5000)
    x, groups = table(rows, 4, 3, apart)
    assert_counts_equal_refits(spoiled(x, kind), groups, rule, scheme)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rows", "apart"), [(100, 1), (600, 0.2), (600, 3), (4500, 30)])
def test_passing_over_distant_groups_changes_no_count(monkeypatch, rows, apart, kind):
    monkeypatch.setattr(rivals, "GROUPS_PER_ROUND", 6)
    monkeypatch.setattr(coarse.Coarse, "serves", lambda *shape: False)
    x, groups = table(rows, 4, rivals.MANY_GROUPS + 6, apart)
    assert_counts_equal_refits(spoiled(x, kind), groups, "lda", "loo")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize(
    ("rule", "scheme", "keeps_residuals"),
    [("lda", "loo", True), ("lda", "kfold", True), ("lda", "loo", False), ("qda", "loo", True), ("qda", "loo", False)],
)
def test_distances_carried_along_a_path_change_no_count(monkeypatch, rule, scheme, keeps_residuals, direction, kind):
    monkeypatch.setattr(carried, "MOST_CARRIED_CELLS", np.inf if keeps_residuals else 0)
    x, groups = table(2400, carried.LEAST_CARRIED_COLUMNS, 3, 0.3)
    x = spoiled(x + 0.5 * x.shift(axis=1, fill_value=0), kind)
    search = partial(mvflow.select, x, groups, rule, direction, scheme, priors={0: 0.2, 1: 0.3, 2: 0.5}, folds=3)
    quick = search().path
    monkeypatch.setattr(coarse.Coarse, "serves", lambda *shape: False)
    monkeypatch.setattr(Step, "towards", lambda self, *move: Step(self.roots, *move))
    pd.testing.assert_frame_equal(quick, search().path)


@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_long_path_of_steps_that_follow_from_each_other_equals_refitting(direction, kind):
    x, groups = table(400, 50, 3, 0.2)
    x = spoiled(x, kind)
    path = mvflow.select(x, groups, direction=direction).path
    assert path["errors"].tolist() == [mvflow.error_rate(x[subset], groups).errors for subset in path["variables"]]
    assert_allclose(path["wilks_lambda"], [oracles.wilks(x[subset], groups) for subset in path["variables"]], 1e-6)


@pytest.mark.parametrize("seed", [155, 161, 173])  # single precision gives a row a negative distance
def test_removing_the_variable_of_a_gross_value_changes_no_count(seed):
    random = np.random.default_rng(seed)
    groups = np.arange(2000) % 60
    x = pd.DataFrame(random.normal(size=(2000, 6)) + 0.6 * random.normal(size=(60, 6))[groups])
    for row, column, power in random.integers([0, 0, 3], [2000, 6, 13], (4, 3)):
        x.iloc[row, column] = 10.0**power
    path = mvflow.select(x, groups, "qda", "backward").path
    assert path["errors"].tolist() == [mvflow.error_rate(x[v], groups, "qda", "loo").errors for v in path["variables"]]


def test_only_a_candidate_that_cannot_win_is_left_with_a_lower_bound():
    sample = training_sample(*table(3000, 8, 3, 0.3))
    scorer = Scorer(make_plan(sample, RULES.make("lda")), Design(sample), np.arange(8))
    step, weights = (np.arange(2), np.arange(2, 8), True), np.array([1, 2, 3]) / 6000
    (bounds, exact), (errors, _) = scorer.counts_after(*step, weights), scorer.counts_after(*step)
    assert (bounds <= errors).all() and (bounds[exact] == errors[exact]).all() and not exact.all()
    assert (bounds[~exact] @ weights).min() > (errors @ weights).min()


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_searches_that_share_their_folds_choose_as_they_would_alone(gaps):
    x, groups = table(1800, 5, 3, 0.3)
    x = x.mask(np.random.default_rng(1).random(x.shape) < gaps)
    x.loc[groups == 0, "v4"] = 1  # which leaves QDA no fit to all the variables
    sample = training_sample(x, groups, gaps="impute")
    searches = [("qda", "backward"), ("lda", "forward"), ("qda", "forward"), ("lda", "backward")]
    plans = [make_plan(sample, RULES.make(rule), direction, folds=3) for rule, direction in searches]
    failed, *shared = choose_in_folds(plans, sample)
    assert "Without fold 1" in str(failed[0])
    for plan, choices in zip(plans[1:], shared, strict=True):
        (alone,) = choose_in_folds([plan], sample)
        assert list(map(list, choices)) == list(map(list, alone))


def test_a_candidate_is_refitted_only_if_it_could_win(monkeypatch):
    refits, refit = [], Scorer.refitted_errors
    monkeypatch.setattr(Scorer, "refitted_errors", lambda self, subset: refits.append(subset) or refit(self, subset))
    x, groups = table(200, 30, 2, 0.3)
    x.loc[7, "v0"] = 1e9  # every subset with it needs a refit for this row
    mvflow.select(x, groups, force="v0", max_variables=4)
    assert len(refits) < 20  # of 85 subsets


def test_with_more_variables_than_rows_a_search_stops_before_it_adds_noise():
    x, groups = table(60, 100, 2, 2.0, real=2)
    found, whole = mvflow.select(x, groups), mvflow.select(x, groups, whole_path=True)
    path = whole.path["variables"].tolist()
    significant = [oracles.partial_f(x, groups, s, s[-1])[1] <= 0.15 / (101 - len(s)) for s in path[1:6]]
    assert found.path["variables"][~found.path["noise"]].tolist() == path[: 1 + significant.index(False)]
    assert sorted(found.selected) == ["v0", "v1"]
    assert "stopped at 2 variables" in repr(found) and "`whole_path`" in found.ended_early
    assert whole.ended_early is None and "noise" not in whole.path
    assert sorted(mvflow.select(x, groups, "lda", "stepwise", "wilks").selected) == ["v0", "v1"]


def test_stopping_before_noise_gives_fewer_variables_and_errors():
    sizes, errors = np.zeros((2, 2, 8))
    for seed in range(8):
        x, groups = table(2040, 500, 2, 2.0, seed, real=1)
        for whole in (0, 1):
            selected = mvflow.select(x[:40], groups[:40], max_variables=12, whole_path=bool(whole)).selected
            rule = mvflow.discriminant(x[:40][selected], groups[:40])
            sizes[whole, seed], errors[whole, seed] = len(selected), rule.evaluate(x[40:], groups[40:]).rate
    assert sizes[0].mean() < 1.5 < sizes[1].mean()
    assert errors[0].mean() < errors[1].mean() - 0.02


@pytest.mark.parametrize(("p", "ends"), [(60, False), (90, True)])
def test_past_sixty_variables_a_path_ends_once_it_has_stopped_improving(p, ends):
    x, groups = table(600, p, 2, 1.5, real=3)
    found, whole = mvflow.select(x, groups), mvflow.select(x, groups, whole_path=True)
    assert (len(found.path) < p) == bool(found.ended_early) == ends
    assert_array_equal(found.path["errors"], whole.path["errors"][: len(found.path)])
    assert found.selected == whole.selected
    assert "still separate" not in repr(found)


def test_many_weak_variables_keep_a_flat_path_going():
    x, groups = table(600, 200, 2, 0.07)
    assert len(mvflow.select(x, groups).path) > 100


@pytest.mark.parametrize(("real", "apart", "strides"), [(240, 0.2, 1), (30, 0.35, 2)])
def test_past_two_hundred_variables_the_weak_ones_enter_by_their_partial_f(real, apart, strides):
    x, groups = table(4700, 240, 2, apart, real=real)
    x, groups, new = x[:700], groups[:700], (x[700:], groups[700:])
    found, whole = mvflow.select(x, groups), mvflow.select(x, groups, whole_path=True)
    pd.testing.assert_frame_equal(found.path[:60].drop(columns="chosen"), whole.path[:60].drop(columns="chosen"))
    assert len(found.path) == 60 + strides and "many at a time" in found.ended_early
    first, *later = found.path["variables"][59:]
    assert len(later[-1]) == 240 and found.path["change"][60] == f"add {len(later[0]) - 60} variables"
    assert found.path["errors"][60:].tolist() == [mvflow.error_rate(x[s], groups).errors for s in later]
    f = [oracles.partial_f(x, groups, [*first, name], name)[0] for name in later[-1][60::20]]
    assert f == sorted(f, reverse=True)
    ours, theirs = (mvflow.discriminant(x[s.selected], groups).evaluate(*new).rate for s in (found, whole))
    assert ours <= theirs


def test_strides_keep_to_the_cap_and_pass_over_redundant_variables():
    x, groups = table(700, 210, 2, 0.2, real=210)
    assert mvflow.select(x, groups, max_variables=90).path["size"].tolist() == [*range(1, 61), 90]
    doubled = mvflow.select(x.join(x.iloc[:, :20].add_suffix("b")), groups)
    assert doubled.path["size"].tolist() == [*range(1, 61), 210]
    assert {name.removesuffix("b") for name in doubled.path["variables"].iloc[-1]} == set(x.columns)


@pytest.mark.parametrize(
    ("shape", "useless"),
    [
        ((20, 60, 2), set()),
        ((2440, 61, 2), set()),
        ((20_000, 16, 26), set()),
        ((10_000, 55, 30), {"lda backward", "qda backward", "qda forward"}),
        ((4040, 101, 2), {"lda backward"}),
        ((1000, 400, 2), {"lda backward", "qda backward", "qda forward"}),
        ((200, 2000, 2), {"lda backward", "qda backward", "qda forward"}),
        ((6000, 100, 200), {"lda backward", "qda backward", "qda forward"}),
    ],
)
def test_the_shape_says_which_searches_are_of_no_use(shape, useless):
    sample = as_sample(*table(*shape, apart=0))
    searches = [(rule, direction) for rule in ("lda", "qda") for direction in ("forward", "backward")]
    assert {f"{rule} {way}" for rule, way in searches if why_useless(RULES.make(rule), way, sample)} == useless


@pytest.mark.parametrize(("direction", "total"), [("forward", 3), ("backward", 4)])
def test_progress_has_a_total(caplog, direction, total):
    with caplog.at_level(logging.INFO, "mvflow"):
        mvflow.select(*table(50, 5, 2, 1), direction=direction, force=["v0", "v1"], max_variables=4)
    assert [(record.done, record.total) for record in caplog.records] == [(done, total) for done in range(total)]
