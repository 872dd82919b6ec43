"""Delimited text. A regular file is parsed by Arrow's threads, a ragged one row by row."""

from __future__ import annotations

import codecs
import csv
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from mvflow.errors import InputError
from mvflow.tables.layout import HEAD_ROWS, Layout, find_layout
from mvflow.tables.raw import RawTable, ReadOptions
from mvflow.tables.spelling import GAPS

if TYPE_CHECKING:
    import pyarrow as pa

HEAD_BYTES = 8_000_000
SAMPLE_CHARACTERS = 20_000
SEPARATORS = [",", ";", "\t", "|", " "]
# Tables hold too few letters to tell one legacy code page from another, so the others need the setting.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
LONG_DECIMAL = re.compile(r"-?[0-9]+[.][0-9]{5}")


@dataclass(frozen=True, eq=False)
class _Text:
    data: bytes  # UTF-8
    separator: str
    notes: list[str]

    def rows(self) -> Iterator[list[str]]:
        lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(self.data), "utf-8-sig", "replace", newline="")
        if self.separator == " ":
            lines = (line.strip(" \r\n") + "\n" for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        line = 1
        try:
            for row in reader:
                if reader.line_num > line and any(map(self._holds_rows, row)):
                    raise csv.Error
                line = reader.line_num + 1
                yield [] if line == 2 and row and re.fullmatch("sep=.?", row[0]) else row
        except csv.Error:
            raise InputError(f'Line {line} opens a quote (") that is never closed. Mend the line.') from None

    def _holds_rows(self, cell: str) -> bool:
        number = r"[-+]?[0-9][0-9.,]*"
        separator = re.escape(self.separator)
        return bool(re.search(f"[\r\n]([^\r\n]*{separator})?{number}{separator}{number}", cell))

    def head(self, options: ReadOptions) -> list[list[str]]:
        """The first rows; fewer of a wide table."""
        rows: list[list[str]] = []
        for row in islice(self.rows(), HEAD_ROWS + (options.header or 0)):
            rows.append(row)
            if len(row) > 1000 and len(rows) > 30 + (options.header or 0):
                break
        return rows


def delimited_names(path: Path, options: ReadOptions) -> list[str]:
    return find_layout(_load(path, options, HEAD_BYTES).head(options), options.header).names


def read_delimited(path: Path, options: ReadOptions) -> RawTable:
    from mvflow.tables.body import from_columns, from_rows

    text = _load(path, options)
    head = text.head(options)
    layout = find_layout(head, options.header)
    separator, notes = text.separator, text.notes
    bare_na = text.data[:4].lstrip(codecs.BOM_UTF8).startswith(b'"') and b'"NA"' not in text.data
    if columns := _regular_columns(text, layout, head[layout.start :]):
        del text  # the largest thing in memory
        table = from_columns(columns, layout)
    else:
        table = from_rows(islice(text.rows(), layout.start, None), layout, separator)
    table.notes[:0] = notes
    table.separator, table.bare_na = separator, bare_na
    return table


def _load(path: Path, options: ReadOptions, size: int = -1) -> _Text:
    import chardet

    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        data = file.read(size)
    encoding = (
        options.encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, compat_names=False)[
            "encoding"
        ]
    )
    if encoding is None:
        raise InputError(
            "It is not text. Save the table as CSV, or give the file the ending of its format, such as .xlsx."
        )
    try:
        if options.encoding or encoding not in ("ascii", "utf-8", "utf-8-sig"):
            data = codecs.getincrementaldecoder(encoding)().decode(data).encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"It cannot be decoded ({error}). Save it as UTF-8, or set `encoding`.") from None
    notes = []
    if encoding == "cp1252" and not options.encoding:
        notes.append("The file was read as Windows-1252. If letters look wrong, set `encoding`.")
    return _Text(data, _separator(data, options), notes)


def _separator(data: bytes, options: ReadOptions) -> str:
    if options.separator:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator, options.separator)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise InputError(f"`separator` must be one character, 'tab' or 'space', not '{separator}'.")
        return separator
    from clevercsv import Detector

    lines = data[:HEAD_BYTES].decode("utf-8-sig", "ignore").splitlines()[:HEAD_ROWS]
    if lines and (declared := re.match('"?sep=(.)', lines[0])):  # Excel's convention
        return declared[1]
    length = SAMPLE_CHARACTERS // max(len(lines), 1) * 3
    sample = "\n".join(line[:length] for line in lines if not line.startswith("#"))
    dialect = Detector().detect(sample, delimiters=SEPARATORS) if sample.strip() else None
    return (
        dialect.delimiter if dialect and dialect.delimiter else ";"
    )  # one column, maybe with decimal commas


def _regular_columns(text: _Text, layout: Layout, first_rows: list[list[str]]) -> list[pa.ChunkedArray]:
    """The columns of a file whose every line is one row with all its fields, and none for any other file."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    if text.separator != " " and f'{text.separator} "'.encode() in text.data:
        return []  # Arrow would take these quotes for text
    # Long decimals are measurements. Parsed at once, they take a third of the memory of their text.
    long = {place for row in first_rows[:5] for place, cell in enumerate(row) if LONG_DECIMAL.match(cell)}
    lines = text.data.count(b"\n") + (not text.data.endswith(b"\n"))
    for numeric in (long, set()) if long else (long,):
        types = {name: pa.float64() if i in numeric else pa.string() for i, name in enumerate(layout.names)}
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(text.data),
                arrow_csv.ReadOptions(
                    column_names=layout.names, skip_rows=layout.start, block_size=2**20 + 2000 * len(types)
                ),
                arrow_csv.ParseOptions(delimiter=text.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=types, null_values=list(GAPS)),
            )
        except pa.ArrowInvalid:
            continue
        return table.columns if table.num_rows == lines - layout.start else []
    return []
