"""What a program that calls the library can rely on."""

from dataclasses import FrozenInstanceError, fields

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mvflow
from mvflow import InputError, LimitError, UnavailableError
from mvflow.stats.core import limits
from mvflow.stats.core.advice import too_few_in_groups, too_few_rows
from mvflow.stats.core.sample import as_sample
from tests.unit.stats.samples import ROBUST_RULES, RULES, grouped

X, GROUPS = grouped(1, (30, 40))


def halves(x):
    return (x.iloc[:, :2], x.iloc[:, 2:]) if isinstance(x, pd.DataFrame) else (x[:, :2], x[:, 2:])


# Each call, its promised attributes, and the numbers that stand for its answer.
CALLS = {
    "estimate": (
        lambda x, groups: mvflow.estimate(x),
        "center covariance correlation support distances distance",
        lambda result, x: result.distance(x),
    ),
    "region": (
        lambda x, groups: mvflow.prediction_region(x),
        "cutoff log_volume contains",
        lambda result, x: result.contains(x),
    ),
    "pca": (
        lambda x, groups: mvflow.pca(x),
        "sdev rotation importance scores transform",
        lambda result, x: result.transform(x),
    ),
    "cca": (
        lambda x, groups: mvflow.cca(*halves(x)),
        "correlations x_coef y_coef tests",
        lambda result, x: result.tests,
    ),
    "error_rate": (
        mvflow.error_rate,
        "errors rate weighted_rate by_group confusion predicted",
        lambda result, x: result.posterior,
    ),
    "select": (mvflow.select, "path selected", lambda result, x: result.path["wilks_lambda"]),
    "nested_error": (
        lambda x, groups: mvflow.nested_error(x, groups, folds=2),
        "errors rate frequency",
        lambda result, x: result.frequency,
    ),
} | {
    rule: (
        lambda x, groups, rule=rule: mvflow.discriminant(x, groups, rule),
        "predict posterior",
        lambda result, x: result.posterior(x) if result.has_posterior else result.predict(x) == "g1",
    )
    for rule in RULES + ROBUST_RULES
}
TAKE_NEW_ROWS = ["estimate", "region", "pca", *RULES]


def answer(call, x, groups=GROUPS, new=None):
    fit, _, numbers = CALLS[call]
    return numbers(fit(x, groups), x if new is None else new)


@pytest.mark.parametrize("call", CALLS)
class TestEveryCall:
    def test_gives_a_frozen_result_that_reads_well(self, call):
        fit, promised, _ = CALLS[call]
        result = fit(X, GROUPS)
        assert all(getattr(result, name) is not None for name in promised.split())
        with pytest.raises(FrozenInstanceError):
            setattr(result, fields(result)[0].name, None)
        assert len(repr(result).splitlines()) < 15
        assert not any(noise in repr(result) for noise in ("array(", " at 0x", "np.", "nan", "NaN"))

    @pytest.mark.parametrize("order", "CF")
    def test_takes_arrays_and_neither_changes_nor_keeps_them(self, call, order):
        fit, _, numbers = CALLS[call]
        x, groups = np.array(X, order=order), np.array(GROUPS)
        result = fit(x, groups)
        assert_array_equal(x, X)
        assert_array_equal(groups, GROUPS)
        x[:], groups[:] = 0, "g0"
        assert_allclose(numbers(result, X.to_numpy()), answer(call, X), atol=1e-12)

    def test_takes_any_numeric_column_and_repeated_row_labels(self, call):
        x = (X * 30).round().abs()
        typed = x.astype({"a": "uint8", "b": "Int64", "c": "float32", "d": "Float64"})
        index = pd.Index(["same", "other"] * 35)
        typed, groups = typed.set_axis(index), GROUPS.astype("category").set_axis(index)
        untouched = typed.copy()
        assert_allclose(answer(call, typed, groups), answer(call, x), atol=1e-12)
        pd.testing.assert_frame_equal(typed, untouched)

    @pytest.mark.parametrize("value", [np.nan, np.inf, -1e300, pd.NA], ids=str)
    def test_names_the_row_and_column_of_a_value_it_cannot_use(self, call, value):
        x = X.astype("Float64" if value is pd.NA else float).rename(lambda row: f"r{row}")
        x.loc["r12", "c"] = value
        with pytest.raises(InputError, match=r"r12.*'c'"):
            answer(call, x, GROUPS.to_numpy())


