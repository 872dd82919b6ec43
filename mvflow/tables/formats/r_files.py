"""R's RDS and RData files. rdata's own conversions would lose or change the values of some classes."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import rdata

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.tables.formats.typed import Column, from_typed
from mvflow.tables.raw import RawTable, ReadOptions

Attributes = Mapping[str, Any]


@dataclass(frozen=True)
class _Frame:
    """An R data frame. Its columns are converted only if it is the table that is read."""

    columns: Mapping[str, Any]
    attributes: Attributes


def read_r(path: Path, options: ReadOptions) -> RawTable:
    is_workspace = path.suffix.lower() != ".rds"
    read: Callable[..., Any] = rdata.read_rda if is_workspace else rdata.read_rds
    with warnings.catch_warnings(action="ignore"):  # about classes that add nothing, such as a tibble's
        try:
            content = read(path, constructor_dict=CONSTRUCTORS, default_encoding=options.encoding or "utf-8")
        except (AssertionError, NotImplementedError) as error:
            raise InputError(
                "It is damaged, or holds an object that only R reads, such as a function or raw bytes. "
                "Save the table alone with saveRDS(), or as CSV."
            ) from error
    if is_workspace:
        content = _chosen(content, options.sheet)
    if not _is_table(content):
        raise InputError("It holds no data frame or matrix. Save one with saveRDS(as.data.frame(x), file).")
    if isinstance(content, _Frame):
        row_names, columns = content.attributes["row.names"], list(_flat_columns(content))
    else:
        matrix = _as_pandas(content)
        row_names = [] if isinstance(matrix.index, pd.RangeIndex) else matrix.index
        columns = [(f"V{name + 1}" if isinstance(name, int) else name, Column(cells)) for name, cells in matrix.items()]
    has_labels = len(row_names) and not np.ma.is_masked(row_names)  # R writes NA and a count for 1 to n
    return from_typed([("", Column(row_names)), *columns] if has_labels else columns)


def _chosen(objects: Mapping[str, Any], name: str | int | None) -> Any:
    """The one table of a workspace, or the one that `sheet` names."""
    tables = {str(key): content for key, content in objects.items() if _is_table(content)}
    if name in tables:
        return tables[str(name)]
    if len(tables) > 1 or (tables and name is not None):
        raise InputError(f"It holds {quoted(tables)}. Set `sheet` to the name of the table to read.")
    return next(iter(tables.values()), None)


def _is_table(content: Any) -> bool:
    return isinstance(content, _Frame) or getattr(content, "ndim", None) == 2


def _as_pandas(matrix: Any) -> pd.DataFrame:
    """rdata gives a matrix with names as an xarray, and one without as a plain array."""
    return matrix.to_pandas() if hasattr(matrix, "to_pandas") else pd.DataFrame(matrix)


def _flat_columns(frame: _Frame) -> Iterator[tuple[str, Column]]:
    """A column that is a matrix, as scale() leaves it, or a data frame becomes plain ones, named as R prints them."""
    names = pd.Index(frame.attributes["names"])
    if names.has_duplicates:  # rdata keeps only the last of them
        raise InputError(f"Two columns are both named '{names[names.duplicated()][0]}'. Rename one of them.")
    for name, column in frame.columns.items():
        if isinstance(column, _Frame):
            yield from ((f"{name}.{inner}", part) for inner, part in _flat_columns(column))
        elif _is_table(column):
            matrix = _as_pandas(column)
            for place, (label, part) in enumerate(matrix.items(), 1):
                ending = label if label and isinstance(label, str) else place
                yield f"{name}.{ending}" if matrix.shape[1] > 1 else name, Column(part)
        elif isinstance(column, Mapping):  # a list with names
            yield name, Column(list(column.values()))
        else:
            yield name, column if isinstance(column, Column) else Column(_unnamed(column))


def _unnamed(vector: Any) -> Any:
    """rdata gives a vector with names as an xarray."""
    return vector.to_numpy() if hasattr(vector, "to_pandas") else vector


def _floats(values: np.ndarray) -> np.ndarray:
    return np.ma.filled(np.ma.asarray(values).astype(float), np.nan)


def _factor(codes: np.ndarray, attributes: Attributes) -> Column:
    levels = np.array([None, *attributes["levels"]], dtype=object)
    labels = levels[np.nan_to_num(_floats(codes)).astype(int)]
    return Column(pd.Categorical(labels, pd.Series(levels).dropna().unique(), "ordered" in attributes["class"]))


def _times(unit: Any, values: np.ndarray, attributes: Attributes) -> Column:
    return Column(pd.to_datetime(_floats(values), unit=unit, errors="coerce").astype(str), "date")


def _other_times(values: np.ndarray, attributes: Attributes) -> Column:
    return Column(_floats(values), "date")


def _broken_down_times(parts: Mapping[str, np.ndarray], attributes: Attributes) -> Column:
    days = {"year": _floats(parts["year"]) + 1900, "month": _floats(parts["mon"]) + 1, "day": _floats(parts["mday"])}
    return Column(pd.to_datetime(pd.DataFrame(days), errors="coerce").astype(str), "date")


def _large_integers(values: np.ndarray, attributes: Attributes) -> Column:
    """R keeps their bits in a double, and the smallest is NA."""
    integers = np.asarray(values).view(np.int64)
    return Column(np.ma.masked_equal(integers, np.iinfo(np.int64).min))


def _labelled(values: np.ndarray, attributes: Attributes) -> Column:
    """A column that haven read, with its value labels, and without the codes that SPSS declared missing."""
    is_gap = np.isin(values, attributes.get("na_values", []))
    if "na_range" in attributes:
        low, high = attributes["na_range"]
        is_gap |= (low <= _floats(values)) & (_floats(values) <= high)
    codes: Any = attributes.get("labels")
    has_names = hasattr(codes, "to_pandas")  # rdata drops those of text codes, which then name themselves
    labels = {code: label for label, code in codes.to_pandas().items()} if has_names else {}
    return Column(np.ma.masked_where(is_gap, values), labels=labels)


CONSTRUCTORS: dict[str | bytes, Any] = {
    "data.frame": _Frame,
    "factor": _factor,
    "Date": partial(_times, "D"),
    "POSIXct": partial(_times, "s"),
    "POSIXlt": _broken_down_times,
    **dict.fromkeys(["hms", "ITime", "times", "dates", "yearmon", "yearqtr"], _other_times),
    "integer64": _large_integers,
    "haven_labelled": _labelled,
}
