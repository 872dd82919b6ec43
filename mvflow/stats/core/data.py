"""The caller's DataFrame or array, checked and turned into a matrix with labels."""

from collections.abc import Hashable, Iterable, Sequence, Sized
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from mvflow.errors import InputError, unknown
from mvflow.phrases import quoted
from mvflow.stats.core.blocks import take_columns, take_rows
from mvflow.stats.core.limits import MAX_VARIABLES, check_limit


class ForeignFrame(Protocol):
    """A data frame of polars, pyarrow or any other library that narwhals knows."""

    @property
    def columns(self) -> Any: ...


Data: TypeAlias = pd.DataFrame | pd.Series | np.ndarray | ForeignFrame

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

    def rows(self, numbers: np.ndarray) -> "Table":
        """A copy of the numbered rows."""
        return Table(take_rows(self.x, numbers), self.names, self.index.take(numbers))

    def positions(self, names: Iterable[Hashable]) -> list[int]:
        listed = [names] if np.isscalar(names) else list(dict.fromkeys(names))
        for name in listed:
            if name not in self.names:
                raise unknown("variable", name, self.names)
        return [self.names.get_loc(name) for name in listed]


def as_table(data: Data) -> Table:
    """The rows to fit."""
    table = _checked(_as_frame(data))
    if not table.x.size:
        raise InputError(f"The table is empty: it has {len(table.index)} rows and {len(table.names)} columns.")
    check_limit(len(table.names), MAX_VARIABLES, "variables", "Pass fewer columns.")
    return table


def new_rows(data: Data, names: pd.Index) -> Table:
    """Complete rows to apply a fit to."""
    return _checked(new_frame(data, names))


def new_frame(data: Data, names: pd.Index) -> pd.DataFrame:
    """The variables of a fit. A DataFrame is matched by column name, an array by position."""
    data = as_pandas(data)
    if isinstance(data, pd.Series) and names.isin(data.index).all() and data.name not in names:
        data = data[names].infer_objects().to_frame().T  # one row, as `frame.iloc[0]` gives it
    elif not isinstance(data, pd.DataFrame) and np.ndim(data) == 1 and len(names) > 1:
        data = np.reshape(data, (1, -1))
    frame = _as_frame(data)
    if frame.columns.equals(names):
        return frame
    absent = [name for name in names if name not in frame.columns]
    unnamed = isinstance(frame.columns, pd.RangeIndex)
    if absent and frame.shape[1] == len(names) and (unnamed or names.equals(pd.RangeIndex(len(names)))):
        return frame.set_axis(names, axis=1)
    if unnamed and not isinstance(data, pd.DataFrame):
        raise InputError(f"The new rows have {frame.shape[1]} columns, but the fit has {len(names)} variables.")
    if absent:
        raise InputError(f"The new rows lack {quoted(absent)}. They need every variable of the fit.")
    return frame[names]


def check_same_rows(x: Any, other: Any, what: str) -> None:
    """Rows are paired by position, so the same row labels in another order are a mistake in one of them."""
    if other is None:
        return
    count = len(other) if isinstance(other, Sized) and not isinstance(other, str) else 1
    rows = len(x if isinstance(x, Sized) else as_pandas(x))  # a lazy frame has no length
    if count != rows:
        raise InputError(f"x has {rows} rows but {what} has {count}. Give one entry for each row.")
    if not (isinstance(x, pd.Series | pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame)):
        return
    if not other.index.equals(x.index) and x.index.is_unique and other.index.isin(x.index).all():
        raise InputError(
            f"x and {what} have the same row labels in different orders. "
            f"Put them in one order, or pass {what} as an array to pair the rows by position."
        )


def as_pandas(data: Any) -> Any:
    """Another library's data frame or column as that of pandas. Anything else stays as it is."""
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray):
        return data
    import narwhals as nw

    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    return wrapped.to_pandas() if isinstance(wrapped, nw.DataFrame | nw.Series) else data


def _as_frame(data: Data) -> pd.DataFrame:
    data = as_pandas(data)
    if isinstance(data, pd.DataFrame):
        return data
    try:
        return pd.DataFrame(data, copy=False)
    except (TypeError, ValueError):
        raise InputError("Pass the data as a DataFrame or a 2-D array, with a row for each case.") from None


def _checked(frame: pd.DataFrame) -> Table:
    names = frame.columns
    if not names.is_unique:
        raise InputError(f"More than one column is named {quoted(names[names.duplicated()])}. Rename them.")
    if text := [i for i, dtype in enumerate(frame.dtypes.to_numpy()) if dtype.kind not in "fiub"]:
        raise InputError(f"Not numeric: {quoted(names[text])}. Pass only the numeric columns, or convert these.")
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


def check_whole(least: int, **numbers: Any) -> None:
    for name, number in numbers.items():
        if not isinstance(number, int | np.integer) or number < least:
            raise InputError(f"`{name}` is {number!r}. It must be a whole number, at least {least}.")


def check_share(**shares: Any) -> None:
    for name, share in shares.items():
        if not isinstance(share, Real) or not 0 < float(share) < 1:
            raise InputError(f"`{name}` is {share!r}. It must be a number between 0 and 1, such as 0.1.")
