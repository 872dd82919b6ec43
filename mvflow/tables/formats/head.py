"""The first rows of a text file or a sheet, and which of them holds the names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.tables.columns import tidy
from mvflow.tables.spelling import GAPS, NUMBER_LIKE

HEAD_ROWS = 200
HEAD_COLUMNS = 200

Row = Sequence[str]

_is_plain_number = re.compile(r"[-+]?[.,]?[0-9][-+0-9.,eE]*").fullmatch
_is_quantity = re.compile(r"[0-9.]+ [A-Za-zµμ]+|[0-9]+-[0-9]+|[0-9]+[+]").fullmatch
_is_code = re.compile(r"\S*[0-9]\S*").fullmatch
_is_stand_in = re.compile(r"(?i)[-–?]|n[./]?[ad][.]?|bdl|<? ?lo[dq]|missing").fullmatch  # for a measurement
_is_number = re.compile(NUMBER_LIKE).fullmatch


def is_words(row: Row) -> bool:
    """Whether a row has no number, and so is a remark rather than a case."""
    return not any(_is_plain_number(cell.strip()) for cell in row)


def is_comment(row: Row, width: int) -> bool:
    marked = bool(row) and row[0].startswith("#") and row[0] not in GAPS
    return marked and (len(row) != width or not any(row[1:]))


def _is_word(cell: str) -> bool:
    return cell not in GAPS and not _is_number(cell) and any(map(str.isalpha, cell))


class Head:
    """The first rows: which are `full` enough to be names or cases, and which columns are mostly `numeric`."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [[tidy(cell) for cell in row[:HEAD_COLUMNS]] for row in rows]
        filled = [sum(map(bool, row)) for row in self.rows]
        plain = [i for i, row in enumerate(self.rows) if filled[i] and not row[0].startswith("# ")]
        if not plain:
            raise InputError("The table is empty.")
        with_numbers = [i for i in plain if any(map(_is_number, self.rows[i]))] or plain
        self.width = Counter(len(rows[i]) for i in reversed(with_numbers)).most_common(1)[0][0]
        comments = {i for i, row in enumerate(rows) if is_comment(row, self.width)}
        usual = sorted(filled[i] for i in with_numbers if len(rows[i]) == self.width)
        least = usual[len(usual) * 3 // 4] / 2  # titles and remarks fill fewer cells
        self.full = [i for i in plain if filled[i] > least and i not in comments] or plain
        self.columns: dict[int, list[str]] = {}
        for i in self.full[1:] or self.full:
            for place, cell in enumerate(self.rows[i]):
                if cell not in GAPS:
                    self.columns.setdefault(place, []).append(cell)
        self.numeric = {
            place
            for place, cells in self.columns.items()
            if 2 * sum(1 for cell in cells if _is_number(cell)) >= len(cells)
        }
        # The last row with numbers that each text is on, by column.
        self.last_seen = {(place, cell): i for i in with_numbers for place, cell in enumerate(self.rows[i])}

    def header_line(self) -> int:
        """The likeliest row of names above the data, counted from 1, or 0 if there is none."""
        first = self.full[0]
        if not self.numeric:
            return first + 1
        data = [i for i in self.full if not self._has_names(i) and not self._numbers_the_columns(i)]
        # Details of an export, such as "Rows, 150", can look like a narrow data row, but not like three.
        regular = [i for i in data if len(self.rows[i]) == min(self.width, HEAD_COLUMNS)]
        ends = (i for i in regular if sum(map(bool, self.rows[i])) > 2 or (i + 1 in data and i + 2 in data))
        end = next(ends, data[-1] if data else len(self.rows))
        if candidates := [i for i in self.full if i < end and self._has_names(i)]:
            return max(candidates, key=lambda i: self._fitness(i, end)) + 1
        if self._numbers_are_names(first):
            return first + 1
        if not first or not self._has_names(first - 1):
            return 0
        # Few words right above the data: a title, a comment, or names that do not fit and must be reported.
        above = self.rows[first - 1]
        if above[0].startswith("#"):
            return first if sum(cell != "#" for cell in above) == min(self.width, HEAD_COLUMNS) else 0
        return 0 if len(above) == self.width and not any(above[1:]) else first

    def id_line(self) -> int:
        """The row of IDs above cases in columns, counted from 1. Fractions are more likely a first variable."""
        first = self.full[0]
        if any(_is_plain_number(cell) and not _value(cell).is_integer() for cell in self.rows[first]):
            raise self._unclear(first, "the cases' IDs or the first variable")
        return first + 1

    def _unclear(self, i: int, readings: str) -> InputError:
        return InputError(
            f"Line {i + 1} ({quoted(self.rows[i], 4)}) could be {readings}. "
            f"Set `header: {i + 1}` for names, or `header: 0` for none."
        )

    def _numbers_the_columns(self, i: int) -> bool:
        """Whether a row only counts the columns, as 1, 2, 3 or (1), (2), (4), next to a row of names."""
        cells = [cell.strip("()") for cell in self.rows[i] if cell]
        if len(cells) < 2 or not all(map(str.isdecimal, cells)):
            return False
        steps = {int(later) - int(earlier) for earlier, later in pairwise(cells)}
        following = next((later for later in self.full if later > i), None)
        if following is not None and self._has_names(following):
            return min(steps) > 0
        over_labels = self.columns.keys() > self.numeric  # among numbers alone, 1, 2, 3 could be a case
        return i > self.full[0] and over_labels and len(cells) == self.width > 2 and cells[0] == "1" and steps == {1}

    def _fitness(self, i: int, end: int) -> tuple[int, ...]:
        """Names fit the columns, are no case's labels, leave no numbers unnamed, differ, and adjoin the data."""
        row = self.rows[i]
        return (
            sum(map(bool, row)) <= self.width,
            i == self.full[0] or not self._has_label(i),
            all(cell for place, cell in enumerate(row) if place > 0 and place in self.numeric),
            len({row[0], *filter(None, row)}),
            all(map(any, self.rows[i:end])),
        )

    def is_units(self, i: int) -> bool:
        """Whether a row below the names numbers the columns, or has no number and no label of a later row."""
        if i >= len(self.rows) - 1 or self._has_label(i):
            return False
        if self._numbers_the_columns(i):
            return True
        cells = [cell for cell in self._over_numbers(i).values() if cell not in GAPS]
        has_id = any(map(_is_code, self.rows[i][:1])) and 0 not in self.numeric
        is_case = has_id or (all(map(_is_stand_in, cells)) and set(self.rows[i]) - {""} != {"-"})
        return bool(cells) and not is_case and not any(map(_is_number, cells))

    def _over_numbers(self, i: int) -> dict[int, str]:
        return {place: cell for place, cell in enumerate(self.rows[i]) if place in self.numeric and cell}

    def _has_names(self, i: int) -> bool:
        """Whether most cells above numbers are words, or such as '400 nm' above plain numbers."""
        cells = self._over_numbers(i)
        names = sum(
            _is_word(cell) or bool(_is_quantity(cell) and _is_plain_number(self.columns[place][-1]))
            for place, cell in cells.items()
        )
        return 2 * names > len(cells)

    def _has_label(self, i: int) -> bool:
        """Whether a word of this row is among the labels of the rows that have numbers."""
        return any(
            place not in self.numeric and _is_word(cell) and self.last_seen.get((place, cell), -1) > i
            for place, cell in enumerate(self.rows[i])
        )

    def _numbers_are_names(self, i: int) -> bool:
        """Whether a first row of mostly numbers holds names, such as years or wavelengths."""
        row = self.rows[i]
        if self._has_label(i):
            return False
        cells = self._over_numbers(i)
        if any(map(_is_word, cells.values())) or (not row[0] and 0 in self.columns):
            return True
        first = [_value(cell) for cell in cells.values()]
        below = [[_value(cell) for cell in self.columns[place]] for place in cells]
        far = sum(
            not 2 * min(column) - max(column) <= value <= 2 * max(column) - min(column)
            for value, column in zip(first, below, strict=True)
        )
        is_odd = len(self.full) > 3 and 2 * far > len(first)
        only_whole = _are_whole(first) and not any(map(_are_whole, zip(*below, strict=False)))
        over_labels = any(
            place not in self.numeric and _is_word(row[place]) and 2 * len(set(column)) <= len(column)
            for place, column in self.columns.items()
            if place < len(row)
        )
        steps = {later - earlier for earlier, later in pairwise(first)}
        is_series = bool(steps) and (min(steps) > 0 or max(steps) < 0)
        are_years = _are_whole(first) and min(first) >= 1900 and max(first) <= 2100
        is_count = len(first) > 2 and steps == {1}  # as likely a case as names, but for pandas' 0, 1, 2 over fractions
        are_names = (first[0] != 1 and (only_whole or is_odd)) if is_count else (len(first) > 2 and is_odd)
        if is_series and (over_labels or are_years or are_names):
            return True
        if is_odd or is_count or (only_whole and len(first) > 1):
            raise self._unclear(i, "the column names or the first case")
        return False


def _value(cell: str) -> float:
    """Roughly: enough to compare numbers."""
    leading = re.search(r"-?[0-9]*[.]?[0-9]+", cell.replace(",", "."))
    return float(leading[0]) if leading else 0.0


def _are_whole(numbers: Sequence[float]) -> bool:
    return bool(numbers) and all(map(float.is_integer, numbers))
