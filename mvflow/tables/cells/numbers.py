"""Turning a column's text into numbers, in whichever locale it was written."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.stats.core.data import LARGEST_VALUE
from mvflow.tables.cells.missing import codes_in
from mvflow.tables.cells.value_labels import check_labelled_codes
from mvflow.tables.raw import RawTable
from mvflow.tables.source import Missing
from mvflow.tables.spelling import CURRENCY, GAPS, NUMBER_LIKE, THOUSANDS, UNIT, number_pattern

SAMPLE_ROWS = 2_000
CODED_VALUE = "(?i)[-+]?([0-9]*[.]?[0-9]+(e[-+]?[0-9]+)?|inf)"
TRUTH_WORDS = ["false", "true", "no", "yes", "n", "y"]  # a word at an odd place means 1
EITHER_MARK = "^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1,234 and 1.234


@dataclass(frozen=True, eq=False)
class Numbers:
    values: np.ndarray  # NaN at gaps and strays
    strays: np.ndarray  # the rows whose cell is neither a finite number nor a gap
    unit: str = ""  # a symbol that every value carried
    undecided: int | None = None  # a row whose value depends on a decimal mark that nothing shows

    @property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))


class NumberReader:
    """Reads the columns of one table. What one column leaves open, the others may settle."""

    def __init__(
        self, table: RawTable, missing: Missing, decimal: str | None = None, usual_decimal: str | None = None
    ) -> None:
        """`decimal` overrides what the table shows. `usual_decimal` holds only where it shows nothing."""
        self.table, self.missing = table, missing
        if usual_decimal and not decimal and not self._table_marks and table.separator != usual_decimal:
            decimal = usual_decimal
        self.decimal = decimal
        self.units: dict[str, str] = {}  # of the variables read so far

    @property
    def notable_decimal(self) -> str | None:
        """The decimal mark, if it is set or is not the point."""
        return self.decimal or ("," if self._table_marks == [","] else None)

    def coded_values(self, name: str) -> list[float]:
        codes = codes_in(self.table, name, self.missing) or []
        return [float(code) for code in codes if re.fullmatch(CODED_VALUE, code)]

    def read(self, name: str) -> Numbers:
        cells = self.table.columns[name]
        unit, undecided = "", None
        if cells.type == pa.string():
            cells = _without_gaps(cells, codes_in(self.table, name, self.missing) or [])
            numbers, unit, undecided = self._parse(name, cells)
        else:
            numbers = cells.cast(pa.float64(), safe=False)
        values = numbers.to_numpy()
        strays = ~(np.abs(values) < LARGEST_VALUE)
        if strays.any():
            strays &= np.asarray(cells.is_valid())
            if cells.type != pa.string():  # among typed numbers NaN is a gap, and not a cell that failed to parse
                strays &= ~np.isnan(values)
        if (codes := self.coded_values(name)) or strays.any():
            coded = np.isin(values, codes)
            values = np.where(coded | strays, np.nan, values)
            strays &= ~coded
        return Numbers(values, np.flatnonzero(strays), unit, undecided)

    def variable(self, name: str, numbers: Numbers | None = None) -> np.ndarray:
        """A column that must be numbers. True and false, or yes and no, count as 1 and 0."""
        numbers = numbers or self.read(name)
        cells = self.table.columns[name]
        if numbers.unit:
            self.units[name] = numbers.unit
        if numbers.undecided is not None:
            value = cells[numbers.undecided].as_py()
            raise InputError(
                f"Column '{name}' has '{value}' in {self.table.where(numbers.undecided)}, which could be "
                f"{value.replace(',', '.')} or {re.sub('[.,]', '', value)}. Set `decimal` to '.' or ',', "
                "whichever is the file's decimal mark, or save the numbers with no thousands separator."
            )
        if (truth := self.truth(name, numbers)) is not None:
            return truth
        own_codes = self.missing.get(name) if isinstance(self.missing, Mapping) else None
        if name in self.table.value_labels and own_codes != []:
            check_labelled_codes(self.table, name, numbers.values, is_settled=own_codes is not None)
        if not len(numbers.strays):
            return numbers.values
        row = int(numbers.strays[0])
        value = str(cells[row].as_py())[:60]
        if not numbers.count and not re.fullmatch(NUMBER_LIKE, value):
            raise InputError(
                f"Column '{name}' is text, such as '{value}' in {self.table.where(row)}, where numbers are "
                "needed. Code it as numbers, or leave it out."
            )
        others = f" Nor are {len(numbers.strays) - 1:,} more." if len(numbers.strays) > 1 else ""
        with_mark = f" with the decimal mark '{self.decimal}'" if self.decimal else ""
        could_be_levels = pc.count_distinct(cells).as_py() <= min(50, len(cells) / 2)
        as_category = " If its values are labels, list it in `categories`." if could_be_levels else ""
        raise InputError(
            f"Column '{name}' has '{value}' in {self.table.where(row)}, which is not a usable number{with_mark}."
            f"{others} Correct it, list it under `missing` if it marks a gap, or `exclude` the column.{as_category}"
        )

    def truth(self, name: str, numbers: Numbers) -> np.ndarray | None:
        """A column of true and false, or yes and no, as 1 and 0. None for any other."""
        if name not in self.table.value_labels and (numbers.count or not len(numbers.strays)):
            return None
        is_filled = ~np.isnan(numbers.values)
        is_filled[numbers.strays] = True
        places = pc.index_in(pc.utf8_lower(self.table.text(name)), pa.array(TRUTH_WORDS)).cast(pa.float64()).to_numpy()
        return None if np.isnan(places[is_filled]).any() else np.where(is_filled, places % 2, np.nan)

    def _parse(self, name: str, cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str, int | None]:
        if self._points_are_decimal:
            with suppress(pa.ArrowInvalid):
                return cells.cast(pa.float64()), "", None
        cells, unit = _without_unit(_in_ascii(cells))
        mark, undecided = self._mark(name, cells)
        plain = pc.replace_substring(pc.replace_substring_regex(cells, THOUSANDS[mark], ""), ",", ".")
        plain = pc.if_else(pc.match_substring_regex(cells, number_pattern(mark)), plain, None)
        if unit == "%":  # as a spreadsheet holds it; moving the point in the text keeps the rounding correct
            plain = pc.replace_substring_regex(plain, "^([^eE]*)$", r"\1e-2")
        return plain.cast(pa.float64()), unit, undecided

    def _mark(self, name: str, cells: pa.ChunkedArray) -> tuple[str, int | None]:
        """The column's decimal mark, and a row that it leaves undecided."""
        if self.decimal:
            return self.decimal, None
        votes = _votes(cells)
        own = "," if votes[","] > votes["."] else "."
        row = pc.index(pc.match_substring_regex(cells, EITHER_MARK), True).as_py()
        if row < 0:
            return own, None
        value = cells[row].as_py()
        if "." in value and self._points_are_decimal:
            return ".", None
        # A sheet's true numbers say nothing about how those stored as text were typed.
        if self._table_marks == [","] or (self._table_marks == ["."] and self.table.separator):
            if self._table_marks[0] not in value and not votes[own]:
                self.table.notes.append(f"In column '{name}', '{value}' was read as {re.sub('[.,]', '', value)}.")
            return self._table_marks[0], None
        return own, None if votes[own] else row

    @cached_property
    def _table_marks(self) -> list[str]:
        """The decimal marks that the first rows show beyond doubt, and too often for a slip of the hand."""
        columns = list(self.table.columns.values())
        rows = min(SAMPLE_ROWS, 200_000 // len(columns) + 1)
        chunks = [chunk for column in columns if column.type == pa.string() for chunk in column[:rows].chunks]
        votes = _votes(_in_ascii(pa.chunked_array([pa.chunked_array(chunks, pa.string()).combine_chunks()])))
        votes["."] += min(rows, len(self.table)) * sum(pa.types.is_floating(column.type) for column in columns)
        return [mark for mark, count in votes.items() if count > 0.05 * sum(votes.values())]

    @cached_property
    def _points_are_decimal(self) -> bool:
        """Whether 1.234 is what it seems. Files with semicolons come from locales where it may be 1234."""
        if self.decimal:
            return self.decimal == "."
        return self._table_marks == ["."] if self.table.separator == ";" else "," not in self._table_marks


def is_whole(values: np.ndarray) -> bool:
    """Whether no value has a fraction. Gaps do not count."""
    return not np.any(values > np.floor(values))


def as_floats(cells: pa.Array) -> pa.Array:
    """Text that is all plain numbers and gaps, as numbers. Any other raises ArrowInvalid."""
    with suppress(pa.ArrowInvalid):  # most columns have no gap to look for
        return cells.cast(pa.float64())
    return _without_gaps(cells, []).cast(pa.float64())


def _without_gaps(cells: pa.ChunkedArray, codes: list[str]) -> pa.ChunkedArray:
    gaps = pc.is_in(cells, _gap_texts(*codes))
    return pc.if_else(gaps, pa.scalar(None, pa.string()), cells) if pc.any(gaps).as_py() else cells


@cache  # a wide table asks for the same ones in every column
def _gap_texts(*codes: str) -> pa.Array:
    return pa.array(sorted(GAPS.union(codes)))


def _votes(cells: pa.ChunkedArray) -> dict[str, int]:
    """For each decimal mark, the cells that are numbers with that mark only."""
    point, comma = (pc.match_substring_regex(cells, number_pattern(mark)) for mark in ".,")
    return {
        ".": pc.sum(pc.and_not(point, comma), min_count=0).as_py(),
        ",": pc.sum(pc.and_not(comma, point), min_count=0).as_py(),
    }


def _in_ascii(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Typeset minus signs and narrow spaces in their plain forms."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    for typeset, plain in [("[−–]", "-"), ("[\xa0\u2009\u202f]", " ")]:
        cells = pc.replace_substring_regex(cells, typeset, plain)
    return cells


def _without_unit(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str]:
    """The cells without the currency or unit that most of them carry. One that lacks it becomes a stray."""
    first = next(iter(cells.drop_null()[:1].to_pylist()), "")
    found = re.fullmatch(NUMBER_LIKE, first) and re.search(f"{CURRENCY}|{UNIT}$", first)
    if not found:
        return cells, ""
    unit = found[0].strip()
    carries = pc.match_substring(cells, unit)
    if pc.mean(carries).as_py() <= 0.5:
        return cells, ""
    return pc.if_else(carries, pc.replace_substring_regex(cells, f" ?{re.escape(unit)} ?", ""), "?"), unit