@pytest.mark.parametrize("call", TAKE_NEW_ROWS)
class TestNewRows:
    def test_are_matched_by_name_and_keep_their_labels(self, call):
        new = X.iloc[[9, 3, 3], ::-1].assign(note="text")
        found = answer(call, X, new=new)
        assert found.index.tolist() == [9, 3, 3]
        assert_allclose(found, answer(call, X).loc[[9, 3, 3]], atol=1e-12)

    def test_may_be_one_or_none(self, call):
        expected = answer(call, X).iloc[[4]]
        for row in (X.iloc[4, ::-1], X.to_numpy()[4]):
            assert_allclose(answer(call, X, new=row), expected, atol=1e-12)
        assert answer(call, X, new=X[:0]).empty

    def test_need_every_variable_and_every_value(self, call):
        with pytest.raises(InputError, match="lack 'b'"):
            answer(call, X, new=X.rename(columns={"b": "B"}))
        with pytest.raises(InputError, match="3 columns"):
            answer(call, X, new=X.to_numpy()[:, :3])
        with pytest.raises(InputError, match=r"Row 5 .*'a'"):
            answer(call, X, new=X.assign(a=X["a"].drop(5)))


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        (["b", "c", "a"], ["a", "b", "c"]),
        ([10, 2, 1], [1, 2, 10]),
        (["10", "2", "1"], ["1", "2", "10"]),
        ([True, False], [False, True]),
        (pd.Categorical(["z", "y"], ["z", "unused", "y"]), ["y", "z"]),
        (["NA", "None", "nan"], ["NA", "None", "nan"]),
    ],
)
def test_groups_are_sorted_and_keep_their_type(labels, order):
    groups = pd.Series(labels).take(np.arange(70) % len(labels)).reset_index(drop=True)
    x = X.assign(a=X["a"] + 100 * (np.arange(70) % len(labels)))
    rule = mvflow.discriminant(x, groups)
    assert rule.posterior(x).columns.tolist() == order
    assert rule.predict(x).tolist() == groups.tolist()


def test_a_group_is_found_by_a_number_equal_to_its_label():
    rule = mvflow.discriminant(X, (GROUPS == "g1") + 1.0, priors={2: 0.75, 1: 0.25})
    assert rule.priors.tolist() == [0.25, 0.75]


def test_groups_and_blocks_may_name_columns():
    blocks = np.arange(70) // 5
    named = mvflow.error_rate(X.assign(kind=GROUPS, subject=blocks), "kind", blocks="subject")
    assert named.posterior.equals(mvflow.error_rate(X, GROUPS, blocks=blocks).posterior)


