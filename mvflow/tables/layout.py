"""Finding the column names and the first data row among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mvflow.errors import InputError, quoted
from mvflow.tables.columns import tidy
from mvflow.tables.raw import checked_names
from mvflow.tables.spelling import GAPS, NUMBER_LIKE

HEAD_ROWS = 200
HEAD_COLUMNS = 200
HEADER_ROWS = 3  # names, and rows of units or descriptions below them

Row = Sequence[str]

_is_number = re.compile(NUMBER_LIKE).fullmatch


@dataclass(frozen=True)
class Layout:
    names: list[str]
    start: int  # rows above the first data row
    notes: list[str]


def find_layout(rows: Sequence[Row], header: int | None = None) -> Layout:
    """`header` is the line of the names, or 0 for none. Without it, names are words that stand over numbers."""
    head = _Head(rows)
    if header is not None and header > len(rows):
        raise InputError(f"`header` is {header}, but the table has only {len(rows)} lines.")
    if header is None:
        header = head.header_line()
    notes = []
    if header:
        start = header
        while head.is_units(start) and start < header + HEADER_ROWS - 1:
            start += 1
        names = [tidy(cell) for cell in rows[header - 1]]
        names[0] = re.sub(r"^#\s+(?=\S)", "", names[0])  # NumPy writes the names as a comment
    else:
        start = head.full[0]
        names = []
        notes.append(
            "The table has no column names, so they are V1, V2 and so on. If it has, set `header` to their line."
        )
    if skipped := [line for line in range(1, start + 1) if line != header and any(head.rows[line - 1])]:
        notes.append(skipped_note(skipped, head.rows[skipped[0] - 1], "above the data"))
    body = [rows[i] for i in head.full if i >= start]
    width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    if not header:
        names = [f"V{place}" for place in range(1, width + 1)]
    elif width == len(names) + 1 and all(tidy(row[0]) for row in body) and any(row[-1] for row in body):
        names.insert(0, "")  # R's write.table gives the row labels no name
    else:
        names += [""] * (width - len(names))
    return Layout(checked_names(names), start, notes)


def skipped_note(lines: Sequence[int], first: Row, place: str) -> str:
    others = f" and {len(lines) - 1} more" if len(lines) > 1 else ""
    return f"Skipped line {lines[0]} ('{' '.join(filter(None, first))[:60]}'){others} {place}."


def is_remark(row: Row, width: int) -> bool:
    """Whether a row is a few words, not a case."""
    filled = [cell for cell in row if cell]
    return bool(filled) and not any(map(_is_number, filled)) and len(filled) <= max(width // 2, 1)


def is_comment(row: Row, width: int) -> bool:
    marked = bool(row) and row[0].startswith("#") and row[0] not in GAPS
    return marked and (len(row) != width or not any(row[1:]))


def _is_word(cell: str) -> bool:
    return cell not in GAPS and not _is_number(cell) and any(map(str.isalpha, cell))


class _Head:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = [[tidy(cell) for cell in row[:HEAD_COLUMNS]] for row in rows]
        filled = [sum(map(bool, row)) for row in self.rows]
        plain = [i for i, row in enumerate(self.rows) if filled[i] and not row[0].startswith("# ")]
        if not plain:
            raise InputError("The table is empty.")
        with_numbers = [filled[i] for i in plain if any(map(_is_number, self.rows[i]))]
        counts = sorted(with_numbers or [filled[i] for i in plain])
        usual = counts[len(counts) * 3 // 4]
        self.full = [i for i in plain if filled[i] > usual / 2] or plain  # titles fill few cells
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

    def header_line(self) -> int:
        """The fullest row of names above the data, counted from 1, or 0 if there is none."""
        data = [i for i in range(len(self.rows)) if i in self.full and not self._has_names(i)]
        # Details of an export, such as "Rows, 150", can look like a data row or two.
        end = next((i for i, later in zip(data, data[2:], strict=False) if later == i + 2), len(self.rows))
        candidates = [i for i in range(end) if self._has_names(i) and (i in self.full or self._fits(i))]
        if not self.numeric:
            return self.full[0] + 1
        if candidates:
            return 1 + max(candidates, key=lambda i: (len(set(self.rows[i]) - {""}), -self._gap_to_data(i)))
        return self.full[0] + 1 if self._numbers_are_names(self.full[0]) else 0

    def is_units(self, i: int) -> bool:
        """Whether a row below the names has no number and none of the labels of the rows that follow."""
        if i >= len(self.rows) - 1 or self._has_label(i):
            return False
        cells = [cell for cell in self._over_numbers(i) if cell not in GAPS]
        return bool(cells) and not any(map(_is_number, cells)) and not any(c[0] in "<>?" for c in cells)

    def _over_numbers(self, i: int) -> list[str]:
        return [cell for place, cell in enumerate(self.rows[i]) if place in self.numeric and cell]

    def _has_names(self, i: int) -> bool:
        cells = self._over_numbers(i)
        return 2 * sum(map(_is_word, cells)) > len(cells)

    def _fits(self, i: int) -> bool:
        """Whether a comment has a word for each column of the data right below it."""
        return i + 1 == self.full[0] and all(self.rows[i]) and len(self.rows[i]) == len(self.rows[i + 1])

    def _gap_to_data(self, i: int) -> int:
        """Blank rows between this one and the last row of words: a title stands apart, the names do not."""
        return int(i + 1 < len(self.rows) and not any(self.rows[i + 1]))

    def _has_label(self, i: int) -> bool:
        """Whether some text of this row comes again further down its column."""
        below = self.rows[i + 1 :]
        return any(
            place not in self.numeric
            and _is_word(cell)
            and any(row[place : place + 1] == [cell] for row in below)
            for place, cell in enumerate(self.rows[i])
        )

    def _numbers_are_names(self, i: int) -> bool:
        """Whether a first row of mostly numbers holds names, such as years or wavelengths."""
        row = self.rows[i]
        if self._has_label(i):
            return False
        if any(map(_is_word, self._over_numbers(i))) or (not row[0] and 0 in self.columns):
            return True
        numbers = [_value(cell) for cell in row if _is_number(cell)]
        if not _is_series(numbers):
            return False
        below = [[_value(cell) for cell in self.rows[j] if _is_number(cell)] for j in self.full[1:]]
        words = [place for place, cell in enumerate(row) if _is_word(cell)]
        if any(2 * len(set(cells)) <= len(cells) for place in words if (cells := self.columns.get(place))):
            return True  # a word over repeated labels
        if 10 * sum(map(_is_series, below)) > len(below):
            return False
        steps = [abs(b - a) for a, b in pairwise(numbers)]
        if len(steps) > 7 or (len(steps) > 1 and max(steps) == min(steps) and numbers[0].is_integer()):
            return True
        if all(number.is_integer() for number in numbers) and max(
            map(max, filter(None, below)), default=1e308
        ) < min(numbers):
            raise InputError(
                f"Line {i + 1} ({quoted(row, 4)}) could be the column names or the first case. "
                f"Set `header: {i + 1}` for names, or `header: 0` for none."
            )
        return False


def _value(cell: str) -> float:
    """Roughly: enough to tell whether numbers are in order."""
    leading = re.search(r"-?[0-9]*[.]?[0-9]+", cell.replace(",", "."))
    return float(leading[0]) if leading else 0.0


def _is_series(numbers: Sequence[float]) -> bool:
    return len({b > a for a, b in pairwise(numbers)}) == 1 and len(set(numbers)) == len(numbers)
