import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_expit
from scipy.stats import norm

import mvflow
from mvflow.stats.discriminant.likelihood import is_separated
from tests.unit.stats import oracles
from tests.unit.stats.samples import grouped, table


def fit(x, y, **settings):
    return mvflow.discriminant(x, y, "logistic", **settings)


def newton_step(x, y, rule):
    """How far the (penalised) score equations are from solved, in standard errors; and those errors."""
    design = np.column_stack([np.ones(len(x)), x])
    esp = rule.esp(x).to_numpy()
    basis, triangle = np.linalg.qr(design * np.sqrt(expit(esp) * expit(-esp))[:, None])
    leverage = np.sum(basis**2, axis=1) if rule.firth else 0
    inverse = np.linalg.inv(triangle)
    score = design.T @ (y - expit(esp) + leverage * (0.5 - expit(esp)))
    return np.linalg.norm(inverse.T @ score), np.linalg.norm(inverse, axis=1)


def small_table(kind, seed):
    """About half of these are separated."""
    random = np.random.default_rng(seed)
    p = random.integers(1, 5)
    n = random.integers(p + 3, 8 * p + 6)
    x = random.integers(0, 3, (n, p)).astype(float) if kind == "tied" else random.normal(size=(n, p))
    y = (x - x.mean(axis=0)) @ random.normal(size=p) + random.logistic(size=n) / 2 > 0
    if kind == "outlying":
        x[random.integers(n, size=2), random.integers(p, size=2)] *= 10.0 ** random.integers(1, 5, 2)
    return np.exp(2 * x) if kind == "skewed" else x, y


@pytest.mark.parametrize("kind", ["normal", "tied", "outlying", "skewed"])
def test_separation_agrees_with_a_linear_programme(kind):
    verdicts = []
    for seed in range(150):
        x, y = small_table(kind, seed)
        if 0 < y.sum() < len(y) and np.linalg.matrix_rank(x - x.mean(axis=0)) == x.shape[1]:
            rule = fit(x, y)
            assert rule.firth == oracles.is_separated(x, y), seed
            assert newton_step(x, y, rule)[0] < 1e-5, seed
            verdicts.append(rule.firth)
    assert 20 < sum(verdicts) < len(verdicts) - 20


@pytest.mark.parametrize(
    ("name", "separated"),
    [("banknote", True), ("wdbc", True), ("sonar", True), ("pima", False), ("biopsy", False)],
)
def test_separation_of_real_tables(name, separated):
    x, groups = table(name)
    rule = fit(x, groups)
    assert rule.firth == separated == ("Firth" in repr(rule))
    assert newton_step(x, groups == groups.max(), rule)[0] < 1e-6


def test_quasi_complete_separation_gets_firths_half_counts():
    rule = fit(np.array([0, 0, 0, 0, 1, 1]), [0, 1, 0, 1, 1, 1])
    assert rule.firth
    # In a saturated model Firth's fit adds a half to each cell: 2.5 to 2.5, and 2.5 to 0.5.
    assert_allclose(rule.coefficients["estimate"], [0, np.log(5)], atol=1e-9)


@pytest.mark.parametrize("exceptions", [0, 1])
def test_a_rare_indicator_separates_a_tall_table_unless_one_row_contradicts_it(exceptions):
    x, groups = grouped(1, (20_000, 30_000), p=4)
    rare = [*np.flatnonzero(groups == "g1")[[7, 501, 9001]], *np.flatnonzero(groups == "g0")[:exceptions]]
    x["rare"] = x.index.isin(rare)
    rule = fit(x, groups)
    assert rule.firth == (not exceptions)
    assert newton_step(x.astype(float), groups == "g1", rule)[0] < 1e-6


@pytest.mark.parametrize("flipped", [[], [1], [2, 4999]], ids=str)
def test_the_linear_programme_heeds_every_row_of_a_tall_table(flipped):
    x = np.random.default_rng(0).normal(size=(5000, 3))
    y = x.sum(axis=1) > 0
    y[flipped] = ~y[flipped]
    signed = np.column_stack([np.ones(5000), x]).T * np.where(y, 1, -1)
    assert is_separated(signed) == fit(x, y).firth == (not flipped)


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-6])
def test_the_slightest_overlap_is_not_separation(gap):
    x, y = np.r_[-5:0, gap, 0, 1:6], np.repeat([0, 1], 6)
    assert not fit(x, y).firth
    x[5] = -gap
    assert fit(x, y).firth


def test_firths_fit_is_a_maximum_of_the_penalised_likelihood():
    x, groups = table("banknote")
    design = np.column_stack([np.ones(200), (x - x.mean()) / x.std()])

    def height(coef):
        esp = design @ coef
        information = design.T * (expit(esp) * expit(-esp)) @ design
        return log_expit(np.where(groups == "genuine", esp, -esp)).sum() + oracles.log_det(information) / 2

    best = fit(design[:, 1:], groups).coefficients["estimate"].to_numpy()
    nearby = best + np.random.default_rng(0).normal(0, 0.01, (200, 7))
    assert max(map(height, nearby)) < height(best)


@pytest.mark.parametrize("sizes", [(40, 70), (30_000, 45_000)])
def test_the_table_the_esp_and_the_posteriors_agree(sizes):
    x, groups = grouped(2, sizes)
    rule = fit(x, groups)
    estimate = rule.coefficients["estimate"].to_numpy()
    esp = estimate[0] + x @ estimate[1:]
    step, errors = newton_step(x, groups == "g1", rule)
    z = estimate / errors
    assert step < 1e-8
    assert_allclose(rule.coefficients.T, [estimate, errors, z, 2 * norm.sf(np.abs(z))], rtol=1e-6)
    assert_allclose(rule.esp(x), esp, atol=1e-10)
    assert_allclose(rule.posterior(x).T, [expit(-esp), expit(esp)], atol=1e-10)
    assert_array_equal(rule.predict(x) == "g1", esp >= 0)
    assert_allclose(rule.priors, np.divide(sizes, sum(sizes)))


def test_naming_the_other_group_turns_the_signs():
    x, groups = grouped(2, (40, 70))
    last, first = fit(x, groups), fit(x, groups, positive="g0")
    assert (last.positive, first.positive) == ("g1", "g0")
    assert_allclose(first.coefficients["estimate"], -last.coefficients["estimate"])
    assert_allclose(first.posterior(x), last.posterior(x))


def test_slices_hold_equal_numbers_of_rows_in_order_of_esp():
    x, groups = grouped(2, (40, 70))
    rule = fit(x, groups)
    esp = rule.esp(x).to_numpy()
    rows = np.argsort(esp).reshape(10, 11)
    slices = rule.slices(x, groups)
    assert_allclose(slices["observed"], (groups == "g1").to_numpy()[rows].mean(axis=1))
    assert_allclose(slices["fitted"], expit(esp[rows]).mean(axis=1))
    assert_allclose(slices[["low", "high"]], esp[rows[:, [0, -1]]])


@pytest.mark.parametrize(
    "spoil", [lambda g: g[::-1], lambda g: g[:5], lambda g: g.str.upper()], ids=["order", "length", "labels"]
)
def test_slices_refuse_labels_that_are_not_the_rows(spoil):
    x, groups = grouped(2, (40, 70))
    with pytest.raises(mvflow.InputError):
        fit(x, groups).slices(x, spoil(groups))
