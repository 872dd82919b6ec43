import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mvflow
from benchmarks.accuracy.gaps import CASES, simulate
from mvflow.stats.prepare import normal
from mvflow.stats.prepare.normal import Normal
from mvflow.stats.prepare.training import training_sample
from mvflow.stats.validation.folds import Scheme
from tests.unit.stats.samples import grouped


def factor_table(n, p, seed=0, share=0.2):
    """Two common factors, with gaps, and the complete values."""
    random = np.random.default_rng(seed)
    groups = np.arange(n) % 2
    factors = random.normal(size=(n, 2)) + np.outer(groups, [1.5, 0])
    whole = pd.DataFrame(factors @ random.normal(size=(2, p)) + 0.4 * random.normal(size=(n, p))).add_prefix("v")
    return whole.mask(random.random((n, p)) < share), groups, whole


def filled(x, groups):
    return training_sample(x, groups, gaps="impute").prepared().table.frame()


def conditional_means(row, mean, covariance, seen):
    return mean + covariance[:, seen] @ np.linalg.solve(covariance[np.ix_(seen, seen)], row[seen] - mean[seen])


@pytest.mark.parametrize("p", [1, 6, 130])
def test_a_gap_gets_its_conditional_mean(p):
    z = factor_table(60, p)[0].to_numpy()
    model = Normal.fit(z)
    covariance = model.loadings @ model.loadings.T + np.diag(model.noise)
    assert_allclose(model.filled(z), [conditional_means(row, model.mean, covariance, ~np.isnan(row)) for row in z])
    known = np.arange(p) % 2 == 0
    expected = [conditional_means(row, model.mean, covariance, known & ~np.isnan(row)) for row in z]
    assert_allclose(model.given(z, np.flatnonzero(known)), expected, atol=1e-9)


def test_em_reaches_the_closed_form_estimate_for_gaps_in_one_variable(monkeypatch):
    monkeypatch.setattr(normal, "SETTLED", 1e-9)
    z = np.random.default_rng(1).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)
    z[z[:, 0] > 0.8, 1] = np.nan
    seen = ~np.isnan(z[:, 1])
    line = np.polyfit(z[seen, 0], z[seen, 1], 1)
    assert_allclose(Normal.fit(z).filled(z)[~seen, 1], np.polyval(line, z[~seen, 0]), rtol=1e-3)


@pytest.mark.parametrize(("n", "p"), [(300, 8), (40, 60), (60, 400)])
def test_gross_typos_hardly_change_the_other_filled_values(n, p):
    x, groups, whole = factor_table(n, p)
    gaps, typos = x.isna().to_numpy(), x.copy()
    for row in range(0, n, 10):
        typos.iloc[row, row // 10 % p] += 1e4
    clean, faulty = (np.std((filled(table, groups) - whole).to_numpy()[gaps]) for table in (x, typos))
    assert clean < 0.6  # the noise is 0.4, and the variables' standard deviation about 1.6
    assert faulty < 1.05 * clean
    assert_array_equal(filled(typos, groups).to_numpy()[~gaps], typos.to_numpy()[~gaps])


@pytest.mark.parametrize("p", [5, 120])
def test_filled_values_owe_nothing_to_groups_units_or_column_order(p):
    x, groups, _ = factor_table(50, p)
    units = np.logspace(-6, 6, p)
    other = filled((x * units).iloc[:, ::-1], np.arange(50) // 17)[x.columns] / units
    assert_allclose(other, filled(x, groups), atol=1e-8)


def test_each_fold_learns_the_imputation_from_its_own_rows():
    x, groups, _ = factor_table(60, 4)
    x["kind"] = pd.Categorical(np.where(x["v0"] > 0, "p", "q")).take(
        np.where(x.index % 7, x.index, -1), allow_fill=True
    )
    found = mvflow.error_rate(x, groups, scheme="kfold", folds=3, gaps="impute")
    for split in Scheme("kfold", 3).splits(training_sample(x, groups, gaps="impute")):
        test = split.test.rows
        rule = mvflow.discriminant(x.drop(test), np.delete(groups, test), gaps="impute")
        assert_allclose(found.posterior.loc[test], rule.posterior(x.loc[test]))


def test_gaps_in_a_category_are_filled_counted_and_listed():
    x, groups = grouped(1, (60, 60), p=2)
    x["size"] = pd.Categorical(np.where(x["a"] > x["a"].median(), "large", "small"))
    largest, smallest = x["a"].idxmax(), x["a"].idxmin()
    x.loc[[largest, smallest], "size"] = x.loc[largest, "b"] = np.nan
    rule = mvflow.discriminant(x, groups, gaps="impute")
    cells = rule.imputed(x)
    assert cells[cells["variable"] == "size"]["value"].to_dict() == {largest: "large", smallest: "small"}
    assert cells.loc[largest, "variable"].tolist() == ["b", "size"]
    assert "3 gaps in 2 training rows" in repr(rule)


def test_a_rule_fitted_to_complete_rows_classifies_incomplete_ones_only_if_asked():
    x, groups, whole = factor_table(200, 5)
    rule = mvflow.discriminant(whole, groups, gaps="impute")
    assert (rule.predict(x) == rule.predict(whole)).mean() > 0.85
    assert rule.evaluate(x, groups).rows == 200
    assert_allclose(rule.posterior(x[:1].assign(v0=None)), rule.posterior(x[:1].assign(v0=np.nan)))
    with pytest.raises(mvflow.InputError, match='gaps="impute"'):
        mvflow.discriminant(whole, groups).predict(x)


def test_dropping_gaps_equals_passing_the_complete_rows():
    x, groups, _ = factor_table(200, 3)
    complete = x.notna().all(axis=1)
    expected = mvflow.discriminant(x[complete], groups[complete], priors="proportional")
    assert_allclose(mvflow.discriminant(x, groups, priors="proportional", gaps="drop").means, expected.means)


@pytest.mark.parametrize(
    ("change", "gaps", "message"),
    [
        ({"v1": np.nan}, "impute", "no value at all in 'v1'"),
        ({"v1": np.inf}, "impute", "Row 0 has inf in column 'v1'"),
        ({}, "imput", "Did you mean 'impute'"),
    ],
)
def test_bad_input_is_named(change, gaps, message):
    x, groups, _ = factor_table(30, 3)
    with pytest.raises(mvflow.InputError, match=message):
        mvflow.discriminant(x.assign(**change), groups, gaps=gaps)


@pytest.mark.parametrize("case", ["30% of cells, at random", "More gaps in one group"])
def test_the_cross_validated_error_matches_the_error_on_new_rows(case):
    errors = simulate(CASES[case], tables=25, folds=5)
    gap = errors["cross-validated"] - errors["new rows"]
    assert abs(gap.mean()) < 3 * gap.sem() < 0.03
    assert (errors["group means"] - errors["new rows"]).mean() < -0.04  # so the simulation would show a leak
