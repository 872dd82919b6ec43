"""Columns that could be categories but are not used as such. None is taken unasked, so the run names them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc
lazy from scipy.special import chdtrc

from mvflow.errors import InputError
from mvflow.tables.cells.labels import read_category
from mvflow.tables.cleaning.clean import Cleaned
from mvflow.tables.cleaning.gaps import LARGEST_LOSS
from mvflow.tables.cleaning.roles import ITEM, LEVELS, TEXT, TRUTH
from mvflow.tables.raw import RawTable

MOST_LEVELS = 50
SIGNIFICANCE = 0.01  # for all the columns together
SMALL_CODES = range(-1, 11)


@dataclass(frozen=True)
class LeftOut:
    """A column of categories that no stage uses."""

    column: str
    levels: int
    gaps: int
    p_value: float | None = None  # of Pearson's χ² test against the group
    predicts: bool = False  # and listing it in `categories` would work
    copies_group: bool = False  # its level gives the group away, so it may be the group under another name


def left_out_categories(raw: RawTable, cleaned: Cleaned, label_case: str | None) -> list[LeftOut]:
    columns = {}
    for name, role in cleaned.roles.items():
        if role in (TEXT, LEVELS, TRUTH) and 1 < pc.count_distinct(raw.columns[name]).as_py() <= MOST_LEVELS:
            try:
                column = read_category(raw, name, cleaned.table.source.missing, label_case)[0]
            except InputError:  # a column that is not used must not stop the run
                continue
            if 1 < len(column.categories) <= np.count_nonzero(column.codes >= 0) / 2:
                columns[name] = column

    found, incomplete = [], cleaned.gaps.incomplete
    for name, column in columns.items():
        about = name, len(column.categories), int(np.count_nonzero(column.codes < 0))
        counts = None if cleaned.groups is None else _counts(column, cleaned.groups)
        if counts is None or min(counts.shape) < 2:
            found.append(LeftOut(*about))
            continue
        p_value = _independence(counts)
        copies = bool(np.all(np.count_nonzero(counts, axis=1) == 1))
        with_it = incomplete if cleaned.table.impute else incomplete | (column.codes < 0)
        predicts = p_value < SIGNIFICANCE / len(columns) and not copies and bool(with_it.mean() <= LARGEST_LOSS)
        incomplete = with_it if predicts else incomplete
        found.append(LeftOut(*about, p_value, predicts, copies))
    return found


def small_codes(cleaned: Cleaned) -> list[str]:
    """The variables whose values are a few small whole numbers, each on several rows, as codes of categories are."""
    table, variables = cleaned.table, cleaned.table.variables
    values = table.values[variables].to_numpy(float)
    first_rows = np.nan_to_num(values[:100])
    could_be = np.isin(first_rows, SMALL_CODES).all(axis=0)
    found = []
    for place in np.flatnonzero(could_be):
        name, column = variables[place], values[:, place]
        codes = set(pd.unique(column[~np.isnan(column)]))
        are_small = codes.issubset(SMALL_CODES) and 4 * len(codes) <= len(values)
        if are_small and cleaned.roles[name] != ITEM and name not in table.transforms:
            found.append(name)
    return found


def _counts(column: pd.Categorical, groups: pd.Categorical) -> np.ndarray:
    """The rows of each level and group, without empty levels and groups."""
    both = (column.codes >= 0) & (groups.codes >= 0)
    counts = np.zeros((len(column.categories), len(groups.categories)))
    np.add.at(counts, (column.codes[both], groups.codes[both]), 1)
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def _independence(counts: np.ndarray) -> float:
    """The p-value of Pearson's χ² test. Levels of under five rows are pooled, since they would inflate it."""
    is_rare = counts.sum(axis=1) < 5
    if is_rare.any():
        counts = np.vstack([counts[~is_rare], counts[is_rare].sum(axis=0)])
    if len(counts) < 2:
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return float(chdtrc(freedom, np.sum((counts - expected) ** 2 / expected)))
