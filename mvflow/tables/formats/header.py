"""Finding the column names and the first data row among the first rows of a text file or a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

from mvflow.errors import InputError
from mvflow.tables.columns import tidy
from mvflow.tables.formats.head import Head, Row
from mvflow.tables.raw import ReadOptions, checked_names

HEADER_ROWS = 3  # names, and rows of units or descriptions below them


@dataclass(frozen=True)
class Header:
    names: list[str]
    start: int  # rows above the first data row
    notes: list[str]
    has_names: bool
    units: list[list[str]]  # the rows between the names and the data


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """Unless `header` says otherwise, names are words above numbers. Cases in columns have their IDs on top."""
    head, header = Head(rows), options.header
    notes = []
    if header is None and options.layout == "columns":
        header = head.id_line()
    elif header is None:
        header = head.header_line()
        if not header:
            notes.append("No column names were found, so they are V1, V2 and so on. Set `header` if there are some.")
    if not header:
        start = head.full[0]
        names = [f"V{place + 1}" for place in range(head.width)]
    elif header > len(rows) or not any(rows[header - 1]):
        raise InputError(f"`header` is {header}, but that line is empty.")
    else:
        start = header
        while options.layout == "rows" and head.is_units(start) and start < header + HEADER_ROWS - 1:
            start += 1
        names = _names(rows[header - 1], [rows[i] for i in head.full if i >= start], head.width)
        if header - 2 in head.full:  # of two rows of names, a column of labels often has only the upper
            for place, upper in enumerate(head.rows[header - 2][: len(names)]):
                if not names[place] and place in head.columns and place not in head.numeric:
                    names[place] = upper
    if skipped := [line for line in range(1, start + 1) if line != header and any(head.rows[line - 1])]:
        notes.append(skipped_note(skipped, head.rows[skipped[0] - 1], "above the data"))
    units = head.rows[header:start] if header else []
    return Header(checked_names(names, options.layout), start, notes, bool(header), units)


def _names(header: Row, body: Sequence[Row], width: int) -> list[str]:
    names = [tidy(cell) for cell in header]
    names[0] = names[0].removeprefix("# ")  # NumPy writes the names as a comment
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]
    if not any(tidy(cell) for row in body for cell in row[len(names) :]):
        return names + [""] * (width - len(names))  # the rows end in a separator
    if width == len(names) + 1 and len({row[0] for row in body}) == len(body):
        return ["", *names]  # R's write.table gives the row labels no name
    return names


def skipped_note(lines: Sequence[int], first: Row, place: str) -> str:
    others = f" and {len(lines) - 1} more" if len(lines) > 1 else ""
    return f"Skipped line {lines[0]} ('{' '.join(filter(None, first))[:60]}'){others} {place}."
