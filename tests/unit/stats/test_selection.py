import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mvflow
from mvflow.stats.core.sample import as_sample
from mvflow.stats.validation.folds import Scheme
from tests.unit.stats import oracles
from tests.unit.stats.samples import (
    GAUSSIAN_RULES,
    ROBUST_RULES,
    RULES,
    SCHEMES,
    frame,
    grouped,
    table,
    unequal_priors,
)

DIRECTIONS = ["forward", "backward"]


def assert_equals_plain_search(x, groups, rule, direction, scheme, weights="priors", limits=None, **settings):
    """The path and the choice, against a search that calls `error_rate` on every candidate subset."""
    limits, settings = limits or {}, {"priors": unequal_priors(groups), "folds": 3} | settings
    known = {}

    def error(subset):
        if frozenset(subset) not in known:
            try:
                known[frozenset(subset)] = mvflow.error_rate(x[subset], groups, rule, scheme, **settings)
            except mvflow.UnavailableError:
                known[frozenset(subset)] = None
        return known[frozenset(subset)]

    def criterion(subset):
        return error(subset) and (error(subset).weighted_rate if weights == "priors" else error(subset).rate)

    def std_error(subset):
        rows, rates = (error(subset).by_group[column] for column in ("rows", "rate"))
        shares = error(subset).weights if weights == "priors" else rows / rows.sum()
        return np.sqrt(np.sum(shares**2 * rates * (1 - rates) / rows))

    cap = limits.get("max_variables", x.shape[1])
    path = oracles.greedy_path(x, groups, criterion, direction, limits.get("force", ()), cap)
    found = mvflow.select(x, groups, rule, direction, scheme, weights, **limits, **settings)
    assert found.path["variables"].tolist() == path
    expected = [
        [error(s).errors, error(s).rate, error(s).weighted_rate, std_error(s), oracles.wilks(x[s], groups)]
        for s in path
    ]
    assert_allclose(found.path[["errors", "rate", "weighted_rate", "std_error", "wilks_lambda"]], expected)
    allowed = sorted((subset for subset in path if len(subset) <= cap), key=len)
    best = min(allowed, key=lambda subset: round(criterion(subset), 11))
    chosen = next(s for s in allowed if criterion(s) <= criterion(best) + std_error(best) + 1e-11)
    assert [found.selected] == [chosen] == found.path["variables"][found.path["chosen"]].tolist()
    return found


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("rule", GAUSSIAN_RULES)
class TestSearchWithoutRefitting:
    @pytest.mark.parametrize("name", ["banknote", "skewed 1", "tied 2"])
    def test_equals_refitting(self, name, rule, scheme, direction):
        assert_equals_plain_search(*table(name), rule, direction, scheme)

    def test_on_discrete_data_with_tied_groups(self, rule, scheme, direction):
        x = frame(np.random.default_rng(1).integers(0, 3, (20, 4)).astype(float))
        x = pd.concat([x, x.assign(d=2 - x["d"]), x.add([0, 1, 0, 1])], ignore_index=True)
        groups = np.repeat(["p", "q", "r"], 20)
        assert_equals_plain_search(x, groups, rule, direction, scheme, "rows", priors="equal")

    def test_with_a_gross_typo(self, rule, scheme, direction):
        x, groups = grouped(3)
        x.loc[7, "b"] = 1e9
        assert_equals_plain_search(x, groups, rule, direction, scheme)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("rule", GAUSSIAN_RULES)
def test_forward_search_passes_over_candidates_that_cannot_be_fitted(rule, scheme):
    x, groups = grouped(4, (12, 9, 14), p=3)
    x = x.assign(
        total=x["a"] + 2 * x["b"],
        constant=0.1,
        label=groups.str[1].astype(int),
        flat_in_one=x["c"].where(groups != "g1", 3) ** 2,
        one_row=x.index == 3,
    )
    found = assert_equals_plain_search(x.astype(float), groups, rule, "forward", scheme)
    assert {"constant", "label"} <= set(found.ineligible)
    assert found.ineligible_cause


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("rule", GAUSSIAN_RULES)
def test_forward_search_of_a_wide_table_ends_at_the_last_subset_that_fits(rule, scheme):
    x, groups = grouped(5, (5, 6), p=12)
    assert len(assert_equals_plain_search(x, groups, rule, "forward", scheme).path) <= 9
    with pytest.raises(mvflow.UnavailableError, match="sample size"):
        mvflow.select(x, groups, rule, "backward", scheme)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(("rule", "scheme"), [("lda", "loo"), ("qda", "loo"), ("qda", "kfold")])
def test_search_of_a_table_of_several_blocks(rule, scheme, direction):
    assert_equals_plain_search(*grouped(6, (35_000, 25_000), p=3), rule, direction, scheme)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("rule", RULES[3:] + ROBUST_RULES)
def test_search_by_refitting_serves_the_other_rules(rule, direction):
    x, groups = grouped(7, (30, 40), p=3)
    assert_equals_plain_search(x, groups, rule, direction, "kfold")


@pytest.mark.parametrize("scheme", SCHEMES[1:])
@pytest.mark.parametrize("rule", ["lda", "qda"])
def test_search_leaves_out_whole_blocks(rule, scheme):
    assert_equals_plain_search(*grouped(8), rule, "forward", scheme, blocks=np.arange(100) // 10)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    "limits",
    [{"max_variables": 2}, {"force": ["e", "b"]}, {"force": ["a"], "max_variables": 1}],
    ids=str,
)
def test_a_cap_and_forced_variables(limits, direction):
    found = assert_equals_plain_search(*grouped(9, p=6), "lda", direction, "loo", limits=limits)
    assert set(limits.get("force", ())) <= set(found.selected)
    assert len(found.selected) <= limits.get("max_variables", 6)


