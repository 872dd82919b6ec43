"""The stages' results as the page reads them: their records, and the heads of their CSV files."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from mvflow.words import FITS

SHOWN_ROWS = 60
# The apostrophe that keeps a spreadsheet from evaluating a label is no part of the label.
GUARD = re.compile(r"^'(?=\s*[-=+@＝＋－＠]|[\t\r])")


@dataclass(frozen=True)
class Sheet:
    """The first rows of a CSV file, as text. It is empty, and false, if the stage wrote no such file."""

    link: str = ""  # from the page's folder
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    more: bool = False  # the file goes on

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str | int) -> list[str]:
        """By position, or by name: the last of that name, since the user's ID column comes before ours."""
        j = column if isinstance(column, int) else {name: j for j, name in enumerate(self.header)}[column]
        return [row[j] for row in self.rows]

    def __iter__(self) -> Iterator[dict[str, str]]:
        return (dict(zip(self.header, row, strict=True)) for row in self.rows)

    def where(self, **wanted: str) -> "Sheet":
        keep = [all(record[name] == value for name, value in wanted.items()) for record in self]
        return replace(self, rows=[row for row, kept in zip(self.rows, keep, strict=True) if kept])

    def by(self, *keys: str) -> dict[tuple[str, ...], dict[str, str]]:
        return {tuple(record[key] for key in keys): record for record in self}


@dataclass(frozen=True)
class Stage:
    name: str
    folder: Path
    summary: dict[str, Any]
    details: dict[str, Any]
    notes: list[dict[str, str]]
    files: list[str]

    def links(self, *files: str) -> list[str]:
        """From the page's folder, to those of the files that the stage wrote."""
        return [f"{self.name}/{file}" for file in files if file in self.files]

    def sheet(self, name: str, most: int | None = SHOWN_ROWS) -> Sheet:
        if f"{name}.csv" not in self.files:
            return Sheet()
        csv.field_size_limit(2**31 - 1)  # one cell can list thousands of variables
        with open(self.folder / f"{name}.csv", encoding="utf-8", newline="") as file:
            lines = csv.reader(file)
            header, *rows = (
                [GUARD.sub("", cell) if cell[:1] == "'" else cell for cell in line]
                for line in islice(lines, None if most is None else most + 1)
            )
            return Sheet(f"{self.name}/{name}.csv", header, rows, next(lines, None) is not None)

    def fits(self, pattern: str, most: int | None = SHOWN_ROWS) -> dict[str, Sheet]:
        """The classical and the robust version of a table, as far as they exist. {} stands for the fit."""
        return {fit: sheet for fit in FITS if (sheet := self.sheet(pattern.format(fit), most))}


@dataclass(frozen=True)
class Analysis:
    """All that the page is made from."""

    name: str
    config: Mapping[str, Any]
    summary: dict[str, Any]  # as in summary.json
    stages: dict[str, Stage]  # those that ran

    @property
    def grouped(self) -> bool:
        return bool(self.summary["groups"])
