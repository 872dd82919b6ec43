"""Rows of totals, means and the like, which people add below their cases."""

from collections.abc import Callable, Container, Mapping

import numpy as np
import pyarrow as pa

from mvflow.errors import InputError
from mvflow.tables.raw import RawTable
from mvflow.tables.spelling import MENTIONS_SUMMARY

LAST_ROWS = 12
LONGEST_LABEL = 60  # longer text is a remark on a case


def check_for_summaries(raw: RawTable, values: Mapping[str, np.ndarray]) -> None:
    """Refuse sums or means that the reader did not know by their label. Each would pass for a case."""
    if not values:
        return
    for row in range(max(len(raw) - LAST_ROWS, 5), len(raw)):
        tests: list[Callable[[np.ndarray, int], bool]] = [_is_exact_sum]
        if len(values) > 2:  # in fewer columns, two cases can look so by chance
            tests.append(_is_mean_over_spread)
        if _is_called_a_summary(raw, row, values):
            tests.append(_is_sum_or_average)
        if any(all(test(column, row) for column in values.values()) for test in tests):
            raise InputError(
                f"The values in {raw.where(row)} are the sums or averages of the rows above. "
                "Delete it and any other summary below the cases, or move it up if it is a case."
            )


def _is_called_a_summary(raw: RawTable, row: int, variables: Container[str]) -> bool:
    texts = (cells for name, cells in raw.columns.items() if name not in variables and cells.type == pa.string())
    labels = (cells[row].as_py() for cells in texts if cells.index(cells[row]).as_py() == row)
    return any(len(label) <= LONGEST_LABEL and MENTIONS_SUMMARY.search(label) for label in labels)


def _is_exact_sum(column: np.ndarray, row: int) -> bool:
    if not np.isclose(column[row], np.nansum(column[:row]), rtol=1e-6, atol=0):
        return False
    # Signs of ±1 can add up to one of themselves, so above the last row a sum must be a new value.
    return bool(column[row]) and (row == len(column) - 1 or column[row] not in column[:row])


def _is_mean_over_spread(column: np.ndarray, row: int) -> bool:
    above = _above(column, row)
    if row + 1 == len(column) or len(above) < 2:
        return False
    return _is_rounded(column[row], above.mean(), above) and _is_rounded(column[row + 1], above.std(ddof=1), above)


def _is_sum_or_average(column: np.ndarray, row: int) -> bool:
    above = _above(column, row)
    if not len(above):
        return False
    is_sum = bool(np.isclose(column[row], above.sum(), rtol=0.01))
    return is_sum or any(_is_rounded(column[row], average(above), above) for average in (np.mean, np.median))


def _above(column: np.ndarray, row: int) -> np.ndarray:
    return column[:row][~np.isnan(column[:row])]


def _is_rounded(value: float, statistic: float, above: np.ndarray) -> bool:
    """Whether a value is the statistic to some decimals, and to enough of them to tell it from a case."""
    rounded = [round(float(statistic), decimals) for decimals in range(-3, 12)]
    return bool(np.isclose(value, rounded, rtol=1e-6, atol=0).any() and abs(value - statistic) <= 0.15 * above.std())
