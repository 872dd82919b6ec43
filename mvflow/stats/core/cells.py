"""A row for each block and group. Tests take these, since the rows of one block are not independent."""

from dataclasses import replace

import numpy as np

from mvflow.stats.core.data import Table
from mvflow.stats.core.sample import Sample


def cell_means(sample: Sample) -> Sample:
    """The mean of each block's rows in each group. A block that spans groups still has several rows."""
    if sample.blocks is None:
        return sample
    k, rows, table = len(sample.groups), np.sort(sample.rows), sample.table
    keys = sample.blocks[rows].astype(np.int64) * k + sample.codes[rows]
    cells, first, cell_of, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    means = np.empty((len(cells), len(table.names)), order="F")
    for j, column in enumerate(table.x.T):
        start = column[rows[first]]  # summing from a cell's own first value keeps a constant exact
        means[:, j] = start + np.bincount(cell_of, column[rows] - start[cell_of]) / sizes
    members = [np.flatnonzero(cells % k == j) for j in range(k)]
    return replace(
        sample, table=Table(means, table.names, table.index[rows[first]]), members=members, blocks=cells // k
    )
