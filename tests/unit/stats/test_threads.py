"""Folds that are fitted side by side give what they give in turn."""

import numpy as np
import pytest

import mvflow
from mvflow.stats.core.blocks import lower_product, stream_in_threads
from mvflow.stats.core.sample import as_sample
from mvflow.stats.covariance.estimators.rmvn import RMVN
from mvflow.stats.coverage import held_out_coverage
from mvflow.stats.regions import KINDS


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    groups = np.arange(1600) % 2
    return random.normal(size=(1600, 20)) + 0.2 * groups[:, None], groups


def test_the_error_does_not_depend_on_the_threads(table, monkeypatch):
    found = []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        error = mvflow.error_rate(*table, "rda", "kfold", folds=4, repeats=2)
        found.append((error.rate, error.auc, error.allocated.tolist()))
    assert found[0] == found[1]


def test_held_out_coverage_does_not_depend_on_the_threads(table, monkeypatch):
    found = []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(held_out_coverage(as_sample(*table), 0, list(KINDS), 0.1, RMVN(), seed=1)[0])
    assert len(found[0]) == len(KINDS) and found[0].equals(found[1])


def test_the_earliest_failing_fold_gives_the_cause(table, monkeypatch):
    x, groups = table
    x = np.column_stack([x, np.zeros(len(x))])
    x[[0, 1], -1] = 1, 2  # each group loses its spread in one fold
    causes = []
    for threads in "1", "8":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        with pytest.raises(mvflow.UnavailableError, match="Without fold") as caught:
            mvflow.error_rate(x, groups, "qda", "kfold")
        causes.append(str(caught.value))
    assert causes[0] == causes[1]


def test_a_stream_gives_its_results_before_its_fault(monkeypatch):
    def items():
        yield from range(5)
        raise ValueError("no more")

    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    results = []
    with pytest.raises(ValueError, match="no more"):
        for result in stream_in_threads(lambda item: -item, items(), pays=True):
            results.append(result)
    assert results == [0, -1, -2, -3, -4]


def test_a_stream_raises_its_first_fault(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    with pytest.raises(KeyError, match="0"):
        list(stream_in_threads({}.__getitem__, range(9), pays=True))


@pytest.mark.parametrize("size", [1, 48, 49, 130])
def test_a_product_in_bands_is_the_whole_product(size):
    random = np.random.default_rng(size)
    lower, matrix = np.tril(random.normal(size=(size, size))), random.normal(size=(size, 7))
    np.testing.assert_allclose(lower_product(lower, matrix), lower @ matrix, atol=1e-12)
