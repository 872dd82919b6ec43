"""The caller's DataFrame or array, checked and turned into a matrix with labels."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mvflow.errors import InputError, quoted, unknown
from mvflow.stats.blocks import take_columns
from mvflow.stats.limits import MAX_VARIABLES, check_limit

Data: TypeAlias = pd.DataFrame | pd.Series | np.ndarray

LARGEST_VALUE = 1e140  # sums of squares must not overflow


@dataclass(frozen=True, eq=False)
class Table:
    x: np.ndarray
    names: pd.Index
    index: pd.Index

    def columns(self, positions: Sequence[int]) -> "Table":
        if list(positions) == list(range(len(self.names))):
            return self
        return Table(take_columns(self.x, positions), self.names.take(positions), self.index)

    def positions(self, names: Iterable[Hashable]) -> list[int]:
        listed = [names] if isinstance(names, str) else list(dict.fromkeys(names))
        for name in listed:
            if name not in self.names:
                raise unknown("variable", name, self.names)
        return [self.names.get_loc(name) for name in listed]


def as_table(data: Data) -> Table:
    """The rows to fit."""
    table = _checked(_as_frame(data))
    if not table.x.size:
        raise InputError(
            f"The table is empty: it has {len(table.index)} rows and {len(table.names)} columns."
        )
    check_limit(len(table.names), MAX_VARIABLES, "variables", "Pass fewer columns.")
    return table


def new_rows(data: Data, names: pd.Index) -> Table:
    """Complete rows to apply a fit to."""
    return _checked(new_frame(data, names))


def new_frame(data: Data, names: pd.Index) -> pd.DataFrame:
    """The variables of a fit. A DataFrame is matched by column name, an array by position."""
    if isinstance(data, pd.Series) and names.isin(data.index).all() and data.name not in names:
        data = data[names].infer_objects().to_frame().T  # one row, as `frame.iloc[0]` gives it
    elif not isinstance(data, pd.DataFrame) and np.ndim(data) == 1 and len(names) > 1:
        data = np.reshape(data, (1, -1))
    frame = _as_frame(data)
    if frame.columns.equals(names):
        return frame
    absent = [name for name in names if name not in frame.columns]
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    if absent and frame.shape[1] == len(names) and (unnamed or isinstance(names, pd.RangeIndex)):
        return frame.set_axis(names, axis=1)
    if unnamed and not isinstance(data, pd.DataFrame):
        raise InputError(
            f"The new rows have {frame.shape[1]} columns, but the fit has {len(names)} variables."
        )
    if absent:
        raise InputError(f"The new rows lack {quoted(absent)}. They need every variable of the fit.")
    return frame[names]


def check_same_rows(index: pd.Index, other: Any, what: str) -> None:
    """Rows are paired by position, so the same row labels in another order are a mistake in one of them."""
    if len(other) != len(index):
        raise InputError(f"x has {len(index)} rows but {what} has {len(other)}. Give one entry for each row.")
    labelled = isinstance(other, pd.Series | pd.DataFrame)
    if labelled and not other.index.equals(index) and other.index.isin(index).all() and index.is_unique:
        raise InputError(
            f"x and {what} have the same row labels in different orders. "
            f"Put them in one order, or pass {what} as an array to pair the rows by position."
        )


def _as_frame(data: Data) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if np.ndim(data) not in (1, 2):
        raise InputError("Pass the data as a DataFrame or a 2-D array, with a row for each case.")
    return pd.DataFrame(data, copy=False)


def _checked(frame: pd.DataFrame) -> Table:
    names = frame.columns
    if not names.is_unique:
        raise InputError(f"More than one column is named {quoted(names[names.duplicated()])}. Rename them.")
    if text := [i for i, dtype in enumerate(frame.dtypes.to_numpy()) if dtype.kind not in "fiub"]:
        raise InputError(
            f"Not numeric: {quoted(names[text])}. Pass only the numeric columns, or convert these."
        )
    x = np.asfortranarray(frame.to_numpy(dtype=float))
    flat = x.ravel(order="F")
    with np.errstate(all="ignore"):
        suspect = not np.einsum("i,i", flat, flat) < LARGEST_VALUE**2  # one quick pass finds NaN too
    if suspect and len(bad := np.argwhere(~(np.abs(x) < LARGEST_VALUE))):
        row, column = bad[0]
        raise InputError(
            f"Row {frame.index[row]} has {x[row, column]} in column '{names[column]}' ({len(bad)} such values in "
            "all). Every value must be a finite number: correct it, or drop the row or the column."
        )
    return Table(x, names, frame.index)
