"""Fitted values as JSON and back. A dataclass's annotations say what its values are, so no code is stored."""

import math
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

MOST_LISTED = 400  # the numbers of a larger array are stored as bytes, in half the room and a tenth of the time


def to_json(value: Any) -> Any:
    """What `json.dumps` is to write for a value that it does not know."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    # Nested lists would also lose the shape of an empty matrix.
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and not 0 < value.size <= MOST_LISTED:
        return {"shape": value.shape, "float64": b64encode(value.astype("<f8").tobytes()).decode()}
    return value.tolist() if isinstance(value, np.ndarray | np.generic | pd.Index) else str(value)


def from_json(value: Any, kind: Any) -> Any:
    """`value` as the type `kind`. Raises LookupError, TypeError or ValueError if it is not one."""
    if get_origin(kind) is UnionType:  # only an optional value
        (present,) = (option for option in get_args(kind) if option is not NoneType)
        return None if value is None else from_json(value, present)
    if get_origin(kind) in (list, tuple):
        return get_origin(kind)(from_json(item, get_args(kind)[0]) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        if len(value) != len(fields(kind)):  # a default must not stand in for what was lost
            raise LookupError("A part is missing.")
        return kind(**fields_from_json(value, kind))
    if kind is np.ndarray:
        return _array(value)
    if kind in (int, float, bool) and not math.isfinite(value):
        raise ValueError("A number is not finite.")
    return pd.Index(value) if kind is pd.Index else value


def fields_from_json(values: dict[str, Any], kind: type) -> dict[str, Any]:
    kinds = get_type_hints(kind)
    return {name: from_json(values[name], kinds[name]) for name in values}


def parts_in[Part](value: Any, kind: type[Part]) -> Iterator[Part]:
    """Every part of this type, however deep in lists and dataclasses."""
    if isinstance(value, kind):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from parts_in(item, kind)
    elif is_dataclass(value):
        yield from parts_in(list(to_json(value).values()), kind)


def _array(value: Any) -> np.ndarray:
    if isinstance(value, dict):
        array = np.frombuffer(b64decode(value["float64"], validate=True), "<f8").reshape(value["shape"])
    else:
        array = np.array(value)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError("An array holds something other than finite numbers.")
    return array
