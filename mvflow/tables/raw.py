"""A table as its file holds it, before any column has a role."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.stats.core.limits import MAX_VARIABLES
from mvflow.tables.columns import find_columns, tidy

ROW_LABELS = "(row labels)"
UNNAMED = "(unnamed column "
MAX_COLUMNS = MAX_VARIABLES + 100  # with room for labels; the variables are counted exactly later
OTHER_LAYOUT = {
    "rows": "If each case is a column, set `layout: columns`.",
    "columns": "If each case is a row, set `layout: rows`.",
}

# What a typed file says that a column is. An "item" has labels on an ordered scale that other columns share, and a
# "rating" has ordered labels of its own.
Kind = Literal["text", "category", "date", "item", "rating"]


@dataclass(frozen=True)
class ReadOptions:
    """The settings that override what is found in the file."""

    sheet: str | int | None = None
    header: int | None = None  # the line of the column names; 0 if there are none
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    layout: str = "rows"  # or "columns", where each case is a column

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> ReadOptions:
        """The options among any settings."""
        names = (option.name for option in fields(cls))
        return cls(**{name: settings[name] for name in names if settings.get(name) is not None})


@dataclass(eq=False)
class RawTable:
    columns: dict[str, pa.ChunkedArray]  # trimmed text, or numbers where the file has typed them
    lines: np.ndarray | None = None  # each case's line in the file, or its column if `layout` is "columns"
    notes: list[str] = field(default_factory=list)  # what was assumed or skipped
    kinds: dict[str, Kind] = field(default_factory=dict)  # of the columns that are declared to be no plain numbers
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by column and code
    separator: str | None = None
    bare_na: set[str] = field(default_factory=set)  # columns with NA out of quotes, as R writes a gap among quoted text
    has_names: bool = True
    units: list[list[str]] = field(default_factory=list)  # the rows skipped between the names and the data
    layout: str = "rows"
    joined: set[str] = field(default_factory=set)  # the columns that came from the samples sheet

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def where(self, row: int) -> str:
        """A case's place for a message. Cases count from 1, below the header."""
        case, line = ("row", "line") if self.layout == "rows" else ("case", "column")
        return f"{case} {row + 1}" + ("" if self.lines is None else f" ({line} {self.lines[row]} of the file)")

    def codes(self, name: str) -> pa.ChunkedArray:
        """A column's cells as text, empty at gaps. Programs that store every number as a float hold 7 as 7.0."""
        cells = self.columns[name]
        if pa.types.is_floating(cells.type):
            with suppress(pa.ArrowInvalid):  # raised for a fraction
                cells = cells.cast(pa.int64())
        return cells.cast(pa.string()).fill_null("")

    def text(self, name: str) -> pa.ChunkedArray:
        """As `codes`, with each code that has a value label replaced by it."""
        codes, labels = self.codes(name), self.value_labels.get(name)
        if not labels:
            return codes
        return pc.coalesce(pc.take(list(labels.values()), pc.index_in(codes, pa.array(list(labels)))), codes)

    def find(self, name: object) -> str:
        """The column that a setting means."""
        return self.find_all([name])[0]

    def find_all(self, names: Sequence[object]) -> list[str]:
        try:
            return find_columns(names, self.columns) if names else []
        except InputError as error:
            absent = {tidy(name).casefold() for name in names} - {name.casefold() for name in self.columns}
            first_cells = [*(row[0] for row in self.units), *self.codes(next(iter(self.columns))).to_pylist()]
            if found := next((cell for cell in first_cells if cell.casefold() in absent), None):
                line = "row" if self.layout == "rows" else "case"
                raise InputError(f"'{found}' names a {line}, not a variable. {OTHER_LAYOUT[self.layout]}") from error
            raise


def checked_names(names: Sequence[str], layout: str = "rows") -> list[str]:
    """One name for each column. R and pandas leave the first one empty when it holds the row labels."""
    if len(names) > MAX_COLUMNS:
        raise InputError(
            f"The table has {len(names):,} columns, past the limit of {MAX_VARIABLES:,} variables. "
            "Save it with fewer columns."
        )
    if len(names) == 1 and max(map(names[0].count, ",;\t")) > 1:
        raise InputError(
            f"Each line is one cell, such as '{names[0][:60]}'. Split it into columns (Text to Columns in a "
            "spreadsheet) and save it again, or check the `separator` setting."
        )
    places: dict[str, int] = {}
    for place, name in enumerate(names, 1):
        name = name or (ROW_LABELS if place == 1 else f"{UNNAMED}{place})")
        if name in places:
            clash = f"Columns {places[name]} and {place} are both named '{name}'."
            if layout == "columns":
                raise InputError(f"{clash} The top row must give each case an ID of its own, above any labels.")
            raise InputError(
                f"{clash} Rename one of them, or set `header` to the line of the column names (0 if there are none)."
            )
        places[name] = place
    return list(places)
