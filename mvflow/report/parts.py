"""What a section of the page is made of: tables, figures and paragraphs."""

import base64
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from pathlib import Path
from typing import NamedTuple

from mvflow.report.sheets import SHOWN_ROWS, Sheet, Stage
from mvflow.words import ABSENT, Number, aligned, capital, clip, interval, percent, whole

SHOWN_COLUMNS = 8  # of numbers: what fits across a printed page


class Cell(NamedTuple):
    text: str
    under: Sequence[str] = ()  # further lines, in small type
    strong: bool = False


class Column(NamedTuple):
    title: str
    cells: list[Cell]
    over: str = ""  # a heading shared with its neighbours
    look: str = "number"  # its CSS classes


def text(title: str, cells: Iterable[str], over: str = "", most: int = 80) -> Column:
    return Column(clip(title), [Cell(clip(cell, most)) for cell in cells], over, "text")


def heads(title: str, cells: Sequence[str]) -> Column:
    """Labels that each head a run of rows, written once."""
    return text(title, [cell if i == 0 or cell != cells[i - 1] else "" for i, cell in enumerate(cells)])


def numbers(
    title: str, values: Sequence[Number], write: Callable[[Number], str] | None = None, over: str = ""
) -> Column:
    return Column(clip(title), list(map(Cell, map(write, values) if write else aligned(values))), over)


def error_cell(error: Mapping[str, str] | None) -> Cell:
    """A rate, with its count and its interval beneath."""
    if not error:
        return Cell(ABSENT)
    count = f"{whole(error['errors'])}/{whole(error['rows'])}"
    return Cell(percent(error["rate"]), [count, f"({interval(error['low'], error['high'])})"])


@dataclass
class Table:
    title: str
    reading: str  # a sentence on how to read it
    columns: list[Column]
    sources: Sequence[Sheet]
    partial: bool = False  # columns were left out
    folded: bool = False
    kind = "table"

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip_longest(*(column.cells[:SHOWN_ROWS] for column in self.columns), fillvalue=Cell(ABSENT)))

    @property
    def spans(self) -> list[tuple[str, int]]:
        overs = [column.over for column in self.columns]
        return [(over, len(list(run))) for over, run in groupby(overs)] if any(overs) else []

    @property
    def is_cut(self) -> bool:
        return self.partial or len(self.columns[0].cells) > SHOWN_ROWS or any(s.more for s in self.sources)


@dataclass
class Picture:
    title: str
    reading: str
    link: str
    path: Path
    embedded: bool = True
    kind = "picture"

    @property
    def source(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.path.read_bytes()).decode()


@dataclass
class Paragraph:
    text: str
    links: Sequence[str] = ()
    kind = "paragraph"


Part = Table | Picture | Paragraph


class Note(NamedTuple):
    kind: str
    lead: str
    message: str


@dataclass
class Section:
    id: str  # the stage's name
    title: str
    parts: list[Part]
    notes: list[Note]


def picture(stage: Stage | None, name: str, title: str, reading: str) -> list[Picture]:
    """The figure, if the stage ran and drew it."""
    if stage is None:
        return []
    return [Picture(title, reading, link, stage.folder / f"{name}.svg") for link in stage.links(f"{name}.svg")]


def side_by_side(
    title: str,
    reading: str,
    fits: Mapping[str, Sheet],
    write: Callable[[Number], str] | None = None,
    *,
    labels: int = 1,
    most: int = SHOWN_COLUMNS,
    folded: bool = False,
) -> list[Table]:
    """One table of each fit's matrix, if there is any. They share the first `labels` columns; one may end sooner."""
    if not fits:
        return []
    first, end = max(fits.values(), key=len), labels + most // len(fits)
    columns = [heads(capital(first.header[j]), first[j]) for j in range(labels - 1)]
    columns.append(text(capital(first.header[labels - 1]), first[labels - 1]))
    for fit, sheet in fits.items():
        shown = enumerate(sheet.header[labels:end], labels)
        columns += [numbers(name, sheet[j], write, capital(fit)) for j, name in shown]
    partial = any(len(sheet.header) > end for sheet in fits.values())
    return [Table(title, reading, columns, list(fits.values()), partial, folded or len(first) > 20)]