def test_tied_errors_go_to_the_smaller_wilks_lambda():
    groups = np.repeat([0, 1], 20)
    x = frame(np.random.default_rng(0).normal(size=(40, 3)) + np.outer(groups, [20, 40, 30]))
    found = mvflow.select(x, groups)
    assert found.path["errors"].tolist() == [0, 0, 0]
    assert found.path["variables"].iloc[-1] == ["b", "c", "a"]
    assert found.selected == ["b"]


def test_the_default_criterion_is_leave_one_out_where_it_has_a_closed_form():
    x, groups = grouped(7, (30, 40), p=2)
    criteria = {rule: mvflow.select(x, groups, rule, folds=2).criterion for rule in RULES + ROBUST_RULES}
    assert criteria == {rule: "loo" if rule in GAUSSIAN_RULES else "kfold" for rule in criteria}


def test_both_weights_agree_under_proportional_priors():
    x, groups = grouped(10, (80, 15, 30), p=6)
    by_priors, by_rows = (
        mvflow.select(x, groups, weights=weights, priors="proportional") for weights in ("priors", "rows")
    )
    pd.testing.assert_frame_equal(by_priors.path, by_rows.path)


def sum_enters_first():
    """The groups differ in a and b, which make their noisy sum redundant once both are in."""
    random = np.random.default_rng(1)
    groups = np.repeat([0, 1], 100)
    x = frame(random.normal(size=(200, 4)) + np.outer(groups, [1.5, 1.5, 0, 0]))
    return x.assign(c=x["a"] + x["b"] + 0.7 * x["c"]), groups


@pytest.mark.parametrize("direction", [*DIRECTIONS, "stepwise"])
@pytest.mark.parametrize("name", ["banknote", "fgl", "pima", "redundant"])
def test_wilks_selection_follows_stepdisc(name, direction):
    x, groups = sum_enters_first() if name == "redundant" else table(name)
    path = oracles.stepdisc(x, groups, direction)
    found = mvflow.select(x, groups, direction=direction, criterion="wilks")
    assert found.path["variables"].tolist() == path
    assert found.selected == path[-1]
    assert found.path["errors"].tolist() == [mvflow.error_rate(x[subset], groups).errors for subset in path]
    assert_allclose(found.path["wilks_lambda"], [oracles.wilks(x[subset], groups) for subset in path])
    for i in range(1, len(path)):
        (changed,) = set(path[i]) ^ set(path[i - 1])
        expected = oracles.partial_f(x, groups, path[i], changed)
        assert_allclose(found.path.loc[i, ["f", "p_value"]].tolist(), expected, rtol=1e-6)


def test_stepwise_selection_removes_a_variable_that_became_redundant_unless_it_is_forced():
    x, groups = sum_enters_first()
    changes = mvflow.select(x, groups, direction="stepwise", criterion="wilks").path["change"].tolist()
    assert changes[0] == "add c" and "remove c" in changes
    assert "c" in mvflow.select(x, groups, direction="stepwise", criterion="wilks", force="c").selected


@pytest.mark.parametrize("direction", [*DIRECTIONS, "stepwise"])
def test_wilks_selection_keeps_to_the_cap(direction):
    found = mvflow.select(*table("banknote"), direction=direction, criterion="wilks", max_variables=2)
    assert len(found.selected) == 2


@pytest.mark.parametrize(
    ("rule", "direction", "criterion", "settings"),
    [
        ("lda", "forward", "loo", {}),
        ("lda", "forward", "apparent", {"force": ["d"], "max_variables": 3}),
        ("qda", "backward", "loo", {"weights": "rows"}),
        ("qda", "forward", "kfold", {}),
        ("distance", "backward", "holdout", {}),
        ("lda", "stepwise", "wilks", {}),
        ("density", "forward", "apparent", {}),
        ("robust_lda", "forward", "holdout", {}),
    ],
)
@pytest.mark.parametrize(("apart", "blocked"), [(0.6, False), (0.6, True), (3, False)])
def test_the_nested_error_repeats_the_selection_in_each_fold(rule, direction, criterion, settings, apart, blocked):
    x, groups = grouped(11, (45, 60), apart=apart)
    blocks = pd.Series(np.arange(105) // 7) if blocked else None
    priors = {"g0": 45 / 105, "g1": 60 / 105}
    search = {"rule": rule, "direction": direction, "criterion": criterion, "folds": 3, "seed": 5} | settings
    found = mvflow.nested_error(x, groups, blocks=blocks, priors="proportional", **search)
    chosen = []
    for split in Scheme("kfold", 3, seed=5).splits(as_sample(x, groups, blocks)):
        test = split.test.rows
        rest = x.drop(test), groups.drop(test)
        subset = mvflow.select(*rest, blocks=blocks.drop(test) if blocked else None, priors=priors, **search)
        refit = mvflow.discriminant(rest[0][subset.selected], rest[1], rule, priors=priors)
        assert_array_equal(found.predicted[test], refit.predict(x.loc[test]))
        chosen += subset.selected
    assert found.errors == (found.predicted != groups).sum()
    assert found.frequency.to_dict() == {name: chosen.count(name) / 3 for name in x}
