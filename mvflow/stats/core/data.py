"""The caller's DataFrame or array, checked and turned into a matrix with labels."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
lazy import narwhals as nw

from mvflow.errors import InputError, unknown
from mvflow.phrases import quoted
from mvflow.stats.core.blocks import take_columns, take_rows
from mvflow.stats.core.labels import sorted_labels
from mvflow.stats.core.limits import MAX_VARIABLES, check_limit


class ForeignFrame(Protocol):
    """A data frame of polars, pyarrow or any other library that narwhals knows."""

    @property
    def columns(self) -> Any: ...


type Data = pd.DataFrame | pd.Series | np.ndarray | ForeignFrame

NUMBER_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean")
LARGEST_VALUE = 1e140  # sums of squares must not overflow


@dataclass(frozen=True, eq=False)
class Table:
    """Only a table for the rules can have categories or gaps, and the steps of `stats.prepare` remove both."""

    x: np.ndarray  # a gap is NaN
    names: pd.Index
    index: pd.Index
    levels: Mapping[Hashable, list[str]] = field(default_factory=dict)  # by category; x has each level's number
    indicators: Mapping[Hashable, Hashable] = field(default_factory=dict)  # each indicator column's category

    @cached_property
    def measured(self) -> list[int]:
        """The positions of the measurements: the columns that are neither categories nor their indicators."""
        return np.flatnonzero(~self.names.isin([*self.levels, *self.indicators])).tolist()

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.x.sum()))

    def columns(self, positions: Sequence[int]) -> Table:
        if list(positions) == list(range(len(self.names))):
            return self
        names = self.names.take(positions)
        levels = {name: found for name, found in self.levels.items() if name in names}
        indicators = {name: category for name, category in self.indicators.items() if name in names}
        return Table(take_columns(self.x, np.array(positions, int)), names, self.index, levels, indicators)

    def rows(self, numbers: np.ndarray) -> Table:
        """A copy of the numbered rows."""
        return replace(self, x=take_rows(self.x, numbers), index=self.index.take(numbers))

    def frame(self) -> pd.DataFrame:
        """With each category as a categorical column."""
        frame = pd.DataFrame(self.x, self.index, self.names)
        for name, levels in self.levels.items():
            frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).to_numpy(int), pd.Index(levels))
        return frame

    def positions(self, names: Iterable[Hashable]) -> list[int]:
        listed = [names] if np.isscalar(names) else list(dict.fromkeys(names))
        for name in listed:
            if name not in self.names:
                raise unknown("variable", name, self.names)
        return [self.names.get_loc(name) for name in listed]


def as_table(data: Data, categories: bool = False, gaps: bool = False) -> Table:
    """The rows to fit. Categorical columns and gaps are refused unless they are allowed here."""
    frame = _as_frame(data)
    table = _checked(frame, _categorical(frame) if categories else (), gaps)
    if not table.x.size:
        raise InputError(f"The table is empty: it has {len(table.index)} rows and {len(table.names)} columns.")
    check_limit(len(table.names), MAX_VARIABLES, "variables", "Pass fewer columns.")
    return table


def new_rows(data: Data, names: pd.Index, categories: Collection[Hashable] = (), gaps: bool = False) -> Table:
    """Rows to apply a fit to. The columns named as `categories` may be of any type."""
    return _checked(new_frame(data, names), categories, gaps)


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
    rows, count = _length(x), _length(other)
    if count != rows:
        raise InputError(f"x has {rows} rows but {what} has {count}. Give one entry for each row.")
    if not (isinstance(x, pd.Series | pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame)):
        return
    if not other.index.equals(x.index) and x.index.is_unique and other.index.isin(x.index).all():
        raise InputError(
            f"x and {what} have the same row labels in different orders. "
            f"Put them in one order, or pass {what} as an array to pair the rows by position."
        )


def _length(values: Any) -> int:
    if not isinstance(values, Sized):
        values = as_pandas(values)  # a lazy frame has no length
    return len(values) if isinstance(values, Sized) and not isinstance(values, str) else 1


def as_pandas(data: Any) -> Any:
    """Another library's data frame or column as that of pandas. Anything else stays as it is."""
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray):
        return data
    wrapped = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    if isinstance(wrapped, nw.DataFrame):
        return _with_sorted_levels(wrapped.to_pandas())
    return wrapped.to_pandas() if isinstance(wrapped, nw.Series) else data


