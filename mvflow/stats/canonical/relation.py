"""The test of whether two blocks of variables are related at all.

Groups with different means make any two blocks correlate, so the test is of the relation within the groups.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.progress import tracked
from mvflow.stats.canonical.correlations import within_correlations
from mvflow.stats.canonical.wilks import sequential_tests
from mvflow.stats.core.blocks import one_blas_thread
from mvflow.stats.core.cells import cell_means
from mvflow.stats.core.sample import Sample, group_rows
from mvflow.stats.core.scatter import TIE
from mvflow.stats.covariance.base import Estimator

ENOUGH_EXCEEDANCES = 20  # once this many permutations match the data, the p-value is plainly not small
PERMUTED_ROWS = 2000
PERMUTED_ROWS_PER_VARIABLE = 20  # the fewest that a group is thinned to


class RelationTest(NamedTuple):
    """A test that two blocks of variables are unrelated within the groups."""

    p_value: float
    correlation: float  # the first canonical correlation within the groups
    permutations: int  # 0 for Wilks' test
    description: str  # a noun phrase for a methods paragraph


@one_blas_thread()
def relation_test(sample: Sample, kept: Sample, split: int, estimator: Estimator, seed: int) -> RelationTest | None:
    """`kept` is the estimator's support in the sample. None if the rows do not allow a test."""
    scope = ", within the groups" if len(sample.groups) > 1 else ""
    if sample.blocks is not None:
        scope += ", on one mean for each block"
        sample = _one_row_per_block(sample)
        try:
            kept = estimator.support(sample)
        except UnavailableError:
            return None
    correlations = within_correlations(kept, split)
    if correlations is None:
        return None
    first = float(correlations[0])
    if not estimator.robust:
        tests = sequential_tests(1 - correlations**2, split, len(sample.table.names) - split, sample.df)
        return RelationTest(float(tests["p_value"].iloc[0]), first, 0, f"Wilks' test{scope}")
    p_value, permutations = _permute(sample, split, estimator, _evidence(first, kept), np.random.default_rng(seed))
    description = f"a sequential permutation test that refits the estimator{scope}"
    return RelationTest(p_value, first, permutations, description) if permutations else None


def _one_row_per_block(sample: Sample) -> Sample:
    """A block that spans groups counts in one of them. They take turns, so that every group keeps its share."""
    cells = cell_means(sample)
    _, first, sizes = np.unique(np.asarray(cells.blocks), return_index=True, return_counts=True)
    chosen = first + np.arange(len(first)) % sizes
    return group_rows(cells.table.rows(chosen), cells.codes[chosen])


def _evidence(correlation: float, kept: Sample) -> float:
    """Bartlett's statistic for one correlation. The same correlation means less on a smaller support."""
    rows = kept.df - (len(kept.table.names) + 1) / 2
    return -rows * math.log(max(1 - correlation**2, 1e-300))


def _permute(
    sample: Sample, split: int, estimator: Estimator, observed: float, random: np.random.Generator
) -> tuple[float, int]:
    """The p-value, and how many permutations it rests on.

    With no relation, the evidence has nearly one distribution for any large number of rows. So on a tall table the
    permutations take only some rows, while the observed value, and so the test's power, comes from all.
    """
    thinned = _thinned(sample, random)
    exceedances = done = 0
    for _ in tracked(range(_most_permutations(thinned)), "permutation test"):
        try:
            kept = estimator.support(_shuffled(thinned, split, random))
        except UnavailableError:  # the data have a fit, so they are compared with the permutations that have one
            continue
        if (correlations := within_correlations(kept, split)) is None:
            continue
        done += 1
        exceedances += int(_evidence(correlations[0], kept) * TIE >= observed)
        if exceedances == ENOUGH_EXCEEDANCES:
            return exceedances / done, done
    return (exceedances + 1) / (done + 1), done


def _most_permutations(sample: Sample) -> int:
    """Fewer where each is dear. The least p-values are 0.001, 0.005 and 0.025."""
    k, n, p = len(sample.groups), len(sample.rows), len(sample.table.names)
    work = k + n * p * p / 200_000  # in fits to a small group
    if work < 1.5:
        return 999
    return 199 if work < 20 else 39


def _thinned(sample: Sample, random: np.random.Generator) -> Sample:
    share, least = PERMUTED_ROWS / len(sample.rows), PERMUTED_ROWS_PER_VARIABLE * len(sample.table.names)
    groups = sorted(sample.members, key=lambda rows: rows[0])  # so that the groups' names do not matter
    kept = [np.sort(random.permutation(rows)[: max(math.ceil(share * len(rows)), least)]) for rows in groups]
    return sample.copy_of(kept)


def _shuffled(sample: Sample, split: int, random: np.random.Generator) -> Sample:
    """Each row's second block swapped for that of another row of its group."""
    x = sample.table.x.copy(order="F")
    for rows in sample.members:
        x[rows, split:] = x[random.permutation(rows), split:]
    return replace(sample, table=replace(sample.table, x=x))
