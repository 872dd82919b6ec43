"""Rows of totals, means and the like, which people add below their cases."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from mvflow.errors import InputError
from mvflow.tables.raw import RawTable

_TOTAL = "totals?|sums?|summe|gesamt"
_AVERAGE = "means?|averages?|avg|mittelwert|moyenne|median"
_OF_ALL, _ENDING = "((grand|overall|column) )?", r"( ?\(n ?= ?[0-9]+\))?:?"
TOTAL = re.compile(f"(?i){_OF_ALL}({_TOTAL}){_ENDING}")
AVERAGE = re.compile(f"(?i){_OF_ALL}({_AVERAGE}){_ENDING}")
# Alone, these can be names.
SPREAD = re.compile(
    "(?i)(sd|(standard|std?[.]?) ?(dev(iation)?|err(or)?)[.]?|std|sem?|var(iance)?|%? ?(cv|rsd) ?[(%)]*"
    "|min(imum)?|max(imum)?|range|iqr|q[13]|[0-9]{1,2}%|n|count):?"
)
MENTIONS_SUMMARY = re.compile(rf"(?i)\b({_TOTAL}|{_AVERAGE})\b")
LAST_ROWS = 12


def check_for_summaries(raw: RawTable, values: Mapping[str, np.ndarray]) -> None:
    """Refuse sums or means that the reader did not know by their label. Each would pass for a case."""
    if len(raw) < 6 or not values:
        return
    if all(column[-1] and np.isclose(column[-1], np.nansum(column[:-1]), 1e-6, 0) for column in values.values()):
        raise InputError(f"The last row, {raw.where(len(raw) - 1)}, is the sum of the others. Delete it.")
    first = max(len(raw) - LAST_ROWS, 5)
    for name, cells in raw.columns.items():
        if name in values or cells.type != pa.string():
            continue
        for row, label in enumerate(cells[first:].to_pylist(), first):
            is_named = MENTIONS_SUMMARY.search(label) and cells.index(label).as_py() == row
            if is_named and all(_sums_up(column[row], column[:row]) for column in values.values()):
                raise InputError(
                    f"Column '{name}' has '{label}' in {raw.where(row)}, whose values sum up the rows above. "
                    "Delete it and any other summary below the cases, or rename it if it is a case."
                )


def _sums_up(value: float, above: np.ndarray) -> bool:
    """Whether a value is the sum or the mean, as far as a rounded figure can tell."""
    above = above[~np.isnan(above)]
    if np.isnan(value) or not len(above):
        return False
    return bool(np.isclose(value, above.sum(), 0.01) or abs(value - above.mean()) <= 0.15 * above.std())
