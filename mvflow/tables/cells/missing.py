"""Codes that stand for a gap: those of the `missing` setting, and those that the numbers give away."""

from collections.abc import Mapping

import numpy as np

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.tables.columns import tidy
from mvflow.tables.raw import RawTable
from mvflow.tables.source import Missing

USUAL_CODES = [-9, -99, -999, -9999, -99999, 999, 9999, 99999]


def resolve_missing(missing: Missing, table: RawTable) -> Missing:
    """The setting as it is stored: codes as text, under the columns' exact names."""
    if isinstance(missing, Mapping):
        codes = [list(map(str, given)) for given in missing.values()]
        return dict(zip(table.find_all(list(missing)), codes, strict=True))
    return None if missing is None else list(map(str, missing))


def codes_in(table: RawTable, name: str, missing: Missing) -> list[str] | None:
    """One column's codes, also those that were given by their value labels. None if none are set."""
    given = missing.get(name) if isinstance(missing, Mapping) else missing
    if given is None:
        return None
    codes = [tidy(code) for code in given]
    return codes + [code for code, label in table.value_labels.get(name, {}).items() if label in codes]


def check_for_codes(values: Mapping[str, np.ndarray], missing: Missing) -> list[str]:
    """Stop at one far value that repeats across columns, unless `missing` is set. Return advice on lesser suspects."""
    ends: dict[float, list[str]] = {}
    for name, column in values.items():
        for end in np.fmin.reduce(column), np.fmax.reduce(column):
            ends.setdefault(float(end), []).append(name)
    advice = []
    for code, names in ends.items():
        if code == 0 or round(code, 2) != code or (len(names) < 2 and code not in USUAL_CODES):
            continue
        far = [name for name in names if _is_far(code, values[name])]
        found = f"In {quoted(far)}, {code:.15g} is far from every other value."
        remedy = f"If it marks a gap, set `missing: [{code:.15g}]`."
        repeats = _repeats_across(code, far, values)
        if repeats and missing is None:
            raise InputError(f"{found} {remedy} If it is a measurement, set `missing: []`.")
        is_suspect = repeats or (bool(far) and code in USUAL_CODES)
        if is_suspect and missing != []:
            advice.append(f"{found} {remedy}")
    return advice


def _is_far(code: float, column: np.ndarray) -> bool:
    """Whether a column's least or greatest value lies apart from the rest, by more than their whole range."""
    others = column[(column != code) & ~np.isnan(column)]
    if not len(others):
        return False
    if code in USUAL_CODES and np.all(others / code < 0.1):
        return True
    low, high = others.min(), others.max()
    apart = max(low - code, code - high)
    is_only_negative = code < -1 and low > 0
    return bool(is_only_negative or apart > high - low) and len(np.unique(others[:1000])) > 3


def _repeats_across(code: float, far: list[str], values: Mapping[str, np.ndarray]) -> bool:
    """Whether a value is far in most columns that hold it, and in too many rows to be one faulty case."""
    is_eights_and_nines = set(f"{code:.15g}") <= set("89.")
    if code > 0 and not is_eights_and_nines:  # rounded measurements share their largest value by chance
        far = [name for name in far if np.count_nonzero(values[name] == code) > 1]
    if len(far) < 2:
        return False
    rows = np.logical_or.reduce([values[name] == code for name in far])
    holders = sum(code in column for column in values.values())
    return int(np.count_nonzero(rows)) > 2 and 2 * len(far) > holders
