"""Delimited text. A regular file is parsed by Arrow's threads, a ragged one row by row."""

from __future__ import annotations

import csv
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mvflow.errors import InputError
from mvflow.tables.layout import HEAD_ROWS, Layout, find_layout
from mvflow.tables.raw import RawTable, ReadOptions
from mvflow.tables.spelling import GAPS

if TYPE_CHECKING:
    import pyarrow as pa

SAMPLE_BYTES = 32_000_000  # for the encoding
SAMPLE_CHARACTERS = 60_000  # for the separator
SEPARATORS = [",", ";", "\t", "|", " "]
# Tables hold too few letters to tell one legacy code page from another, so the others need the setting.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
LONG_DECIMAL = re.compile(r"-?[0-9]+[.][0-9]{5}")


@dataclass(frozen=True)
class _Text:
    path: Path
    encoding: str
    separator: str
    first_lines: list[str]

    def rows(self) -> Iterator[list[str]]:
        with io.TextIOWrapper(_open(self.path), self.encoding, newline="") as file:
            aligned = (line.strip(" \r\n") + "\n" for line in file)
            reader = csv.reader(
                aligned if self.separator == " " else file, delimiter=self.separator, skipinitialspace=True
            )
            line = 1
            try:
                for row in reader:
                    if reader.line_num > line and any(map(self._holds_rows, row)):
                        raise csv.Error
                    yield row
                    line = reader.line_num + 1
            except csv.Error:
                raise InputError(f'Line {line} opens a quote (") that it does not close. Mend the line.') from None

    def _holds_rows(self, cell: str) -> bool:
        """Whether a cell's further lines look like rows of the table, rather than the rest of a remark."""
        separator, number = re.escape(self.separator), "[-+]?[0-9][0-9.,]*"
        row = f"{number}{separator}{number}|^{number}{separator}[^ ]+$|^[^ ]+{separator}{number}$"
        return any(re.search(row, line) for line in cell.splitlines()[1:])

    def head(self, options: ReadOptions) -> list[list[str]]:
        return list(islice(self.rows(), len(self.first_lines) + (options.header or 0)))


def delimited_names(path: Path, options: ReadOptions) -> list[str]:
    return find_layout(_examine(path, options).head(options), options.header).names


def read_delimited(path: Path, options: ReadOptions) -> RawTable:
    from mvflow.tables.body import from_columns, from_rows

    text = _examine(path, options)
    head = text.head(options)
    layout = find_layout(head, options.header)
    if columns := _regular_columns(text, layout, head):
        table = from_columns(columns, layout)
    else:
        table = from_rows(islice(text.rows(), layout.start, None), layout, text.separator)
    if text.encoding == "cp1252" and not options.encoding:
        table.notes.append("The file was read as Windows-1252. If letters look wrong, set `encoding`.")
    table.separator = text.separator
    table.bare_na = text.first_lines[0].startswith('"') and _never_quotes_na(text)
    return table


def _open(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _examine(path: Path, options: ReadOptions) -> _Text:
    encoding = options.encoding or _detect_encoding(path)
    with io.TextIOWrapper(_open(path), encoding) as file:
        lines = list(islice(file, 30))
        if max(map(len, lines), default=0) < 10_000:  # a few rows of a wide table are enough
            lines += islice(file, HEAD_ROWS - len(lines))
    if not any(map(str.strip, lines)):
        raise InputError("The table is empty.")
    separator = _named_separator(options.separator) if options.separator else _detect_separator(lines)
    return _Text(path, encoding, separator, lines)


def _detect_encoding(path: Path) -> str:
    import chardet

    with _open(path) as file:
        found = chardet.detect(
            file.read(SAMPLE_BYTES), max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS, compat_names=False
        )
    if found["encoding"] is None:
        raise InputError("It is not text. Save it as CSV, or give it the ending of its format, such as .xlsx.")
    return found["encoding"]


def _detect_separator(lines: list[str]) -> str:
    from clevercsv import Detector

    length = SAMPLE_CHARACTERS // len(lines)
    sample = "\n".join(line.strip("\n\0")[:length] for line in lines if not line.startswith("# "))
    dialect = Detector().detect(sample, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError("Its separator is not clear. Set `separator`, such as ';', tab or space.")
    return dialect.delimiter or ","  # one column has none, but the parsers need a character


def _named_separator(setting: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(setting, setting)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"`separator` must be one character, 'tab' or 'space', not '{separator}'.")
    return separator


def _never_quotes_na(text: _Text) -> bool:
    with _open(text.path) as file:
        return b'"NA"' not in file.read(SAMPLE_BYTES).replace(b"\0", b"")


def _regular_columns(text: _Text, layout: Layout, head: list[list[str]]) -> list[pa.ChunkedArray]:
    """The columns of a file whose every line is one row with all its fields, and none for any other file."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv as arrow_csv

    def read(numeric: set[int]) -> pa.Table:
        types = {name: pa.float64() if i in numeric else pa.string() for i, name in enumerate(layout.names)}
        return arrow_csv.read_csv(
            pa.input_stream(text.path, "gzip" if text.path.suffix.lower() == ".gz" else None),
            arrow_csv.ReadOptions(
                column_names=layout.names,
                skip_rows=layout.start,
                block_size=2**20 + 500 * len(types),
                encoding="utf8" if text.encoding in ("ascii", "utf-8-sig") else text.encoding,
            ),
            arrow_csv.ParseOptions(delimiter=text.separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types, null_values=list(GAPS)),
        )

    if any("\n" in cell for row in head[: layout.start] for cell in row):
        return []  # Arrow skips lines, not rows
    # Long decimals are measurements. Parsed at once, they take a third of the memory of their text.
    first_rows = head[layout.start :][:5]
    long = {place for row in first_rows for place, cell in enumerate(row) if LONG_DECIMAL.match(cell)}
    for numeric in (long, set()) if long else (long,):
        try:
            columns = read(numeric).columns
        except pa.ArrowInvalid:
            continue
        chunks = [chunk for column in columns if column.type == pa.string() for chunk in column.chunks]
        texts = pa.chunked_array(chunks, pa.string())
        # Arrow takes a quote after a space for text, and reads on past a quote that is not closed.
        is_doubtful = pc.or_(pc.starts_with(texts, ' "'), pc.match_substring(texts, "\n"))
        return [] if pc.any(is_doubtful).as_py() else columns
    return []
