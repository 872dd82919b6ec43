import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import mvflow
from tests.unit.stats import oracles
from tests.unit.stats.samples import GAUSSIAN_RULES, ROBUST_ESTIMATORS, grouped, table, unequal_priors


def assert_follows_definition(x, groups, rule, estimator="classical"):
    priors = unequal_priors(groups)
    random = np.random.default_rng(0)
    # The training rows lie inside the covering ellipsoids; many of the jittered ones lie outside them all.
    new = np.vstack([x, x + random.normal(size=x.shape) * x.std().to_numpy()])
    scores = oracles.scores(rule, x, groups, new, priors.to_numpy(), estimator)
    fit = mvflow.discriminant(x, groups, rule, estimator, priors[::-1].to_dict())
    assert_array_equal(fit.predict(new), priors.index[oracles.winners(scores)])
    if rule in ("lda", "qda", "density"):
        assert_allclose(fit.posterior(new), softmax(scores, axis=1), atol=1e-9)
        assert_allclose(fit.priors, priors)
    else:
        assert fit.priors is None
        with pytest.raises(mvflow.UnavailableError, match="no posteriors"):
            fit.posterior(new)


@pytest.mark.parametrize("rule", [*GAUSSIAN_RULES, "density", "ddiscr", "ddiscr2"])
@pytest.mark.parametrize("name", ["banknote", "iris", "pima", "normal 1", "skewed 2", "tied 3", "tied 4"])
def test_rules_follow_their_definitions(name, rule):
    assert_follows_definition(*table(name), rule)


@pytest.mark.parametrize("rule", ["density", "ddiscr2"])
def test_rules_that_keep_their_rows_work_in_blocks(rule):
    assert_follows_definition(*grouped(1, (500, 300), p=2), rule)


@pytest.mark.parametrize("estimator", ROBUST_ESTIMATORS)
@pytest.mark.parametrize("rule", GAUSSIAN_RULES)
def test_robust_rules_follow_their_definitions(rule, estimator):
    assert_follows_definition(*table("skewed 5"), rule, estimator)


@pytest.mark.parametrize("rule", GAUSSIAN_RULES)
def test_a_robust_name_means_rmvn(rule):
    x, groups = table("skewed 5")
    named = mvflow.discriminant(x, groups, f"robust_{rule}")
    assert named.means.equals(mvflow.discriminant(x, groups, rule, "rmvn").means)


def test_lda_gives_each_groups_linear_function():
    x, groups = grouped(1)
    means = x.groupby(groups).mean()
    residuals = x - x.groupby(groups).transform("mean")
    beta = np.linalg.solve(residuals.T @ residuals / (len(x) - 3), means.T)
    alpha = -np.diag(means @ beta) / 2
    assert_allclose(mvflow.discriminant(x, groups).coefficients, np.vstack([alpha, beta]))


def test_discriminant_axes_whiten_the_groups_and_order_their_separation():
    x, groups = grouped(1)
    fit = mvflow.discriminant(x, groups, priors="proportional")
    scores = fit.transform(x)
    between = scores.groupby(groups).transform("mean")
    assert_allclose((scores - between).T @ (scores - between) / (len(x) - 3), np.eye(2), atol=1e-10)
    assert_allclose(between.T @ between / 2, np.diag(fit.singular_values**2), atol=1e-10)
    assert fit.singular_values.is_monotonic_decreasing


@pytest.mark.parametrize("rule", [*GAUSSIAN_RULES, "density", "ddiscr", "ddiscr2", "logistic"])
@pytest.mark.parametrize("unit", [1, 0.1, 7e-5])
def test_an_exact_tie_goes_to_the_first_group_or_to_the_modelled_one(rule, unit):
    side = np.array([-1.0, 1, 2, 3, 4, 9])
    x = (np.r_[side, -side] + 20) * unit
    for labels in (["10", "9"], ["9", "10"]):
        fit = mvflow.discriminant(x, np.repeat(labels, 6), rule)
        assert fit.predict(np.array([20 * unit])).item() == ("10" if rule == "logistic" else "9")
