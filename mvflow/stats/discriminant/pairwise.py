"""Distances from new rows to every training row, for the rules that keep their training data."""

from collections.abc import Callable

import numpy as np

from mvflow.stats.core.blocks import column_squares, spans, take_rows
from mvflow.stats.core.limits import MAX_PAIRWISE_ROWS, check_limit
from mvflow.stats.core.sample import Sample


def check_pairwise_size(sample: Sample) -> None:
    remedy = "This rule compares each row with every other: use another rule, or a sample of the rows."
    check_limit(len(sample.rows), MAX_PAIRWISE_ROWS, "training rows", remedy)


def training_rows(sample: Sample) -> np.ndarray:
    """The sample's rows, group after group."""
    return take_rows(sample.table.x, sample.rows)


def split_groups(rows: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, np.cumsum(counts)[:-1])


def reduce_pairs(reduce: Callable[[np.ndarray], np.ndarray], new: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`reduce` over blocks of squared Euclidean distances, new × known. Points are columns, near the origin."""
    lengths, results = column_squares(known), []
    for span in spans(new.shape[1], known.shape[1], least=16):
        squared = (-2 * new[:, span].T) @ known
        squared += lengths
        squared += column_squares(new[:, span])[:, None]
        results.append(reduce(squared))
    return np.concatenate(results)
