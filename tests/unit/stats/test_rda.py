import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mvflow
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.sample import as_sample
from mvflow.stats.discriminant.regularised.left_out import Trial, unseen_costs
from mvflow.stats.discriminant.regularised.shrinkage import Shrinkage
from mvflow.stats.discriminant.regularised.spread import Spread
from mvflow.stats.discriminant.rules.robust_rda import RobustRDA
from tests.unit.stats.samples import frame, grouped, table, unequal_priors

BOTH = ["rda", "robust_rda"]
SHAPES = {"tall": ((30, 45, 25), 4), "small groups": ((2, 3, 9, 20), 7), "wide": ((6, 9, 4), 40)}


def rda(a, gamma):
    return {"name": "rda", "a": a, "gamma": gamma}


def plain_costs(x, groups, new, a, gamma, diagonal=None):
    """The definition, with p × p matrices. Groups × rows."""
    parts = [rows.to_numpy() for _, rows in x.groupby(groups)]
    products = [(rows - rows.mean(axis=0)).T @ (rows - rows.mean(axis=0)) for rows in parts]
    pooled = sum(products) / (len(x) - len(parts))
    diagonal = pooled.diagonal() if diagonal is None else diagonal
    target = ((1 - gamma) * (1 - a) * pooled + gamma * np.diag(diagonal)) / (1 - (1 - gamma) * a)
    costs = []
    for rows, own in zip(parts, products, strict=True):
        own = own / (len(rows) - 1) if len(rows) > 1 else target
        covariance = (1 - gamma) * ((1 - a) * pooled + a * own) + gamma * np.diag(diagonal)
        gaps = (new.to_numpy() - rows.mean(axis=0)).T
        costs.append((gaps * np.linalg.solve(covariance, gaps)).sum(axis=0) + np.linalg.slogdet(covariance)[1])
    return np.array(costs)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("a", "gamma"), [(0, 0.3), (0.6, 0.05), (1, 0.5), (0.4, 1)])
def test_the_posteriors_follow_the_definition(shape, a, gamma):
    x, groups = grouped(1, *SHAPES[shape], apart=0.2)
    new, priors = grouped(2, (12,), x.shape[1], apart=0)[0], unequal_priors(groups)
    costs = plain_costs(x, groups, new, a, gamma)
    expected = priors.to_numpy() * np.exp((costs.min(axis=0) - costs).T / 2)
    found = mvflow.discriminant(x, groups, rda(a, gamma), priors=priors).posterior(new)
    assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), atol=1e-9)


@pytest.mark.parametrize(("a", "corner"), [(0, "lda"), (1, "qda")])
def test_the_corners_are_lda_and_qda(a, corner):
    x, groups = grouped(3)
    found, expected = (mvflow.discriminant(x, groups, rule, priors="proportional") for rule in (rda(a, 0), corner))
    assert_allclose(found.posterior(x), expected.posterior(x), atol=1e-11)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("a", "gamma"), [(0, 0.3), (0.6, 0.05), (1, 0.5)])
