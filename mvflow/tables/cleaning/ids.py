"""Which column names the rows, and what each row is called."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.tables.cells.numbers import is_whole
from mvflow.tables.cleaning.roles import COUNTER, MANY_ROWS, NAMED_ID, PADDED, ROW_NAMES, TEXT, UNNAMED_ID, Role
from mvflow.tables.raw import RawTable


def row_index(table: RawTable, id_column: str | None) -> pd.Index:
    """The user's IDs, or the row numbers."""
    if id_column is None:
        return pd.RangeIndex(1, len(table) + 1, name="row")
    ids = table.text(id_column)
    return pd.Index(numbered(ids, np.asarray(pc.equal(ids, ""))), name=id_column)


def numbered(ids: pa.ChunkedArray, is_blank: np.ndarray) -> pd.Series:
    """The IDs, where a row that has none is called by its number."""
    names = ids.to_pandas()
    if is_blank.any():
        names[is_blank] = [f"row {row + 1}" for row in np.flatnonzero(is_blank)]
    return names


def numbers_subjects(values: np.ndarray, groups: np.ndarray, coded: list[float]) -> bool:
    """Whether a column takes each of 1 to m, each in one group only, as subjects that are measured repeatedly do.

    The `coded` values were read as gaps, so they may be absent.
    """
    if (gaps := np.isnan(values)).any() and not gaps.all():
        values, groups = values[~gaps], groups[~gaps]
    last = values.max()
    fewest = max(MANY_ROWS, 3 * (int(groups.max()) + 1))  # three for each group; the codes' own type would overflow
    if not (values.min() == 1 and fewest <= last < len(values) and is_whole(values)):
        return False
    subjects = values.astype(int) - 1
    unused = -2  # a row with no group has the code −1
    group_of = np.full(int(last), unused)
    group_of[subjects] = groups
    absent = np.flatnonzero(group_of == unused) + 1
    return bool(np.isin(absent, coded).all() and np.all(group_of[subjects] == groups))


def choose_id(table: RawTable, roles: dict[str, Role]) -> str | None:
    """The column that best tells the rows apart: a named ID, then row labels, then names, then a counter."""

    def having(role: Role) -> list[str]:
        return [name for name in roles if roles[name] == role]

    ranked = [
        *having(NAMED_ID),
        *having(PADDED),
        *having(UNNAMED_ID),
        *(name for name in having(ROW_NAMES) if not _counts_from_one(table.codes(name))),
        *(name for name in list(roles)[:2] if roles[name] == TEXT),
        *having(COUNTER),
    ]
    for name in ranked:
        if pc.count_distinct(table.columns[name]).as_py() > 0.9 * len(table):
            return name
    return None


def _counts_from_one(cells: pa.ChunkedArray) -> bool:
    return cells.equals(pa.chunked_array([np.arange(1, len(cells) + 1)]).cast(pa.string()))
