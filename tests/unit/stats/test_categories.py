from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import mvflow
from mvflow.stats.discriminant.fit import make_rule
from mvflow.stats.prepare.training import training_sample
from mvflow.stats.validation.allocation import allocate
from mvflow.stats.validation.folds import Scheme
from tests.datasets import from_r, require_r
from tests.unit.stats.samples import grouped


def births():
    table = from_r("MASS", "birthwt")
    x = table[["age", "race", "lwt", "smoke"]].astype({"race": "category", "smoke": "category"})
    return x, table["low"].astype(int)


def with_levels(counts, seed=1):
    x, groups = grouped(seed, (30, sum(counts.values()) - 30), p=2)
    levels = np.random.default_rng(seed).permutation(np.repeat(list(counts), list(counts.values())))
    return x.assign(kind=pd.Categorical(levels)), groups


def in_r(code):
    formula = "low ~ age + factor(race) + lwt + factor(smoke), data = MASS::birthwt"
    return np.array(require_r().r(code.format(formula)))


@pytest.mark.parametrize("rule", ["lda", "qda"])
def test_posteriors_equal_those_of_mass_with_factors(rule):
    x, low = births()
    fitted = mvflow.discriminant(x, low, rule, priors="proportional")
    assert fitted.columns.tolist() == ["age", "race=2", "race=3", "lwt", "smoke=1"]
    assert_allclose(fitted.posterior(x)[1], in_r(f"predict(MASS::{rule}({{}}), MASS::birthwt)$posterior[, 2]"))
    left_out = mvflow.error_rate(x, low, rule, priors="proportional")
    assert_allclose(left_out.posterior[1], in_r(f"MASS::{rule}({{}}, CV = TRUE)$posterior[, 2]"))


def test_logistic_coefficients_equal_those_of_glm_with_factors():
    found = mvflow.discriminant(*births(), "logistic").coefficients
    fit = "coef(summary(glm({}, family = binomial, epsilon = 1e-14)))"
    assert_allclose(found["estimate"], in_r(fit + "[, 1]"), rtol=1e-6)
    assert_allclose(found["std_error"], in_r(fit + "[, 2]"), rtol=1e-6)


@pytest.mark.parametrize("rule", ["lda", "logistic", "rda"])
def test_the_titanic_is_classified_by_categories_alone(rule):
    counts = from_r("datasets", "Titanic")
    people = counts.loc[counts.index.repeat(counts["Freq"])].drop(columns="Freq").astype("category")
    assert 0.2 < mvflow.error_rate(people, "Survived", rule, "kfold", priors="proportional").rate < 0.24


@pytest.mark.parametrize(
    "counts",
    [
        {"p": 40, "q": 25, "r": 5},
        {"p": 40, "q": 25, "r": 3, "s": 1, "t": 1},
        {"p": 34, "q": 34, "r": 2},
        {"p": 33, "q": 34, "r": 1, "s": 2},
        {"p": 30, "q": 28, "r": 5, "s": 4, "t": 3},
    ],
    ids=str,
)
def test_leave_one_out_in_closed_form_learns_the_levels_without_the_row(counts):
    x, groups = with_levels(counts)
    x["echo"] = (x["kind"] == "q").mask(x.index == 0, x["kind"][0] != "q").astype("category")
    sample, rule = training_sample(x, groups), make_rule("lda", "classical")
    closed = allocate(rule, sample, Scheme("loo"), keep_costs=True).costs[0]
    refitted = allocate(rule, sample, Scheme("kfold", folds=len(x)), keep_costs=True).costs[0]
    assert_allclose(closed[0] - closed[1], refitted[0] - refitted[1], atol=1e-8)


def test_rare_levels_are_pooled_and_an_unseen_one_is_named():
    x, groups = with_levels({"p": 40, "q": 23, "r": 4, "s": 3})
    rule = mvflow.discriminant(x, groups)
    assert rule.columns.tolist() == ["a", "b", "kind=q", "kind=(rare)"]
    assert "pooled as '(rare)': 'r' and 's'" in repr(rule)
    with pytest.warns(UserWarning, match="No training row had 'z' in 'kind' \\(2 new rows\\)"):
        unseen = rule.posterior(x[:2].assign(kind="z"))
    assert_allclose(unseen, rule.posterior(x[:2].assign(kind="s")))


def test_too_few_rare_rows_join_the_commonest_level():
    x, groups = with_levels({"p": 28, "q": 40, "r": 2})
    merged = x.assign(kind=x["kind"].mask(x["kind"] == "r", "q"))
    assert_allclose(mvflow.discriminant(x, groups).posterior(x), mvflow.discriminant(merged, groups).posterior(merged))


