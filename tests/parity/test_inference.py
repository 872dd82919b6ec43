"""What referees ask for, against live R (pROC, manova, varimax, logistf, psych, rrcov) and published values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mvflow
from tests.datasets import from_r, load_xy, require_r


def in_r(code, **values):
    """The numbers that R code gives. Tables arrive as matrices, and anything else as a vector of numbers."""
    robjects = require_r()

    def converted(value):
        array = np.asarray(value, dtype=float)
        vector = robjects.FloatVector(array.ravel(order="F"))
        return robjects.r["matrix"](vector, nrow=len(array)) if array.ndim == 2 else vector

    function = robjects.r(f"function({', '.join(values)}) as.numeric({{ {code} }})")
    return np.array(function(*map(converted, values.values())))


def codes(groups):
    return pd.Categorical(groups).codes


ROC = "curve <- pROC::roc(y, score, levels = 0:1, direction = '<');"


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("positive", ["pos", "neg"])
def test_auc_its_interval_and_the_curve_equal_proc(positive, tied):
    x, groups = load_xy("pima")
    if tied:
        rule = mvflow.discriminant(x[["pregnant"]], groups, positive=positive)
        found, score = rule.evaluate(x, groups), rule.posterior(x)[positive]
    else:
        found = mvflow.error_rate(x, groups, positive=positive)
        score = found.posterior[positive]
    data = {"y": groups == positive, "score": score}
    low, auc, high = in_r(f"{ROC} pROC::ci.auc(curve)", **data)
    assert_allclose([found.auc, *found.auc_interval], [auc, low, high], rtol=1e-10)
    points = in_r(f"{ROC} c(curve$sensitivities, curve$specificities)", **data).reshape(2, -1).T
    assert_allclose(found.roc[["sensitivity", "specificity"]].drop_duplicates(), points, atol=1e-12)
    measures = in_r(f"{ROC} unlist(pROC::coords(curve, 0.5, ret = c('sens', 'spec', 'ppv', 'npv')))", **data)
    assert_allclose(found.diagnostics["estimate"].iloc[:4], measures)


@pytest.mark.parametrize("name", ["vehicle", "diabetes"])
def test_the_auc_of_several_groups_equals_procs_hand_and_till(name):
    x, groups = load_xy(name)
    found = mvflow.error_rate(x, groups)
    code = "colnames(p) <- levels(factor(y)); pROC::multiclass.roc(factor(y), p, direction = '>')$auc"
    assert found.auc == pytest.approx(in_r(code, y=codes(groups), p=found.posterior)[0], rel=1e-10)


MANOVA = "sapply(c('Wilks', 'Pillai', 'Hotelling-Lawley', 'Roy'), function(t) summary(fit, test = t)$stats['g', -1])"


@pytest.mark.parametrize("name", ["iris", "fgl", "pima", "vehicle"])
def test_manova_and_each_variables_f_equal_r(name):
    x, groups = load_xy(name)
    found, data = mvflow.compare_groups(x, groups), {"x": x, "g": codes(groups)}
    assert_allclose(found.manova, in_r(f"g <- factor(g); fit <- manova(x ~ g); {MANOVA}", **data).reshape(4, 5))
    code = """tests <- apply(x, 2, function(v) unlist(anova(lm(v ~ factor(g)))[1, 4:5]))
        c(t(tests), p.adjust(tests[2, ], 'holm'), p.adjust(tests[2, ], 'BH'))"""
    assert_allclose(found.by_variable[["f", "p_value", "p_holm", "p_fdr"]].T, in_r(code, **data).reshape(4, -1))
    correlations = in_r("cancor(x, model.matrix(~ factor(g))[, -1])$cor", **data)
    assert_allclose(found.axes["correlation"], correlations)


def test_groups_within_blocks_equal_rs_two_way_manova():
    random = np.random.default_rng(0)
    blocks, groups = np.delete(np.divmod(np.arange(60), 4), [1, 6, 7, 30], axis=1)
    x = random.normal(size=(56, 3)) + 5 * random.normal(size=(15, 3))[blocks] + groups[:, None] / 4
    expected = in_r(f"g <- factor(g); fit <- manova(x ~ factor(b) + g); {MANOVA}", x=x, g=groups, b=blocks)
    assert_allclose(mvflow.compare_groups(x, groups, blocks=blocks).manova, expected.reshape(4, 5))


def test_boxs_m_and_the_axes_of_iris_are_the_published_ones():
    found = mvflow.compare_groups(*load_xy("iris"))
    assert found.box_m[["statistic", "chi2", "df"]].round(2).tolist() == [146.66, 140.94, 20]
    assert found.axes["eigenvalue"].round(4).tolist() == [32.1919, 0.2854]
    assert found.axes["f"].round(2).tolist() == [199.15, 13.79]
    assert found.axes[["df1", "df2"]].to_numpy().tolist() == [[8, 288], [3, 145]]


def test_odds_ratios_equal_glms():
    x, groups = load_xy("pima")
    code = "fit <- glm(y ~ x, binomial, epsilon = 1e-14); exp(cbind(coef(fit), confint.default(fit))[-1, ])"
    found = mvflow.discriminant(x, groups, "logistic").odds_ratios
    assert_allclose(found[["odds_ratio", "low", "high"]].T, in_r(code, x=x, y=codes(groups)).reshape(3, -1), rtol=1e-6)


def firth_and_logistf(name, columns, rows=None):
    x, groups = load_xy(name)
    x, y = x.iloc[:rows, columns], codes(groups[:rows])
    rule = mvflow.discriminant(x, y, "logistic")
    code = """fit <- logistf::logistf(y ~ x, data = list(x = x, y = y), control = logistf::logistf.control(maxit = 500),
        plcontrol = logistf::logistpl.control(maxit = 1000)); c(fit$ci.lower, fit$ci.upper, fit$prob)"""
    return rule, in_r(code, x=x, y=y).reshape(3, -1).T


@pytest.mark.parametrize("columns", [[2], [3]], ids=str)
def test_firths_intervals_equal_logistfs(columns):
    rule, expected = firth_and_logistf("iris", columns, 100)
    assert_allclose(rule.intervals, expected[:, :2], rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "columns", "rows"),
    [("iris", [0, 2], 100), ("iris", [0, 1, 2, 3], 100), ("banknote", slice(None), None), ("crabs", slice(None), None)],
    ids=str,
)
def test_firths_p_values_equal_logistfs(name, columns, rows):
    rule, expected = firth_and_logistf(name, columns, rows)
    # logistf subtracts from 1, and so rounds to about 1e-16.
    assert_allclose(rule.coefficients["p_value"], expected[:, 2], rtol=1e-4, atol=3e-16)


@pytest.fixture(scope="module")
def bfi():
    return from_r("psych", "bfi").iloc[:, :25].dropna()


@pytest.mark.parametrize(("estimator", "scale"), [("classical", True), ("classical", False), ("auto", True)])
def test_parallel_analysis_finds_the_big_five(bfi, estimator, scale):
    assert mvflow.pca(bfi, estimator, scale).parallel == 5


def test_parallel_analysis_agrees_with_psych():
    x, _ = load_xy("vehicle")
    code = """set.seed(1); options(mc.cores = 1)
        capture.output(found <- psych::fa.parallel(x, fa = 'pc', plot = FALSE, n.iter = 10)); found$ncomp"""
    assert mvflow.pca(x).parallel == in_r(code, x=x)[0]


@pytest.mark.parametrize("k", [2, 5, 8])
def test_varimax_equals_r(bfi, k):
    code = "fit <- prcomp(x, scale. = TRUE); varimax((fit$rotation %*% diag(fit$sdev))[, 1:k], eps = 1e-14)$loadings"
    expected = in_r(code, x=bfi, k=[k]).reshape(k, -1).T
    expected = expected[:, np.argsort(-np.sum(expected**2, axis=0))]
    found = mvflow.pca(bfi).varimax(k).to_numpy()
    assert_allclose(found, expected * np.sign(np.sum(found * expected, axis=0)), atol=1e-5)


@pytest.fixture(scope="module")
def octane():
    return from_r("rrcov", "octane").drop(columns="y")


def test_the_outlier_maps_distances_equal_rrcovs(octane):
    expected = in_r("fit <- rrcov::PcaClassic(x, k = 2); c(fit@sd, fit@od, fit@cutoff.sd)", x=octane)
    found = mvflow.pca(octane, scale=False).outlier_map(2)
    assert_allclose([*found["score_distance"], *found["orthogonal_distance"], found["score_cutoff"][0]], expected)


@pytest.mark.parametrize("scale", [False, True])
def test_the_robust_map_shows_octanes_six_samples_with_alcohol(octane, scale):
    kinds = mvflow.pca(octane, "auto", scale).outlier_map(2)["kind"]
    assert (kinds.index[kinds == "bad leverage"] + 1).tolist() == [25, 26, 36, 37, 38, 39]


def test_varimax_of_many_components_reaches_the_criterion_of_r():
    def criterion(loadings):
        return (loadings**2 / (loadings**2).sum(axis=1, keepdims=True)).var(axis=0).sum()

    fit = mvflow.pca(np.random.default_rng(0).normal(size=(80, 120)))
    plain, ours = (fit.rotation * fit.sdev).to_numpy()[:, :24], fit.varimax(24).to_numpy()
    robjects = require_r()
    rotate = robjects.r("function(values, rows) unclass(varimax(matrix(values, rows))$loadings)")
    theirs = np.array(rotate(robjects.FloatVector(plain.ravel("F")), len(plain)))
    np.testing.assert_allclose(ours @ ours.T, plain @ plain.T, atol=1e-10)
    assert criterion(ours) >= criterion(theirs)
