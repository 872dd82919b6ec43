"""How the classes of an RDS file become columns, where rdata's own way would lose or change values."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import DEFAULT_CLASS_MAP

Attributes = Mapping[str, Any]


def as_frame(matrix: Any) -> pd.DataFrame:
    """rdata gives a matrix with names as an xarray, and one without as a plain array."""
    return matrix.to_pandas() if hasattr(matrix, "to_pandas") else pd.DataFrame(matrix)


def _times_as_text(unit: Any, values: np.ndarray, attributes: Attributes) -> Any:
    return pd.to_datetime(values, unit=unit).astype(str).array


def _large_integers(values: np.ndarray, attributes: Attributes) -> Any:
    """R keeps their bits in a double, and the smallest is NA."""
    integers = np.asarray(values).view(np.int64)
    return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)


def _without_declared_gaps(values: np.ndarray, attributes: Attributes) -> np.ndarray:
    """SPSS's codes for missing values, which haven keeps beside the column."""
    if values.dtype.kind not in "if":
        return values
    numbers = np.ma.filled(values.astype(float), np.nan)
    low, high = attributes.get("na_range", (np.inf, np.inf))
    is_gap = np.isin(numbers, attributes.get("na_values", [])) | ((low <= numbers) & (numbers <= high))
    return np.where(is_gap, np.nan, numbers)


def _flat_frame(columns: Any, attributes: Attributes) -> pd.DataFrame:
    """A column that is a matrix, as scale() leaves it, becomes plain columns, named as R prints them."""
    flat = []
    for name, column in columns.items():
        if np.ndim(column) < 2:
            flat.append((name, column))
            continue
        frame = as_frame(column)
        for place, (label, part) in enumerate(frame.items(), 1):
            suffix = f".{label if label and isinstance(label, str) else place}" * (frame.shape[1] > 1)
            flat.append((f"{name}{suffix}", part.array))
    # By place, so that a name that repeats is refused later and loses no column here.
    frame = DEFAULT_CLASS_MAP["data.frame"](dict(enumerate(column for _, column in flat)), attributes)
    return frame.set_axis([name for name, _ in flat], axis=1)


CONSTRUCTORS: dict[str | bytes, Any] = {
    # A series' own index would not match the rows' labels.
    **{name: make for name, make in DEFAULT_CLASS_MAP.items() if name != "ts"},
    "data.frame": _flat_frame,
    "Date": partial(_times_as_text, "D"),
    "POSIXct": partial(_times_as_text, "s"),
    "integer64": _large_integers,
    "haven_labelled_spss": _without_declared_gaps,
}