def test_leaving_a_row_out_in_closed_form_equals_refitting_with_the_same_diagonal(shape, a, gamma):
    x, groups = grouped(4, *SHAPES[shape])
    sample, shrinkage = as_sample(x, groups), Shrinkage.of(a, gamma)
    spread = Spread.of(sample)
    deviations = (x.to_numpy() - spread.means[sample.codes]) @ spread.axes
    trial = Trial(spread, deviations, sample.codes, fitted=np.ones(len(x), bool))
    found = unseen_costs(trial, np.array([shrinkage.diagonal]), np.array([shrinkage.own]))[:, 0, 0]
    diagonal = ((x - x.groupby(groups).transform("mean")) ** 2).sum().to_numpy() / (len(x) - groups.nunique())
    refits = [plain_costs(x.drop(i), groups.drop(i), x.loc[[i]], a, gamma, diagonal) for i in x.index]
    expected = np.hstack(refits)
    assert_allclose(found - found[0], expected - expected[0], rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("rule", BOTH)
@pytest.mark.parametrize("shape", SHAPES)
def test_units_column_order_and_group_names_do_not_matter(rule, shape):
    x, groups = grouped(5, *SHAPES[shape], apart=0.3)
    units = 10.0 ** np.random.default_rng(0).integers(-6, 7, x.shape[1])
    other = ((x + 20) * units).iloc[:, ::-1]
    names = dict(zip(sorted(set(groups)), "zyxw", strict=False))
    first, second = mvflow.discriminant(x, groups, rule), mvflow.discriminant(other, groups.map(names), rule)
    assert (first.a, first.gamma) == (second.a, second.gamma)
    assert_allclose(first.posterior(x), second.posterior(other).iloc[:, ::-1], atol=1e-7)


def test_tuning_goes_towards_the_rule_that_suits_the_table():
    random, groups = np.random.default_rng(6), np.repeat([0, 1], 150)
    noise = random.normal(size=(300, 4))
    unequal_spreads = noise * (1 + 2 * groups[:, None])
    assert mvflow.discriminant(unequal_spreads, groups, "rda").a > 0.7
    hidden_in_a_difference = 30 * noise[:, :1] + np.column_stack([noise[:, 1] + 2 * groups, noise[:, 2]])
    assert mvflow.discriminant(hidden_in_a_difference, groups, "rda").gamma <= 0.01
    independent = random.normal(size=(300, 200)) + 0.2 * groups[:, None]
    assert mvflow.discriminant(independent, groups, "rda").gamma > 0.4


def test_tuning_leaves_out_whole_blocks():
    """A row's twin makes a flexible rule look perfect, unless the two are left out together."""
    random, blocks = np.random.default_rng(7), np.repeat(np.arange(40), 3)
    groups = blocks % 2
    x = random.normal(size=(40, 15))[blocks] + 0.7 * groups[:, None] + random.normal(0, 0.01, (120, 15))
    rule = RULES.make("rda")
    assert rule.fit(as_sample(x, groups)).a > 0.8
    assert rule.fit(as_sample(x, groups, blocks)).a < 0.5


def test_a_given_parameter_is_kept_and_the_output_names_the_shrinkage():
    fit = mvflow.discriminant(*grouped(8), {"name": "rda", "gamma": 0.3})
    assert fit.tables()["shrinkage"].loc["gamma"].tolist() == [0.3, "given"]
    assert "γ = 0.3 (given)" in repr(fit)
    assert f"a = {fit.a:.2g} (tuned)" in repr(fit)


@pytest.mark.parametrize("rule", BOTH)
def test_constant_tied_and_dependent_variables_are_no_obstacle(rule):
    x, groups = grouped(9)
    x = x.assign(same=0.1, twin=x["a"], rare=x.index == 3, only_g0=(groups == "g0") * x["b"].round())
    fit = mvflow.discriminant(x, groups, rule)
    assert "no weight to 'same'" in repr(fit)
    assert_allclose(fit.posterior(x.assign(same=1e9)), fit.posterior(x))
    assert mvflow.error_rate(x, groups, rule, "kfold").rate < 0.3


@pytest.mark.parametrize("rule", BOTH)
def test_a_variable_that_is_constant_within_groups_tells_them_apart(rule):
    x, groups = grouped(10, apart=0)
    x["code"] = pd.factorize(groups)[0] * 0.1
    assert mvflow.error_rate(x, groups, rule, "kfold").errors == 0


@pytest.mark.parametrize("rule", BOTH)
@pytest.mark.parametrize("p", [1, 3, 50])
def test_groups_of_two_rows_can_be_cross_validated(rule, p):
    groups = np.repeat(np.arange(6), 2)
    x = frame(np.random.default_rng(11).normal(size=(12, p)) + 30 * groups[:, None])
    assert mvflow.error_rate(x, groups, rule, "kfold", folds=2).errors == 0


@pytest.mark.parametrize("rule", BOTH)
def test_with_no_variation_at_all_the_posteriors_are_the_priors(rule):
    fit = mvflow.discriminant(np.ones((9, 2)), list("aaabbbbbb"), rule, priors="proportional")
    assert_allclose(fit.posterior(np.zeros((1, 2))), [[1 / 3, 2 / 3]])


def test_without_the_diagonal_a_singular_table_is_refused_with_the_remedy():
    x, groups = grouped(12)
    with pytest.raises(mvflow.UnavailableError, match=r"'twin' is a linear combination.*leave out `gamma`"):
        mvflow.discriminant(x.assign(twin=x["a"]), groups, rda(0.5, 0))


@pytest.mark.parametrize("value", [-0.1, 1.5, "half", True, float("nan")])
def test_a_parameter_must_be_a_share(value):
    with pytest.raises(mvflow.InputError, match=r"`a` is .* from 0 to 1"):
        mvflow.discriminant(*grouped(13), rda(value, 0.1))


def test_robust_rda_is_rda_on_the_rows_that_the_screen_keeps():
    x, groups = grouped(14, (60, 70, 50))
    faulty = x.copy()
    faulty.loc[:17, "b"] += np.linspace(30, 200, 18)
    kept = ~mvflow.outliers(faulty, groups).flagged
    fit = mvflow.discriminant(faulty, groups, "robust_rda")
    assert not kept[:18].any()
    plain = mvflow.discriminant(faulty[kept], groups[kept], rda(fit.a, fit.gamma))
    assert_allclose(fit.posterior(x), plain.posterior(x))
    assert fit.rows["set_aside"].tolist() == (~kept).groupby(groups).sum().tolist()
    assert f"without {(~kept).sum()} outlying rows" in repr(fit)


def test_a_real_cluster_that_is_set_aside_still_counts_in_the_tuning(monkeypatch):
    x, groups = table("banknote")
    counted = mvflow.error_rate(x, groups, "robust_rda", "kfold", repeats=3)
    monkeypatch.setattr(RobustRDA, "rows_to_score", RobustRDA.rows_to_fit)
    ignored = mvflow.error_rate(x, groups, "robust_rda", "kfold", repeats=3)
    assert counted.rate < ignored.rate


def test_indicators_reach_robust_rda_but_not_its_screen():
    x, groups = grouped(15, (100, 100), apart=0)
    with_site = x.assign(site=pd.Categorical(np.where(x.index < 6, "odd", groups)))
    fit = mvflow.discriminant(with_site, groups, "robust_rda")
    assert fit.rows["set_aside"].sum() == mvflow.outliers(x, groups).flagged.sum()
    assert (fit.predict(with_site) == groups)[6:].all()


def test_tuning_respects_the_priors():
    """The first two groups differ only in spread, and the last two only in their means."""
    random, groups = np.random.default_rng(16), np.repeat(np.arange(4), [200, 200, 12, 12])
    x = random.normal(size=(424, 10))
    x[groups == 1] *= 1.4
    x[groups >= 2, 0] += 30
    x[groups == 3] += 0.7
    first_pair, last_pair = ({0: u, 1: u, 2: 0.5 - u, 3: 0.5 - u} for u in (0.499, 0.001))
    assert mvflow.discriminant(x, groups, "rda", priors=first_pair).a > 0.7
    assert mvflow.discriminant(x, groups, "rda", priors=last_pair).a < 0.5


@pytest.mark.parametrize("rule", BOTH)
def test_a_very_wide_table_needs_no_matrix_of_its_variables(rule):
    groups = np.arange(24) % 3
    x = np.random.default_rng(17).normal(size=(24, 20_000)) + 0.3 * np.eye(3).repeat(6667, axis=1)[groups, :20_000]
    tracemalloc.start()
    fit = mvflow.discriminant(x[:18], groups[:18], rule)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * x.nbytes
    assert fit.predict(x[18:]).tolist() == groups[18:].tolist()


@pytest.mark.parametrize(("moved", "is_named"), [(5, False), (15, True)])
def test_a_group_that_loses_a_fifth_of_its_rows_is_named(moved, is_named):
    x = np.random.default_rng(0).normal(size=(100, 3))
    x[:moved] += 20
    remarks = mvflow.discriminant(x, np.repeat(["a", "b"], 50), "robust_rda").remarks()
    assert any("20% or more of 'a'" in remark for remark in remarks) == is_named


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("p", [20, 250])
@pytest.mark.parametrize("own_factors", [0, 3])
def test_the_walk_finds_the_candidate_that_trying_all_does(seed, p, own_factors):
    random, groups = np.random.default_rng(seed), np.arange(200) % 2
    loadings = random.normal(0, 0.3, (2, own_factors, p))[groups]  # they give the loss a second valley
    x = random.normal(size=(200, p)) + np.einsum("if,ifp->ip", random.normal(size=(200, own_factors)), loadings)
    x = x.cumsum(axis=1) + random.normal(0, 0.1, (2, p))[groups]
    walked, whole = (mvflow.discriminant(x, groups, {"name": "rda", "exhaustive": way}) for way in (False, True))
    assert (walked.a, walked.gamma) == (whole.a, whole.gamma)


def test_a_large_table_says_how_to_try_every_candidate(tmp_path):
    x, groups = grouped(0, (260, 260), 210)
    assert "{name: rda, exhaustive: true}" in " ".join(mvflow.discriminant(x, groups, "rda").remarks())
    mvflow.save_model(mvflow.discriminant(x, groups, {"name": "rda", "exhaustive": True}), tmp_path / "model.json")
    assert "exhaustive" not in " ".join(mvflow.load_model(tmp_path / "model.json").remarks())
    with pytest.raises(mvflow.InputError, match="true or false"):
        mvflow.discriminant(x, groups, {"name": "rda", "exhaustive": 1})