BAD_INPUT = {
    "Did you mean 'rmvn'": lambda: mvflow.estimate(X, "RMVN"),
    "no estimator 'mve'": lambda: mvflow.pca(X, "mve"),
    "Did you mean 'jackknife'": lambda: mvflow.prediction_region(X, "jacknife"),
    "`alpha` is 90": lambda: mvflow.prediction_region(X, alpha=90),
    "`alpha` is 5": lambda: mvflow.fit_model(X, GROUPS, alpha=5),
    "`alpha` is 2": lambda: mvflow.simulate_coverage(20, 2, alpha=2),
    "`samples`": lambda: mvflow.simulate_coverage(20, 2, samples=0),
    "`rows`": lambda: mvflow.simulate_coverage(-1, 2, samples=2),
    "no distribution 'cauchy'": lambda: mvflow.simulate_coverage(20, 2, "cauchy"),
    "`threshold` is 90": lambda: mvflow.pca(X).components_for(90),
    "Not numeric: 'kind'": lambda: mvflow.pca(X.assign(kind=GROUPS)),
    "Not numeric: 'code'": lambda: mvflow.pca(X.assign(code=pd.Categorical([1, 2] * 35))),
    "named 'a'": lambda: mvflow.pca(X.rename(columns={"b": "a"})),
    "empty": lambda: mvflow.pca(X[:0]),
    "2-D array": lambda: mvflow.pca(np.zeros((3, 3, 3))),
    "Both blocks have 'b'": lambda: mvflow.cca(X[["a", "b"]], X[["b", "c"]]),
    "70 rows but y has 69": lambda: mvflow.cca(X[["a"]], X[["b"]][1:]),
    "x and y .* different orders": lambda: mvflow.cca(X["a"], X["b"][::-1]),
    "x and groups .* different orders": lambda: mvflow.discriminant(X, GROUPS[::-1]),
    "70 rows but groups has 69": lambda: mvflow.discriminant(X, GROUPS[1:]),
    "Row 3 has no label": lambda: mvflow.discriminant(X, GROUPS.mask(X.index == 3)),
    "no column 'kind'": lambda: mvflow.discriminant(X, "kind"),
    "no rule 'svm'": lambda: mvflow.discriminant(X, GROUPS, "svm"),
    "takes no robust estimator": lambda: mvflow.discriminant(X, GROUPS, "density", "rmvn"),
    "by group name": lambda: mvflow.discriminant(X, GROUPS, priors=[0.5, 0.5]),
    "above 0 for 'g1'": lambda: mvflow.discriminant(X, GROUPS, priors={"g0": 1}),
    "`priors`": lambda: mvflow.discriminant(X, GROUPS, priors={"g0": "half", "g1": 0.5}),
    "add up to 1.4": lambda: mvflow.discriminant(X, GROUPS, priors={"g0": 0.7, "g1": 0.7}),
    "no group 'g2'": lambda: mvflow.discriminant(X, GROUPS, "logistic", positive="g2"),
    "no scheme 'bootstrap'": lambda: mvflow.error_rate(X, GROUPS, scheme="bootstrap"),
    "`folds` is 1": lambda: mvflow.error_rate(X, GROUPS, scheme="kfold", folds=1),
    "`folds` is 2.5": lambda: mvflow.error_rate(X, GROUPS, scheme="kfold", folds=2.5),
    "`seed`": lambda: mvflow.error_rate(X, GROUPS, scheme="kfold", seed=-1),
    "`holdout` is 30": lambda: mvflow.error_rate(X, GROUPS, scheme="holdout", holdout=30),
    "Did you mean 'backward'": lambda: mvflow.select(X, GROUPS, direction="backwards"),
    "`wilks` can go stepwise": lambda: mvflow.select(X, GROUPS, direction="stepwise"),
    "no variable 'z'": lambda: mvflow.select(X, GROUPS, force=["z"]),
    "`max_variables` is 1": lambda: mvflow.select(X, GROUPS, force=["a", "b"], max_variables=1),
}


@pytest.mark.parametrize("cause", BAD_INPUT)
def test_bad_input_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        BAD_INPUT[cause]()


def test_a_rule_needs_enough_groups():
    with pytest.raises(UnavailableError, match="at least two groups"):
        mvflow.discriminant(X, ["only"] * 70)
    with pytest.raises(UnavailableError, match="two groups, and there are 3"):
        mvflow.discriminant(*grouped(1), "logistic")


def zeros(rows, columns):
    return np.zeros((rows, columns)), np.arange(rows) % 2


@pytest.mark.parametrize(
    "call",
    [
        lambda: mvflow.discriminant(zeros(500, 2)[0], np.arange(500) % (limits.MAX_GROUPS + 1)),
        lambda: mvflow.pca(zeros(2, limits.MAX_VARIABLES + 1)[0]),
        lambda: mvflow.estimate(zeros(10, limits.MAX_INVERTED_VARIABLES + 1)[0]),
        lambda: mvflow.discriminant(*zeros(10, 50_000), "qda"),
        lambda: mvflow.discriminant(*zeros(limits.MAX_PAIRWISE_ROWS + 1, 1), "density"),
        lambda: mvflow.discriminant(*zeros(limits.MAX_PAIRWISE_ROWS + 1, 1), "ddiscr2"),
        lambda: mvflow.error_rate(*zeros(100_000, 1), "robust_lda", "loo"),
        lambda: mvflow.select(*zeros(1000, 500), "logistic"),
        lambda: mvflow.nested_error(*zeros(1000, 150), "logistic"),
    ],
    ids=["groups", "variables", "inverse", "qda", "density", "ddiscr2", "loo", "select", "nested"],
)
def test_input_past_a_limit_is_refused_before_any_work(call):
    with pytest.raises(LimitError, match="past the limit"):
        call()


def test_every_error_is_an_mvflow_error():
    assert all(issubclass(error, mvflow.MvflowError) for error in (InputError, LimitError, UnavailableError))


def test_sample_size_advice_starts_at_the_guideline():
    assert too_few_rows(41, 4, 10, "PCA") is None
    assert "10p = 40" in too_few_rows(40, 4, 10, "PCA")
    sample = as_sample(*grouped(1, (20, 21, 5)))
    assert "'g0' and 'g2'" in too_few_in_groups(sample, 5, "The rule")
    assert too_few_in_groups(sample, 1, "The rule") is None
