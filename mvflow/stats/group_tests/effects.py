"""The variation between the groups and the variation that it is judged against, for independent rows or blocks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mvflow.phrases import counted
from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.cells import cell_means
from mvflow.stats.core.data import Table
from mvflow.stats.core.diagnosis import check_size, within
from mvflow.stats.core.group_squares import group_squares, unless_rounding
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import is_noise
from mvflow.stats.covariance.estimators.classical import CLASSICAL, classical_scatter
from mvflow.stats.covariance.pooled import check_pooled_size, pooled


class Effects(NamedTuple):
    between: np.ndarray  # between.T @ between is the hypothesis's cross-products
    between_df: int
    error_squares: np.ndarray  # of each variable
    error_df: int
    error_whitener: Callable[[], np.ndarray]  # of the error's cross-products; raises UnavailableError if singular
    independent: Sample | None  # the tested rows, if each is independent and in one group
    remarks: tuple[str, ...] = ()


def group_effects(sample: Sample) -> Effects:
    """Blocks are compared with one another or, if they span groups, within themselves: whichever has more to go on."""
    if sample.blocks is None:
        return _one_way(sample)
    cells = cell_means(sample)
    blocks = np.asarray(cells.blocks)
    spans = np.bincount(blocks)[blocks] > 1  # whether each cell's block has a cell in another group
    nested = cells.only([rows[~spans[rows]] for rows in cells.members])
    spanning = len(np.unique(blocks[spans]))
    if nested.counts.all() and nested.counts.sum() > spanning:
        remarks = [f"The tests take one mean for each of {counted(nested.counts.sum(), 'block')}."]
        if spanning:
            remarks.append(f"They leave out {counted(spanning, 'block')} with rows in more than one group.")
        return _one_way(nested)._replace(remarks=tuple(remarks))
    remarks = [f"The tests compare the groups' means within each of {counted(spanning, 'block')}."]
    if nested.counts.any():
        remarks.append(f"They leave out {counted(nested.counts.sum(), 'block')} with rows in only one group.")
    return _within_blocks(cells, np.flatnonzero(spans))._replace(remarks=tuple(remarks))


def _one_way(sample: Sample) -> Effects:
    means, squares = group_squares(sample)
    n, k = int(sample.counts.sum()), len(sample.groups)
    shifts = means - means[0]
    between = (shifts - sample.counts @ shifts / n) * np.sqrt(sample.counts)[:, None]
    between[:, is_noise(np.abs(shifts).max(axis=0), means[0])] = 0
    return Effects(between, k - 1, squares.sum(axis=0), sample.df, partial(_pooled_whitener, sample), sample)


def _pooled_whitener(sample: Sample) -> np.ndarray:
    check_pooled_size(sample)
    return pooled(sample, CLASSICAL)[1].whitener / np.sqrt(sample.df)


def _within_blocks(cells: Sample, rows: np.ndarray) -> Effects:
    """As R's `manova(x ~ block + group)` on these rows, which are in the order of their blocks."""
    table = cells.table.rows(rows)
    _, starts, sizes = np.unique(np.asarray(cells.blocks)[rows], return_index=True, return_counts=True)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - np.repeat(np.add.reduceat(values, starts) / sizes[:, None], sizes, axis=0)

    basis, values, _ = np.linalg.svd(centred(np.eye(len(cells.groups))[cells.codes[rows]]), full_matrices=False)
    basis = basis[:, values > 1e-8 * values[0]]
    x, magnitude = centred(table.x), np.abs(table.x).max(axis=0)
    x[:, unless_rounding(column_squares(x), len(x), magnitude) == 0] = 0
    between = basis.T @ x
    residuals = np.asfortranarray(x - basis @ between)
    squares = unless_rounding(column_squares(residuals), len(x), magnitude)
    residuals[:, squares == 0] = 0
    df = len(x) - len(starts) - basis.shape[1]
    whitener = partial(_residual_whitener, replace(table, x=residuals), df)
    return Effects(between, basis.shape[1], squares, df, whitener, None)


def _residual_whitener(residuals: Table, df: int) -> np.ndarray:
    rows, variables = residuals.x.shape
    with within("Within the blocks"):
        check_size(rows, variables, spare=rows - df)
        return classical_scatter(residuals).whitener / np.sqrt(rows - 1)
