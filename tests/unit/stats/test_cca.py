import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f

import mvflow
from tests.unit.stats import oracles
from tests.unit.stats.samples import ROBUST_ESTIMATORS, grouped, table


def correlations(first, second):
    return np.corrcoef(first.T, second.T)[: first.shape[1], first.shape[1] :]


def canonical_correlations(x, y):
    product = np.linalg.solve(x.corr(), correlations(x, y)) @ np.linalg.solve(y.corr(), correlations(y, x))
    return np.sqrt(np.sort(np.linalg.eigvals(product).real)[::-1][: min(x.shape[1], y.shape[1])])


@pytest.fixture(params=[(2, 3, 30), (4, 2, 30), (3, 3, 15_000), (1, 3, 30), (2, 1, 30), (1, 1, 30)], ids=str)
def blocks(request):
    p, q, n = request.param
    both, groups = grouped(p + q, (n, n, n), p + q)
    return both.iloc[:, :p], both.iloc[:, p:], groups


def test_variates_are_orthonormal_and_correlated_only_in_pairs(blocks):
    x, y, _ = blocks
    fit = mvflow.cca(x, y)
    u, v = (x - x.mean()) @ fit.x_coef, (y - y.mean()) @ fit.y_coef
    expected = canonical_correlations(x, y)
    paired = np.zeros((x.shape[1], y.shape[1]))
    np.fill_diagonal(paired, expected)
    assert_allclose(fit.correlations, expected)
    assert_allclose(u.T @ u, np.eye(x.shape[1]), atol=1e-10)
    assert_allclose(v.T @ v, np.eye(y.shape[1]), atol=1e-10)
    assert_allclose(u.T @ v, paired, atol=1e-10)
    assert (fit.x_coef.max() == fit.x_coef.abs().max()).all()
    for found, variates in zip(fit.transform(x, y), (u, v), strict=True):
        assert_allclose(found, variates.iloc[:, : len(expected)], atol=1e-12)


def test_standardised_coefficients_structure_and_redundancy(blocks):
    x, y, _ = blocks
    fit = mvflow.cca(x, y)
    u, v = fit.transform(x, y)
    for name, block, own, other in [("x", x, u, v), ("y", y, v, u)]:
        standard = (block - block.mean()) / block.std()
        assert_allclose(standard @ fit.standardized.loc[name], own / own.std(), atol=1e-10)
        assert_allclose(fit.structure.loc[name], correlations(block, own), atol=1e-10)
        assert_allclose(fit.cross_structure.loc[name], correlations(block, other), atol=1e-10)
        assert_allclose(fit.redundancy[f"{name}_by_own"], np.mean(correlations(block, own) ** 2, axis=0))
        assert_allclose(fit.redundancy[f"{name}_by_other"], np.mean(correlations(block, other) ** 2, axis=0))


def test_within_group_correlations_are_those_of_the_residuals(blocks):
    x, y, groups = blocks
    residuals = [block - block.groupby(groups).transform("mean") for block in (x, y)]
    assert_allclose(mvflow.cca(x, y, groups=groups).within_correlations, canonical_correlations(*residuals))
    assert mvflow.cca(x, y).within_correlations is None


def test_sequential_tests_use_raos_f(blocks):
    x, y, _ = blocks
    squares = canonical_correlations(x, y) ** 2
    for i, found in enumerate(mvflow.cca(x, y).tests.to_numpy()):
        p, q = x.shape[1] - i, y.shape[1] - i
        wilks = np.prod(1 - squares[i:])
        t = np.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1
        df = (len(x) - 1.5 - (x.shape[1] + y.shape[1]) / 2) * t - p * q / 2 + 1
        statistic = (1 - wilks ** (1 / t)) / wilks ** (1 / t) * df / (p * q)
        assert_allclose(found, [wilks, statistic, p * q, df, f.sf(statistic, p * q, df)], rtol=1e-6)


def test_with_one_variable_in_a_block_the_test_is_that_of_the_regression():
    x, _ = grouped(0)
    design = np.column_stack([np.ones(100), x[["b", "c", "d"]]])
    residual = np.linalg.lstsq(design, x["a"])[1][0]
    explained = 99 * x["a"].var() - residual
    found = mvflow.cca(x["a"], x[["b", "c", "d"]]).tests.iloc[0]
    assert_allclose(found[["f", "df1", "df2"]], [explained / 3 / (residual / 96), 3, 96])


@pytest.mark.parametrize("estimator", ROBUST_ESTIMATORS)
def test_robust_cca_fits_the_groups_supports_of_both_blocks_and_has_no_tests(estimator):
    x, groups = table("banknote")
    kept = pd.concat([rows[oracles.estimate(rows, estimator)[2]] for _, rows in x.groupby(groups)])
    fit = mvflow.cca(x.iloc[:, :2], x.iloc[:, 2:], estimator, groups)
    assert_allclose(fit.correlations, canonical_correlations(kept.iloc[:, :2], kept.iloc[:, 2:]))
    assert fit.tests is None


def test_a_variable_determined_by_the_other_block_has_correlation_one():
    x, _ = grouped(0)
    fit = mvflow.cca(x[["a", "b"]], x[["c"]].assign(total=x["a"] + x["b"]))
    assert fit.correlations.iloc[0] == pytest.approx(1)
    assert fit.tests.notna().all(axis=None)
