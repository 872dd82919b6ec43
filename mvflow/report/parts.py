"""What a section of the page is made of: tables, figures and paragraphs, as plain text that JSON can store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, zip_longest
from typing import Any, Literal

lazy import pandas as pd

from mvflow.words import ABSENT, Number, aligned, capital, clip

SHOWN_ROWS = 60
SHOWN_COLUMNS = 8  # of numbers: what fits across a printed page


@dataclass
class Cell:
    text: str
    under: Sequence[str] = ()  # further lines, in small type
    strong: bool = False


@dataclass
class Column:
    title: str
    cells: list[Cell]
    over: str = ""  # a heading shared with its neighbours
    look: Literal["number", "text", "optimistic"] = "number"  # an optimistic number is greyed, as not for quoting


def text(title: str, values: Iterable[object], over: str = "", most: int = 80) -> Column:
    return Column(clip(title), [Cell(clip(str(value), most)) for value in _first(values)], over, "text")


def numbers(
    title: str, values: Iterable[Number], write: Callable[[Number], str] | None = None, over: str = ""
) -> Column:
    """Without `write`, the numbers get the same decimals."""
    shown = _first(values)
    return Column(clip(title), list(map(Cell, map(write, shown) if write else aligned(shown))), over)


def _first(values: Iterable[Any]) -> list[Any]:
    """One more than the page shows, which tells it that there are more."""
    return list(islice(values, SHOWN_ROWS + 1))


@dataclass
class Table:
    """The first column names the rows, and the second is the one to quote. A narrow screen always shows those two."""

    title: str
    reading: str  # a sentence on how to read it
    columns: list[Column]
    files: Sequence[str] = ()  # in the stage's folder, with the table in full
    folded: bool = False
    bands: Sequence[str] = ()  # for each row, the heading of its run of rows, such as its group
    partial: bool = False  # rows or columns were left out
    kind: str = "table"

    def __post_init__(self) -> None:
        self.partial |= len(self.columns[0].cells) > SHOWN_ROWS
        self.columns = [replace(column, cells=column.cells[:SHOWN_ROWS]) for column in self.columns]
        self.bands = [clip(str(band)) for band in islice(self.bands, SHOWN_ROWS)]

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip_longest(*(column.cells for column in self.columns), fillvalue=Cell(ABSENT)))

    @property
    def spans(self) -> list[tuple[str, int]]:
        overs = [column.over for column in self.columns]
        return [(over, len(list(run))) for over, run in groupby(overs)] if any(overs) else []

    @property
    def wording(self) -> str:
        headings = (f"{column.over} {column.title}" for column in self.columns[1:])
        return " ".join([self.title, *headings, *(cell.text for cell in self.columns[0].cells), self.reading])


@dataclass
class Picture:
    """It is left out if the stage did not draw the figure."""

    name: str  # as given to `Results.figure`
    title: str
    reading: str
    folded: bool = False
    kind: str = "picture"

    @property
    def wording(self) -> str:
        return f"{self.title} {self.reading}"


@dataclass
class Paragraph:
    """One that introduces files is left out if the stage wrote none of them."""

    text: str
    files: Sequence[str] = field(default_factory=list)
    folded: bool = False
    kind: str = "paragraph"

    @property
    def wording(self) -> str:
        return self.text


Part = Table | Picture | Paragraph


def part_from_json(stored: Mapping[str, Any]) -> Part:
    if stored["kind"] != "table":
        return Picture(**stored) if stored["kind"] == "picture" else Paragraph(**stored)
    columns = [Column(**column | {"cells": [Cell(**cell) for cell in column["cells"]]}) for column in stored["columns"]]
    return Table(**{**stored, "columns": columns})


def side_by_side(
    title: str,
    reading: str,
    matrices: Mapping[str, pd.DataFrame],
    files: Sequence[str],
    write: Callable[[Number], str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> Table:
    """A folded table of the first columns of each matrix, under its heading. They share their rows.

    `labels` gives what to call a variable. The outer level of an index with two becomes the bands.
    """
    labels = labels or {}
    index, each = max(matrices.values(), key=len).index, SHOWN_COLUMNS // len(matrices)
    rows = index.get_level_values(-1)
    columns = [text(capital(rows.name or "variable"), (labels.get(row, row) for row in rows))]
    for heading, matrix in matrices.items():
        for name, values in matrix.iloc[:, :each].items():
            columns.append(numbers(str(labels.get(name, name)), values, write, capital(heading)))
    bands = index.get_level_values(0).tolist() if index.nlevels > 1 else []
    partial = any(matrix.shape[1] > each for matrix in matrices.values())
    return Table(title, reading, columns, files, folded=True, bands=bands, partial=partial)