def test_a_category_that_another_implies_changes_nothing():
    x, groups = with_levels({"p": 25, "q": 25, "r": 20})
    nested = x.assign(wider=(x["kind"] == "p").astype("category"), id=pd.Categorical(x.index))
    rule = mvflow.discriminant(nested, groups)
    assert_allclose(rule.posterior(nested), mvflow.discriminant(x, groups).posterior(x))
    assert "other categories imply" in repr(rule) and "'id' has no effect" in repr(rule)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: pl.from_pandas(x.astype({"kind": str})).cast({"kind": pl.Categorical}),
        lambda x: pl.from_pandas(x.astype({"kind": str})).cast({"kind": pl.Enum(["p", "q", "r"])}),
        lambda x: pa.table({"a": x["a"], "b": x["b"], "kind": pa.array(list(x["kind"])).dictionary_encode()}),
        lambda x: pa.table(x).to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_other_libraries_categorical_columns_are_categories(convert):
    x, groups = with_levels({"p": 10, "q": 25, "r": 35})
    expected = mvflow.discriminant(x, groups)
    found = mvflow.discriminant(convert(x), groups)
    pd.testing.assert_frame_equal(found.coefficients, expected.coefficients)
    assert_allclose(found.posterior(convert(x)), expected.posterior(x))


def test_new_rows_may_give_levels_as_numbers_or_text():
    x, low = births()
    rule = mvflow.discriminant(x, low)
    for kind in (int, float):
        assert_allclose(rule.posterior(x.astype({"race": kind})), rule.posterior(x))
    assert rule.evaluate(x.astype({"race": int}).astype({"race": str}), low).errors == (rule.predict(x) != low).sum()
    assert rule.predict(x.iloc[3]).tolist() == [rule.predict(x).iloc[3]]


def test_a_level_that_a_group_lacks_is_blamed_with_advice_that_works():
    x, groups = grouped(2, (30, 40), p=2)
    x["kind"] = pd.Categorical(np.where((groups == "g1") & (x.index % 2 == 0), "q", "p"))
    with pytest.raises(mvflow.UnavailableError, match=r"In group 'g0', 'kind=q' is constant.*leave out 'kind'"):
        mvflow.discriminant(x, groups, "qda")
    assert (mvflow.discriminant(x, groups, "rda").predict(x[x["kind"] == "q"]) == "g1").all()


@pytest.mark.parametrize("call", [mvflow.pca, mvflow.estimate, lambda x: mvflow.cca(x[["age"]], x[["race"]])])
def test_methods_for_measurements_refuse_a_category(call):
    with pytest.raises(mvflow.InputError, match=r"'race'.*Only the rules and the selection take categories"):
        call(births()[0])


def test_a_category_that_repeats_a_measurement_is_blamed():
    x, low = births()
    with pytest.raises(mvflow.UnavailableError, match=r"'code' is a linear combination.*leave out 'race'\.$"):
        mvflow.discriminant(x.assign(code=x["race"].astype(int)), low)


@pytest.mark.parametrize("rule", ["robust_rda", "robust_lda", "robust_qda"])
def test_robust_rules_set_aside_a_typo_but_not_a_minority_level(rule):
    x, groups = grouped(3, (150, 150), p=2, apart=1)
    x["kind"] = pd.Categorical(np.where(x.index % np.where(groups == "g0", 25, 5) == 0, "q", "p"))
    typo = x.assign(a=x["a"].mask(x.index == 1, 1e4))
    expected = mvflow.discriminant(x, groups, rule.removeprefix("robust_")).predict(x)
    assert (mvflow.discriminant(typo, groups, rule).predict(x) == expected).mean() > 0.95


def test_a_saved_model_keeps_its_levels_and_fills_gaps(tmp_path):
    x, low = births()
    model = mvflow.fit_model(x, low, gaps="impute")
    mvflow.save_model(model, tmp_path / "model.json")
    new = x[:20].mask(np.eye(20, 4, dtype=bool))
    found = mvflow.load_model(tmp_path / "model.json").classify(new)
    assert_allclose(found["posterior_1"], model.rule.posterior(new)[1])


def test_column_names_of_several_levels_are_tuples(tmp_path):
    x, groups = grouped(1, p=2)
    nested = pd.concat({"mean": x}, axis=1)
    rule = mvflow.discriminant(nested, groups)
    assert rule.scaling.index.tolist() == [("mean", "a"), ("mean", "b")]
    assert rule.posterior(nested.iloc[:, ::-1]).equals(mvflow.discriminant(x, groups).posterior(x))
    with pytest.raises(mvflow.InputError, match="text or numbers"):
        mvflow.save_model(rule, tmp_path / "model.json")


def test_numbers_that_come_as_objects_are_numbers():
    x, groups = grouped(1, p=2)
    x = x.assign(site=pd.Categorical(np.where(x.index % 2, "north", "south")))
    rule = mvflow.discriminant(x, groups)
    expected = rule.posterior(x)
    assert rule.posterior(x.to_numpy()).equals(expected)
    assert rule.posterior(x.assign(a=x["a"].map(Decimal))).equals(expected)
    assert rule.posterior(x.iloc[3]).to_numpy() == pytest.approx(expected.to_numpy()[[3]])
    with pytest.raises(mvflow.InputError, match="Not numeric: 'a'"):
        rule.posterior(x.assign(a=x["a"].astype(str).astype(object)))
