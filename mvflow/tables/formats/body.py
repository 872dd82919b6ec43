"""The rows below the header of a text file or a sheet, without blank rows, comments and footers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.tables.cells.numbers import as_floats
from mvflow.tables.columns import INVISIBLE
from mvflow.tables.formats.head import Row, is_comment, is_words
from mvflow.tables.formats.header import Header, skipped_note
from mvflow.tables.raw import ROW_LABELS, UNNAMED, RawTable
from mvflow.tables.spelling import AVERAGE, SPREAD, TOTAL

FOOTER_ROWS = 30


@dataclass(frozen=True, eq=False)
class EvenRows:
    """Rows that have one field for each name, and are in columns already."""

    lines: np.ndarray
    columns: list[pa.ChunkedArray]  # emptied on the way, to free each column's memory early


def from_rows(
    rows: Mapping[int, Row], header: Header, separator: str | None = None, even: EvenRows | None = None
) -> RawTable:
    """The table in rows of any length, given by line, and in the `even` rows among them."""
    width = len(header.names)
    rows = {line: rows[line] for line in sorted(rows) if line > header.start}
    fitted = [row if len(row) == width else _fitted(line, row, width, separator) for line, row in rows.items()]
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*fitted, strict=True)]
    lines = np.array(list(rows), int)
    if even and rows:
        lines, columns = _merged(even, lines, columns)
    elif even:
        lines, columns = even.lines, even.columns
    if not len(lines):
        raise InputError("It has column names but no rows.")
    table = _cases(columns, lines, header)
    table.separator = separator
    short = [line for line, row in rows.items() if len(row) < width and not (is_words(row) or is_comment(row, width))]
    if short:
        others = f" and {len(short) - 1:,} more" if len(short) > 1 else ""
        table.notes.append(f"Line {short[0]}{others} had too few fields. The last columns were taken to be empty.")
    return table


def _fitted(line: int, row: Row, width: int, separator: str | None) -> Row:
    """A row with one field for each column. A remark that was split up becomes one field again."""
    is_too_long = any(cell.strip() for cell in row[width:])
    if is_comment(row, width) or (is_words(row) and (separator == " " or is_too_long)):
        return [" ".join(row), *[""] * (width - 1)]
    if is_too_long or (len(row) < width and separator == " "):
        raise InputError(
            f"Line {line} has {len(row)} fields where the table has {width}: "
            f"'{(separator or ', ').join(row)[:80]}'. Mend the line, put text that holds the separator "
            "in quotes, or set `separator` or `header`."
        )
    return [*row[:width], *[""] * (width - len(row))]


def _merged(
    even: EvenRows, lines: np.ndarray, columns: list[pa.ChunkedArray]
) -> tuple[np.ndarray, list[pa.ChunkedArray]]:
    """The lines and columns of both sets of rows, in the file's order."""
    lines = np.concatenate([even.lines, lines])
    order = np.argsort(lines)
    merged = []
    for added in columns:
        cells = even.columns.pop(0)
        if not _is_text(cells):
            try:
                added = as_floats(added)
            except pa.ArrowInvalid:
                cells = cells.cast(pa.string()).fill_null("")
        merged.append(pa.chunked_array([*cells.chunks, *added.chunks], cells.type).take(order))
    return lines[order], merged


def _cases(columns: list[pa.ChunkedArray], lines: np.ndarray, header: Header) -> RawTable:
    count = len(lines)
    filled = np.zeros(count, dtype=np.int32)
    for place, column in enumerate(columns):
        columns[place] = column = trimmed(column)
        filled += np.asarray(pc.binary_length(column)) > 0 if _is_text(column) else np.asarray(column.is_valid())
    keep = filled > 0
    notes = list(header.notes)
    if _is_text(columns[0]) and len(comments := np.flatnonzero(_is_comment(columns[0]) & (filled == 1))):
        keep[comments] = False
        notes.append(skipped_note(lines[comments].tolist(), _cells(columns, int(comments[0])), "as comments"))
    if len(repeats := _repeated_names(columns, header.names)):
        keep[repeats] = False
        notes.append(skipped_note(lines[repeats].tolist(), _cells(columns, repeats[0]), "as the names again"))
    if footer := _footer(columns, keep, filled):
        keep[footer] = False
        notes.append(skipped_note(lines[footer].tolist(), _cells(columns, footer[0]), "below the data"))
    mask = None if keep.all() else pa.array(keep)
    named = {}
    columns.reverse()
    for name in header.names:
        cells = columns.pop()  # so that a column and its filtered copy are not both kept
        named[name] = cells if mask is None else cells.filter(mask)
    return RawTable(named, lines[keep], notes, has_names=header.has_names, units=header.units)


def trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(column, INVISIBLE) if _is_text(column) else column


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type == pa.string()


def _is_comment(first: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(first, "^#($|[ #]|[A-Za-z]{2})"))


def _repeated_names(columns: Sequence[pa.ChunkedArray], names: Sequence[str]) -> np.ndarray:
    """The rows that repeat the header, as files that were joined end to end do."""
    named = {place: name for place, name in enumerate(names) if not name.startswith((ROW_LABELS, UNNAMED))}
    same = np.full(len(columns[0]), len(named) > 1 and is_words(names))  # a case can equal names that are numbers
    for place, name in named.items():
        if not same.any() or not _is_text(columns[place]):
            return np.empty(0, int)
        same &= np.asarray(pc.equal(columns[place], name))
    return np.flatnonzero(same)


def _cells(columns: Sequence[pa.ChunkedArray], row: int) -> list[str]:
    return ["" if (cell := column[row].as_py()) is None else str(cell) for column in columns]


def _footer(columns: Sequence[pa.ChunkedArray], keep: np.ndarray, filled: np.ndarray) -> list[int]:
    """The last rows, if they are remarks (a source, a row count) or summaries (Total, Mean)."""
    rows = np.flatnonzero(keep)
    passed: list[int] = []
    footer: list[int] = []
    for row in reversed(rows[1:][-FOOTER_ROWS:].tolist()):
        cells = _cells(columns, row)
        first = next(filter(None, cells))
        is_summary = len(rows) > 5 and any(
            (TOTAL.fullmatch(cell) or (cell is first and AVERAGE.fullmatch(cell)))
            and pc.index(column, cell).as_py() == row
            for cell, column in zip(cells, columns, strict=True)
        )
        # A word or two are more likely the label or name of a case with no measurements.
        is_sentence = filled[row] < len(columns) and re.search(r"[:*`(]|\s.*\s|^[-=_]{3}", first)
        passed.insert(0, row)
        is_remark = is_words(cells) and filled[row] <= max(len(columns) // 2, 1)
        is_count = bool(footer) and first.casefold() == "count"  # pandas' describe() has it above the mean
        if is_summary or is_count or (is_remark and (is_sentence or not keep[row - 1])):
            footer = list(passed)
        elif not SPREAD.fullmatch(first):
            break
    return footer