def _with_sorted_levels(frame: pd.DataFrame) -> pd.DataFrame:
    """Other libraries list unordered levels as they meet them, so the order of the rows would decide the first."""
    for name in _categorical(frame):
        if not frame[name].cat.ordered:
            frame[name] = frame[name].cat.reorder_categories(sorted_labels(frame[name].cat.categories))
    return frame


def _as_frame(data: Data) -> pd.DataFrame:
    data = as_pandas(data)
    if isinstance(data, pd.DataFrame):
        return data
    try:
        return pd.DataFrame(data, copy=False)
    except TypeError, ValueError:
        raise InputError("Pass the data as a DataFrame or a 2-D array, with a row for each case.") from None


def _categorical(frame: pd.DataFrame) -> list[Hashable]:
    """The type of a scalar also marks the dictionary columns of a frame that pyarrow backs."""
    types = [dtype.type for dtype in frame.dtypes.to_numpy()]
    return [frame.columns[j] for j, kind in enumerate(types) if kind is pd.CategoricalDtype.type]


def _checked(frame: pd.DataFrame, categories: Collection[Hashable], gaps: bool) -> Table:
    if frame.columns.nlevels > 1:
        frame = frame.set_axis(frame.columns.to_flat_index(), axis=1)
    names = frame.columns
    if not names.is_unique:
        raise InputError(f"More than one column is named {quoted(names[names.duplicated()])}. Rename them.")
    levels = {}
    if categories:
        frame = frame.copy(deep=False)
        for name in categories:
            frame[name], levels[name] = _level_numbers(frame[name])
    others = [i for i, dtype in enumerate(frame.dtypes.to_numpy()) if dtype.kind not in "fiub"]
    if text := [i for i in others if not _holds_numbers(frame.iloc[:, i])]:
        raise InputError(
            f"Not numeric: {quoted(names[text])}. Pass only the numeric columns, or convert these. Only the rules "
            'and the selection take categories, as categorical columns (`astype("category")`).'
        )
    if others:
        frame = frame.copy(deep=False)
        frame.isetitem(others, frame.iloc[:, others].to_numpy(object, na_value=np.nan).astype(float))
    table = Table(np.asfortranarray(frame.to_numpy(dtype=float)), names, frame.index, levels)
    _check_values(table, gaps)
    return table


def _holds_numbers(column: pd.Series) -> bool:
    """Numbers may come as objects, such as a database's decimals. A column of gaps has no type of its own."""
    return column.isna().all() or pd.api.types.infer_dtype(column) in NUMBER_OBJECTS


def _level_numbers(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Levels are matched as text, so that a file's "1" and a frame's 1 or 1.0 are one level."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, found = column.cat.codes.to_numpy(), list(column.cat.categories)
    else:
        values = column.astype(object)
        found = sorted_labels(values.dropna().unique())
        codes = pd.Index(found, dtype=object).get_indexer(values)
    texts = [str(int(level)) if isinstance(level, float) and level.is_integer() else str(level) for level in found]
    numbers, levels = pd.factorize(np.array(texts, object))
    return np.append(numbers, np.nan)[codes], levels.tolist()  # the code of a gap is −1


def _check_values(table: Table, gaps: bool) -> None:
    x, flat = table.x, table.x.ravel(order="F")
    with np.errstate(all="ignore"):
        if np.einsum("i,i", flat, flat) < LARGEST_VALUE**2:  # one quick pass, which finds NaN too
            return
    bad = np.argwhere(np.abs(x) >= LARGEST_VALUE if gaps else ~(np.abs(x) < LARGEST_VALUE))
    if len(bad):
        row, column = bad[0]
        message = (
            f"Row {table.index[row]} has {x[row, column]} in column '{table.names[column]}' ({len(bad)} such values "
            "in all). Every value must be a finite number: correct it, or drop the row or the column."
        )
        if np.isnan(x[row, column]):
            message += ' A rule that is fitted with `gaps="impute"` fills gaps.'
        raise InputError(message)
