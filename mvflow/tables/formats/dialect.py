"""How a text file is written: its encoding and its separator."""

import gzip
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

lazy import chardet
lazy from clevercsv import Detector

from mvflow.errors import InputError
from mvflow.tables.formats.head import HEAD_ROWS
from mvflow.tables.raw import ReadOptions

SAMPLE_BYTES = 32_000_000  # for the encoding
SAMPLE_CHARACTERS = 60_000  # for the separator
SEPARATORS = [",", ";", "\t", "|", " "]
# Tables hold too few letters to tell one legacy code page from another, so the others need the setting.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
QUOTED = '"[^"]*(?:""[^"]*)*"'


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str  # a space stands for any run of spaces and tabs
    is_padded: bool  # spaces follow the separators
    head: str  # the file's first lines

    def unpadded(self, text: str) -> str:
        """The text without the spaces that only align its fields."""
        if not self.is_padded:
            return text
        if self.separator == " ":
            text = re.sub(r"(?m) +(?=\r?$)", "", text.replace("\t", " "))
        return re.sub(f"(?m)(^|{re.escape(self.separator)}) *({QUOTED})?", r"\1\2", text)


def find_dialect(path: Path, options: ReadOptions) -> Dialect:
    encoding = options.encoding or _detect_encoding(path)
    with open_text(path, encoding) as file:
        lines = list(islice(file, 30 + (options.header or 0)))
        if max(map(len, lines), default=0) < 10_000:  # a few rows of a wide table are enough
            lines += islice(file, HEAD_ROWS - 30)
    head = "".join(lines)
    if not head.strip():
        raise InputError("The table is empty.")
    # What stands in quotes says nothing about the separator.
    rows = re.sub(f"(?<![^\\s,;|]){QUOTED}", '"q"', head).splitlines()
    rows = [row.replace("\0", "") for row in rows if not row.startswith("# ")]
    separator = _named_separator(options.separator) if options.separator else _detect_separator(rows)
    is_padded = separator == " " or any(f'{separator} "' in row for row in rows)
    is_padded |= 2 * sum(f"{separator} " in row for row in rows) > len(rows)
    return Dialect(encoding, separator, is_padded, head)


def open_bytes(path: Path) -> Any:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(path), encoding)


def _detect_encoding(path: Path) -> str:
    with open_bytes(path) as file:
        found = chardet.detect(
            file.read(SAMPLE_BYTES), max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS, compat_names=False
        )
    if found["encoding"] is None:
        raise InputError("It is not text. Save it as CSV, or give it the ending of its format, such as .xlsx.")
    return found["encoding"].replace("ascii", "utf-8")  # which holds it


def _detect_separator(rows: list[str]) -> str:
    length = SAMPLE_CHARACTERS // max(len(rows), 1)
    dialect = Detector().detect("\n".join(row[:length] for row in rows), delimiters=SEPARATORS)
    if dialect is None:
        raise InputError("Its separator is not clear. Set `separator`, such as ';', tab or space.")
    if dialect.delimiter == "\t":  # columns that were aligned by hand mix tabs and spaces
        filled = list(filter(str.strip, rows))
        if _commonest(len(row.split()) for row in filled) > _commonest(row.count("\t") for row in filled):
            return " "
    return dialect.delimiter or ","  # one column has none, but the parser needs a character


def _commonest(counts: Iterable[int]) -> int:
    """How many rows have the usual count of fields."""
    return max(Counter(counts).values())


def _named_separator(setting: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(setting, setting)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise InputError(f"`separator` must be one character, 'tab' or 'space', not '{separator}'.")
    return separator
