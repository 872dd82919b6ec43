"""Column names, and finding the one that a setting means."""

import json
import re
import unicodedata
from collections.abc import Iterable

from mvflow.errors import InputError, unknown
from mvflow.phrases import quoted

INVISIBLE = " \t\r\n\x00\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
PLAIN_NAME = re.compile(r"(?i)(?!(?:yes|no|on|off|true|false|null)$)[^\W\d][\w.]*")  # YAML takes it without quotes


def tidy(text: object) -> str:
    """Text without outer or invisible spaces, and with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", str(text)).strip(INVISIBLE)


def find_column(name: object, columns: Iterable[str]) -> str:
    """The column of exactly this name, or else the only one that differs in letter case."""
    return find_columns([name], columns)[0]


def find_columns(names: Iterable[object], columns: Iterable[str]) -> list[str]:
    listed = list(columns)
    spellings, found = _by_spelling(listed), []
    for name in map(tidy, names):
        alike = spellings.get(name.casefold())
        if not alike:
            raise unknown("column", name, listed)
        if name not in alike and len(alike) > 1:
            raise InputError(f"'{name}' could be the column {quoted(alike)}. Type the exact name.")
        found.append(name if name in alike else alike[0])
    return found


def lookalikes(columns: Iterable[str]) -> list[str]:
    """The columns whose names differ from another's only in case."""
    return [column for alike in _by_spelling(columns).values() if len(alike) > 1 for column in alike]


def _by_spelling(columns: Iterable[str]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for column in columns:
        spellings.setdefault(tidy(column).casefold(), []).append(column)
    return spellings


def as_setting(key: str, names: Iterable[str]) -> str:
    """A list of columns as a setting to copy, such as `exclude: [age, "mass, g"]`."""
    entries = (name if PLAIN_NAME.fullmatch(name) else json.dumps(name, ensure_ascii=False) for name in names)
    return f"`{key}: [{', '.join(entries)}]`"
