"""The library among its Python neighbours: other data frames, and scikit-learn's classifiers and splitters."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection as splitters
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mvflow
from tests.unit.stats.samples import grouped

X, GROUPS = grouped(3, (40, 50, 30), p=4, apart=1)
FRAMES = {"polars": pl.from_pandas, "lazy": lambda frame: pl.from_pandas(frame).lazy(), "pyarrow": pa.table}


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
class TestOtherDataFrames:
    def test_new_rows_are_matched_by_name(self, convert):
        rule, reordered = mvflow.discriminant(X, GROUPS), convert(X.iloc[:, ::-1].assign(note="text"))
        pd.testing.assert_frame_equal(rule.posterior(reordered), rule.posterior(X))
        assert_array_equal(mvflow.pca(X).transform(reordered), mvflow.pca(X).scores)
        assert_array_equal(mvflow.estimate(X).distance(reordered), mvflow.estimate(X).distance(X))
        assert_array_equal(mvflow.fit_model(X, GROUPS).classify(reordered)["predicted"], rule.predict(X))

    def test_a_fit_keeps_their_names_and_finds_the_group_column(self, convert):
        rule = mvflow.discriminant(convert(X.assign(kind=GROUPS)), "kind")
        pd.testing.assert_frame_equal(rule.coefficients, mvflow.discriminant(X, GROUPS).coefficients)
        assert mvflow.cca(convert(X[["a", "b"]]), convert(X[["c", "d"]])).y_coef.index.tolist() == ["c", "d"]

    def test_an_absent_column_is_named(self, convert):
        with pytest.raises(mvflow.InputError, match="lack 'd'"):
            mvflow.discriminant(X, GROUPS).predict(convert(X.rename(columns={"d": "e"})))


@pytest.mark.parametrize(
    "convert", [pl.Series, lambda g: pl.Series(g, dtype=pl.Categorical), pa.array, pa.chunked_array]
)
def test_labels_may_be_their_columns(convert):
    labels = convert([GROUPS.tolist()] if convert is pa.chunked_array else GROUPS.tolist())
    assert mvflow.error_rate(pl.from_pandas(X), labels).errors == mvflow.error_rate(X, GROUPS).errors


CLASSIFIERS = [
    KNeighborsClassifier(4),
    SVC(),
    make_pipeline(make_column_transformer((StandardScaler(), ["a", "c"])), LogisticRegression()),
]


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda classifier: type(classifier).__name__)
def test_a_classifier_on_a_splitter_agrees_with_cross_val_predict(classifier):
    folds = splitters.StratifiedKFold(4, shuffle=True, random_state=0)
    found = mvflow.error_rate(X, GROUPS, classifier, folds=folds)
    assert found.predicted.tolist() == splitters.cross_val_predict(classifier, X, GROUPS, cv=folds).tolist()
    if hasattr(classifier, "predict_proba"):
        expected = splitters.cross_val_predict(classifier, X, GROUPS, cv=folds, method="predict_proba")
        assert_allclose(found.posterior, expected, atol=1e-12)
    else:
        assert found.posterior is None
    assert not hasattr(classifier, "classes_")  # only its clones were fitted


@pytest.mark.parametrize("scheme", ["loo", "kfold", "holdout"])
def test_a_classifier_gets_the_folds_of_any_other_rule(scheme):
    theirs = mvflow.error_rate(X, GROUPS, LinearDiscriminantAnalysis(priors=np.full(3, 1 / 3)), scheme)
    pd.testing.assert_series_equal(theirs.predicted, mvflow.error_rate(X, GROUPS, "lda", scheme).predicted)


@pytest.mark.parametrize(
    "folds",
    [
        splitters.RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0),
        splitters.ShuffleSplit(6, random_state=0),
    ],
    ids=["repeated", "overlapping"],
)
def test_a_splitter_may_test_a_row_several_times(folds):
    peer = LinearDiscriminantAnalysis(priors=np.full(3, 1 / 3))
    expected = 1 - splitters.cross_val_score(peer, X, GROUPS, cv=folds).mean()
    assert mvflow.error_rate(X, GROUPS, folds=folds).rate == pytest.approx(expected)


def test_a_splitter_is_given_the_blocks_and_must_keep_them_whole():
    blocks, folds = np.arange(len(X)) // 3, splitters.GroupKFold(4)
    expected = splitters.cross_val_predict(KNeighborsClassifier(), X, GROUPS, groups=blocks, cv=folds)
    found = mvflow.error_rate(X, GROUPS, KNeighborsClassifier(), blocks=blocks, folds=folds)
    assert found.predicted.tolist() == expected.tolist()
    with pytest.raises(mvflow.InputError, match="splits a block"), pytest.warns(UserWarning, match="groups"):
        mvflow.error_rate(X, GROUPS, blocks=blocks, folds=splitters.KFold(4, shuffle=True, random_state=0))


def test_a_splitter_does_not_go_with_another_scheme():
    with pytest.raises(mvflow.InputError, match="splitter"):
        mvflow.error_rate(X, GROUPS, scheme="loo", folds=splitters.KFold())


@pytest.mark.parametrize("rule", [KNeighborsClassifier(), "lda"], ids=["k-NN", "lda"])
def test_selection_takes_both(rule):
    folds = splitters.StratifiedKFold(5)
    peer = LinearDiscriminantAnalysis(priors=np.full(3, 1 / 3)) if rule == "lda" else rule
    path = mvflow.select(X, GROUPS, rule, weights="rows", folds=folds).path
    first = SequentialFeatureSelector(peer, n_features_to_select=1, cv=folds).fit(X, GROUPS)
    assert path["variables"][0] == first.get_feature_names_out().tolist()
    for variables, rate in zip(path["variables"], path["rate"], strict=True):
        assert rate == pytest.approx(1 - splitters.cross_val_score(peer, X[variables], GROUPS, cv=folds).mean())


def test_the_nested_error_takes_both():
    folds, rule = splitters.StratifiedKFold(3), KNeighborsClassifier()
    found = mvflow.nested_error(X, GROUPS, rule, folds=folds, max_variables=2)
    for train, test in folds.split(X, GROUPS):
        chosen = mvflow.select(X.iloc[train], GROUPS.iloc[train], rule, folds=folds, max_variables=2).selected
        expected = KNeighborsClassifier().fit(X.iloc[train][chosen], GROUPS.iloc[train]).predict(X.iloc[test][chosen])
        assert found.predicted.iloc[test].tolist() == expected.tolist()


@pytest.mark.parametrize(
    "labels",
    [[0.5, 1.5, 2.5], [1.0, 2.0, 3.0], [1, "b", "c"], pd.date_range("2020", periods=3), pd.interval_range(0, 3)],
    ids=["fractions", "whole floats", "mixed", "dates", "intervals"],
)
def test_a_classifier_takes_any_labels_that_a_rule_takes(labels):
    renamed = dict(zip(["g0", "g1", "g2"], labels, strict=True))
    found, expected = (mvflow.discriminant(X, g, LogisticRegression()) for g in (GROUPS.map(renamed), GROUPS))
    assert found.predict(X).tolist() == expected.predict(X).map(renamed).tolist()
    assert_allclose(found.posterior(X), expected.posterior(X))


def test_a_fitted_classifier_claims_no_priors_and_takes_no_rows():
    rule = mvflow.discriminant(X, GROUPS, KNeighborsClassifier())
    assert rule.priors is None
    assert "prior" not in repr(rule)
    assert rule.predict(X[:0]).empty
    with pytest.raises(mvflow.InputError, match="no rows"):
        rule.evaluate(X[:0], GROUPS[:0])


@pytest.mark.parametrize(("rule", "cause"), [(SVC, r"such as SVC\(\)"), (LinearRegression(), "as a classifier")])
def test_what_is_no_classifier_is_refused(rule, cause):
    with pytest.raises(mvflow.InputError, match=cause):
        mvflow.error_rate(X, GROUPS, rule, "kfold")


def test_a_classifier_cannot_be_saved_as_json(tmp_path):
    with pytest.raises(mvflow.InputError, match="KNeighborsClassifier"):
        mvflow.save_model(mvflow.discriminant(X, GROUPS, KNeighborsClassifier()), tmp_path / "model.json")


def test_a_splitter_that_cannot_serve_gets_its_own_cause():
    x, species = mvflow.example("penguins")
    with pytest.raises(mvflow.UnavailableError, match="KFold leaves no training row of group 'Chinstrap'"):
        mvflow.error_rate(x, species, folds=splitters.KFold(3))
    for splitter in splitters.GroupKFold(3), splitters.KFold:
        with pytest.raises(mvflow.InputError, match="cannot split the rows"):
            mvflow.error_rate(x, species, folds=splitter)
