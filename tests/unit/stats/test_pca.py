import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import null_space

import mvflow
from tests.unit.stats import oracles
from tests.unit.stats.samples import ROBUST_ESTIMATORS, frame, grouped, table


def with_first_component(loading):
    """Rows whose covariance matrix has exactly this leading eigenvector."""
    p = len(loading)
    axes = np.column_stack([loading / np.linalg.norm(loading), null_space([loading])])
    rows = (axes * np.r_[10, np.linspace(2, 1, p - 1)]).T
    return frame(np.vstack([rows, -rows]))


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("shape", [(100, 4), (40_000, 8), (30, 1)])
def test_components_are_the_eigenvectors(shape, scale):
    x, _ = grouped(1, sizes=shape[:1], p=shape[1])
    fit = mvflow.pca(x, scale=scale)
    values, vectors = np.linalg.eigh(x.corr() if scale else x.cov())
    values, vectors = values[::-1], vectors[:, ::-1]
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(len(values))])
    scores = ((x - x.mean()) / (x.std() if scale else 1)).to_numpy() @ vectors
    shares = values / values.sum()
    assert_allclose(fit.rotation, vectors, atol=1e-10)
    assert_allclose(fit.importance, [np.sqrt(values), shares, shares.cumsum()], atol=1e-10)
    assert_allclose(fit.scores, scores, atol=1e-9)
    assert_allclose(fit.transform(x), scores, atol=1e-9)
    assert_allclose(fit.correlations, np.corrcoef(x.T, scores.T)[: shape[1], shape[1] :], atol=1e-10)


def test_small_components_of_a_tall_ill_conditioned_table_keep_their_digits():
    x = np.random.default_rng(0).normal(size=(70_000, 4))
    x[:, 3] = x[:, 0] + x[:, 1] + 1e-6 * x[:, 3]
    expected = np.linalg.svd(x - x.mean(axis=0), compute_uv=False) / np.sqrt(len(x) - 1)
    assert_allclose(mvflow.pca(x, scale=False).sdev, expected, rtol=1e-8)


@pytest.mark.parametrize("estimator", ROBUST_ESTIMATORS)
@pytest.mark.parametrize("by_group", [False, True])
def test_robust_pca_fits_the_support_and_scores_every_row(estimator, by_group):
    x, groups = table("banknote")
    parts = [rows for _, rows in x.groupby(groups)] if by_group else [x]
    plain = mvflow.pca(pd.concat([rows[oracles.estimate(rows, estimator)[2]] for rows in parts]))
    fit = mvflow.pca(x, estimator, groups=groups if by_group else None)
    assert_allclose(fit.sdev, plain.sdev)
    assert_allclose(fit.scores, plain.transform(x), atol=1e-10)


@pytest.mark.parametrize(
    ("loading", "reading", "positive", "negative"),
    [
        ([1, 0.49, -0.49, 0], "one variable", "a", ""),
        ([0.9, 1, 0.76, -0.3], "average", "abc", ""),
        ([-1, -0.75, 0, 0], "average", "ab", ""),
        ([0.1, -0.8, 1, 0], "difference", "c", "b"),
        ([1, 0.74, 0, 0], "combination", "ab", ""),
        ([1, -0.5, 0, 0], "combination", "a", "b"),
        ([1, 0.9, -0.9, 0], "combination", "ab", "c"),
    ],
)
def test_a_component_is_read_from_its_large_entries(loading, reading, positive, negative):
    found = mvflow.pca(with_first_component(np.array(loading)), scale=False).readings.loc["PC1"]
    assert found["reading"] == reading
    assert (set(found["positive"]), set(found["negative"])) == (set(positive), set(negative))


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_among_equal_entries_the_first_name_is_positive(order):
    x, _ = grouped(2, p=2)  # both loadings of two scaled variables are ±√½
    assert (mvflow.pca(x[list(order)]).rotation.loc["a"] > 0).all()


def test_components_for_a_threshold():
    fit = mvflow.pca(table("iris")[0])  # R's cumulative proportions are 0.7296, 0.9581, 0.9948 and 1
    assert [fit.components_for(share) for share in (0.7, 0.73, 0.95, 0.96, 0.999)] == [1, 2, 2, 3, 4]


def test_agreement_is_the_cosine_between_loadings():
    x, _ = table("skewed 1")
    classical, robust = mvflow.pca(x), mvflow.pca(x, "rmvn")
    cosines = np.abs(np.diag(classical.rotation.T @ robust.rotation))
    assert_allclose(classical.agreement(robust).T, [classical.sdev**2, robust.sdev**2, cosines])


@pytest.mark.parametrize("shape", [(5, 12), (2, 3), (40, 5000)])
def test_more_variables_than_rows(shape):
    x = np.random.default_rng(0).normal(size=shape)
    scaled = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    fit = mvflow.pca(x)
    assert_allclose(fit.sdev, np.linalg.svd(scaled, compute_uv=False) / np.sqrt(len(x) - 1), atol=1e-10)
    assert_allclose(fit.scores @ fit.rotation.T, scaled, atol=1e-10)
    assert np.isfinite(fit.correlations).all(axis=None)
