"""The rows below the header of a text file or a sheet, without blank rows, comments and footers."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.tables.columns import INVISIBLE
from mvflow.tables.layout import Layout, Row, is_comment, is_words, skipped_note
from mvflow.tables.raw import ROW_LABELS, UNNAMED, RawTable
from mvflow.tables.summaries import AVERAGE, SPREAD, TOTAL

FOOTER_ROWS = 30
BATCH_CELLS = 1_000_000


def from_rows(rows: Iterable[Row], layout: Layout, separator: str | None = None) -> RawTable:
    """The table in rows of any length. They start at the first data row."""
    width = len(layout.names)
    short: list[int] = []

    def fitted(line: int, row: Row) -> Row:
        is_split_remark = is_words(row) and (separator == " " or any(map(str.strip, row[width:])))
        if is_comment(row, width) or is_split_remark:
            return [" ".join(row), *[""] * (width - 1)]
        is_short = len(row) < width and not is_words(row)
        if any(cell.strip() for cell in row[width:]) or (is_short and separator == " "):
            raise InputError(
                f"Line {line} has {len(row)} fields where the table has {width}: "
                f"'{(separator or ', ').join(row)[:80]}'. Mend the line, put text that holds the separator "
                "in quotes, or set `separator` or `header`."
            )
        if is_short:
            short.append(line)
        return [*row[:width], *[""] * (width - len(row))]

    even = (row if len(row) == width else fitted(line, row) for line, row in enumerate(rows, layout.start + 1))
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while batch := list(islice(even, BATCH_CELLS // width + 1)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(cells, pa.string()))
    table = from_columns([pa.chunked_array(column, pa.string()) for column in chunks], layout)
    if short:
        table.notes.append(
            f"Line {short[0]}{f' and {len(short) - 1:,} more' if short[1:] else ''} had too few fields. "
            "The last columns were taken to be empty."
        )
    return table


def from_columns(columns: list[pa.ChunkedArray], layout: Layout) -> RawTable:
    """The table in columns of equal length. The list is emptied, to free each column's memory early."""
    count = len(columns[0])
    filled = np.zeros(count, dtype=np.int32)
    for place, column in enumerate(columns):
        columns[place] = column = trimmed(column)
        filled += np.asarray(pc.binary_length(column)) > 0 if _is_text(column) else np.asarray(column.is_valid())
    keep = filled > 0
    notes = list(layout.notes)
    lines = np.arange(count) + layout.start + 1
    if _is_text(columns[0]) and len(comments := np.flatnonzero(_is_comment(columns[0]) & (filled == 1))):
        keep[comments] = False
        notes.append(skipped_note(lines[comments].tolist(), _cells(columns, comments[0]), "as comments"))
    if len(repeats := _repeated_names(columns, layout.names)):
        keep[repeats] = False
        notes.append(skipped_note(lines[repeats].tolist(), _cells(columns, repeats[0]), "as the names again"))
    if footer := _footer(columns, keep, filled):
        keep[footer] = False
        notes.append(skipped_note(lines[footer].tolist(), _cells(columns, footer[0]), "below the data"))
    mask = None if keep.all() else pa.array(keep)
    columns.reverse()
    named = {name: columns.pop() if mask is None else columns.pop().filter(mask) for name in layout.names}
    return RawTable(named, lines[keep], notes)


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
        if same.any():
            same &= _is_text(columns[place]) and np.asarray(pc.equal(columns[place], name))
    return np.flatnonzero(same)


def _cells(columns: Sequence[pa.ChunkedArray], row: int) -> list[str]:
    return ["" if (cell := column[row].as_py()) is None else str(cell) for column in columns]


def _footer(columns: Sequence[pa.ChunkedArray], keep: np.ndarray, filled: np.ndarray) -> list[int]:
    """The last rows, if they are remarks (a source, a row count) or summaries (Total, Mean)."""
    rows = np.flatnonzero(keep)
    passed: list[int] = []
    footer: list[int] = []
    for row in rows[:0:-1][:FOOTER_ROWS].tolist():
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
