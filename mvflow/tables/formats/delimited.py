"""Delimited text, split into fields by Arrow."""

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mvflow.errors import InputError
from mvflow.tables.cells.numbers import as_floats
from mvflow.tables.formats.body import EvenRows, from_rows
from mvflow.tables.formats.dialect import QUOTED, Dialect, find_dialect, open_text
from mvflow.tables.formats.head import Row
from mvflow.tables.formats.header import Header, find_header
from mvflow.tables.raw import RawTable, ReadOptions

LONG_DECIMAL = re.compile(r"-?[0-9]+[.][0-9]{5}")
BLOCK_BYTES = 2**21  # and so about the longest row

Uneven = dict[int, csv.InvalidRow]  # by line, the rows with another number of fields than was asked for


def read_delimited(path: Path, options: ReadOptions, *, whole: bool = True) -> RawTable:
    """The table in a text file or, unless `whole`, in its first lines."""
    dialect = find_dialect(path, options)
    head = _rows(dialect.unpadded(dialect.head), dialect.separator)
    try:
        header = find_header(head, options)
        if not whole or len(head) <= header.start:
            return from_rows(dict(enumerate(head, 1)), header, dialect.separator)
        first_rows = head[header.start :][:5] if options.decimal != "," else []
        long = {place for row in first_rows for place, cell in enumerate(row) if LONG_DECIMAL.match(cell)}
        table = _body(path, dialect, header, long)
    except InputError, pa.ArrowInvalid:
        _check_quotes(path, dialect)  # an open quote is the cause of whatever follows it
        raise
    if (row := _first_line_break(table)) is not None:
        _check_quotes(path, dialect)
        table.notes.append(f"A cell in quotes runs over several lines in {table.where(row)}.")
    if dialect.encoding == "cp1252" and not options.encoding:
        table.notes.append("The file was read as Windows-1252. If letters look wrong, set `encoding`.")
    return table


def _body(path: Path, dialect: Dialect, header: Header, long: Container[int]) -> RawTable:
    """The rows below the header. The columns in `long` become numbers at once, in a third of their text's memory."""
    if dialect.is_padded:
        with open_text(path, dialect.encoding) as file:
            source, encoding = pa.BufferReader(dialect.unpadded(file.read()).encode()), "utf-8"
    else:
        source = pa.input_stream(path, "gzip" if path.suffix.lower() == ".gz" else None)
        encoding = dialect.encoding
    uneven: Uneven = {}
    chunks: list[list[pa.Array]] = [[] for _ in header.names]
    for batch in _batches(source, dialect.separator, len(chunks), uneven, header.start, encoding):
        for place, cells in enumerate(batch.columns):
            if place in long:
                with suppress(pa.ArrowInvalid):
                    cells = as_floats(cells)
            chunks[place].append(cells)
    columns = [_joined(column) for column in chunks]
    del chunks
    bare_na = {name for name, cells in zip(header.names, columns, strict=True) if _has_only_bare_na(cells)}
    columns = [cells.fill_null("NA") if cells.type == pa.string() and cells.null_count else cells for cells in columns]
    lines = _even_lines(len(columns[0]), uneven, header.start)
    table = from_rows(_split(uneven, dialect.separator), header, dialect.separator, EvenRows(lines, columns))
    table.bare_na = bare_na if dialect.head.startswith('"') else set()
    return table


def _batches(
    source: pa.Buffer | pa.NativeFile, separator: str, width: int, uneven: Uneven, skip: int = 0, encoding: str = "utf8"
) -> Iterator[pa.RecordBatch]:
    """The rows that have `width` fields, as text, with NA as null unless it is quoted. The others go to `uneven`."""

    def set_aside(row: csv.InvalidRow) -> str:
        uneven[row.number] = row
        return "skip"

    names = list(map(str, range(width)))
    yield from csv.open_csv(
        source,
        csv.ReadOptions(
            use_threads=False,  # with threads, rows have no numbers
            block_size=source.size + 1 if isinstance(source, pa.Buffer) else BLOCK_BYTES + 500 * width,
            column_names=names,
            skip_rows_after_names=skip,
            encoding=encoding,
        ),
        csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["NA"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def _rows(text: str, separator: str, width: int = 1) -> list[Row]:
    """The fields of each row of a short text."""
    uneven: Uneven = {}
    even: list[Row] = []
    for batch in _batches(pa.py_buffer(text.encode()), separator, width, uneven):
        cells = pa.concat_arrays(batch.columns).fill_null("NA").to_pylist()
        even += (cells[row :: len(batch)] for row in range(len(batch)))
    rows = dict(zip(_even_lines(len(even), uneven).tolist(), even, strict=True)) | _split(uneven, separator)
    return [rows[line] for line in sorted(rows)]


def _split(uneven: Uneven, separator: str) -> dict[int, Row]:
    """The fields of the rows that were set aside. Arrow takes one width at a time."""
    by_width: dict[int, list[int]] = {}
    for line, row in uneven.items():
        by_width.setdefault(row.actual_columns, []).append(line)
    rows: dict[int, Row] = {}
    for width, lines in by_width.items():
        text = "\n".join(uneven[line].text for line in lines)
        rows.update(zip(lines, _rows(text, separator, width), strict=True))
    return rows


def _even_lines(count: int, uneven: Mapping[int, object], skipped: int = 0) -> np.ndarray:
    first = skipped + 1
    return np.delete(np.arange(first, first + count + len(uneven)), [line - first for line in uneven])


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    """One column: numbers if all its chunks are, and otherwise text."""
    if chunks and all(chunk.type == pa.float64() for chunk in chunks):
        return pa.chunked_array(chunks)
    return pa.chunked_array([chunk.cast(pa.string()) for chunk in chunks], pa.string())


def _has_only_bare_na(cells: pa.ChunkedArray) -> bool:
    return cells.type == pa.string() and cells.null_count > 0 and pc.index(cells, "NA").as_py() < 0


def _first_line_break(table: RawTable) -> int | None:
    """The first row that has a line break within a cell."""
    chunks = [chunk for cells in table.columns.values() if cells.type == pa.string() for chunk in cells.chunks]
    texts = pa.chunked_array(chunks, pa.string())
    breaks = pc.indices_nonzero(pc.or_(pc.match_substring(texts, "\n"), pc.match_substring(texts, "\r")))
    return int(np.min(breaks.to_numpy() % len(table))) if len(breaks) else None


def _check_quotes(path: Path, dialect: Dialect) -> None:
    """Refuse a quote that runs past its line and is not closed at the end of a field. Arrow would read on."""
    with open_text(path, dialect.encoding) as file:
        text = dialect.unpadded(file.read())
    separator = re.escape(dialect.separator)
    closed = f'{QUOTED}(?= *(?:{separator}|$))|"[^"\n]*"'
    for field in re.finditer(f'(?m)(?<![^\n{separator}])(?:{closed}|(?P<open>"))', text):
        if field["open"]:
            line = text.count("\n", 0, field.start()) + 1
            raise InputError(f'Line {line} opens a quote (") that it does not close. Mend the line.')
