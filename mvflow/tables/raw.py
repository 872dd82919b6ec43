"""A table as its file holds it, before any column has a role."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from mvflow.errors import InputError
from mvflow.stats.core.limits import MAX_VARIABLES

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

ROW_LABELS = "(row labels)"
UNNAMED = "(unnamed column "


@dataclass(frozen=True)
class ReadOptions:
    """The settings that override what is found in the file."""

    sheet: str | int | None = None
    header: int | None = None  # the line of the column names; 0 if there are none
    separator: str | None = None
    encoding: str | None = None


@dataclass(eq=False)
class RawTable:
    columns: dict[str, pa.ChunkedArray]  # trimmed text, or numbers where the file has typed them
    lines: np.ndarray | None = None  # each row's line in the file, or its row in the sheet
    notes: list[str] = field(default_factory=list)  # what was assumed or skipped
    categories: set[str] = field(default_factory=set)  # columns that the file declares to be categories
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by column and by the code they replaced
    separator: str | None = None
    bare_na: bool = False  # text is in quotes but NA never is, which is how R writes a gap

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def where(self, row: int) -> str:
        """A row's place for a message. Rows count from 1, below the header."""
        return f"row {row + 1}" + ("" if self.lines is None else f" (line {self.lines[row]} of the file)")


def checked_names(names: Sequence[str]) -> list[str]:
    """One name for each column. R and pandas leave the first one empty when it holds the row labels."""
    if len(names) > MAX_VARIABLES + 100:  # with room for labels; the variables are counted exactly later
        raise InputError(
            f"The table has {len(names):,} columns, past the limit of {MAX_VARIABLES:,} variables. "
            "Save it with fewer columns, or transpose it if its cases are in columns."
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
            raise InputError(
                f"Columns {places[name]} and {place} are both named '{name}'. Rename one of them, or set "
                "`header` to the line of the column names (0 if there are none)."
            )
        places[name] = place
    return list(places)
