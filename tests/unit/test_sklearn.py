"""The scikit-learn adapters follow its conventions, and give what the library gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import check_estimator

import mvflow
from mvflow.sklearn import PCA, Covariance, Discriminant, OutlierDetector, Selector
from tests.unit.stats.samples import grouped

X, GROUPS = grouped(2, (50, 40, 60), p=4, apart=1)

ADAPTERS = [
    *(Discriminant(rule) for rule in ["robust_rda", "rda", "lda", "qda", "logistic"]),
    *(Covariance(estimator) for estimator in ["auto", "classical", "rmvn"]),
    Discriminant({"name": "logistic"}, gaps="impute"),
    OutlierDetector(),
    PCA(),
    PCA(2, "auto"),
    Selector(),
    Selector(gaps="impute", max_variables=1),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("adapter", ADAPTERS, ids=repr)
def test_adapters_pass_the_checks_of_scikit_learn(adapter):
    results = check_estimator(adapter)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_cross_val_score_equals_the_error_rate_on_the_same_folds():
    folds = StratifiedKFold(5)
    accuracy = cross_val_score(Discriminant("qda"), X, GROUPS, cv=folds).mean()
    assert 1 - accuracy == pytest.approx(mvflow.error_rate(X, GROUPS, "qda", folds=folds).rate)


def test_probabilities_are_in_the_order_of_the_classes():
    labels = GROUPS.map({"g0": "10", "g1": "2", "g2": "1"})  # mvflow sorts these as numbers, NumPy as text
    classifier = Discriminant("lda").fit(X, labels)
    assert_array_equal(classifier.classes_[classifier.predict_proba(X).argmax(axis=1)], classifier.predict(X))
    assert not hasattr(Discriminant("distance"), "predict_proba")


def test_a_grid_search_tunes_a_pipeline():
    steps = [("select", Selector()), ("pca", PCA()), ("rule", Discriminant())]
    grid = {"select__max_variables": [1, 4], "rule__rule": ["lda", {"name": "rda", "a": 0.5, "gamma": 0.1}]}
    search = GridSearchCV(Pipeline(steps).set_output(transform="pandas"), grid, cv=3, error_score="raise").fit(
        X, GROUPS
    )
    expected = mvflow.select(X, GROUPS, max_variables=search.best_params_["select__max_variables"]).selected
    assert set(search.best_estimator_["select"].get_feature_names_out()) == set(expected)
    assert search.best_score_ > 0.5


def test_pca_and_covariance_give_the_library_results():
    assert_allclose(PCA(2, "rmvn").fit_transform(X), mvflow.pca(X, "rmvn").scores.iloc[:, :2])
    assert PCA(0.9).fit(X).n_components_ == mvflow.pca(X).components_for(0.9)
    fit, adapter = mvflow.estimate(X), Covariance("rmvn").fit(X)
    assert_allclose(adapter.precision_, np.linalg.inv(fit.covariance))
    assert_allclose(adapter.mahalanobis(X), fit.distances**2)
    assert adapter.score(X) == pytest.approx(multivariate_normal(fit.center, fit.covariance).logpdf(X).mean())


def test_categories_and_gaps_reach_the_rule_through_a_pipeline():
    codes = GROUPS.map({"g0": 1, "g1": 3, "g2": 2}).mask(X.index % 5 == 0, 1)
    x = X.assign(site=codes.astype("category"), a=X["a"].mask(X.index % 7 == 0))
    steps = [("select", Selector(force=["a", "site"], gaps="impute")), ("rule", Discriminant("lda", gaps="impute"))]
    pipeline = Pipeline(steps).set_output(transform="pandas").fit(x, GROUPS)
    expected = mvflow.discriminant(x[pipeline["select"].get_feature_names_out()], GROUPS, gaps="impute")
    assert pipeline["rule"].rule_.categories == {"site": ["1", "2", "3"]}
    assert_allclose(pipeline.predict_proba(x), expected.posterior(x))


def test_all_components_give_the_rows_back():
    pca = PCA(estimator="rmvn").fit(X * [1, 10, 100, 1000])
    assert_allclose(pca.inverse_transform(pca.transform(X)), X, atol=1e-9)


def test_faults_in_the_training_rows_do_not_hide_new_ones():
    random = np.random.default_rng(0)
    train, new = random.normal(size=(2, 300, 4))
    train[:30] += 12
    detector = OutlierDetector().fit(train)
    assert (detector.predict(new + 12) == -1).all()
    assert (detector.predict(new) == -1).mean() < 0.06
