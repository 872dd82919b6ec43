"""Spreadsheets."""

import re
import zipfile
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mvflow.errors import InputError, unknown
from mvflow.phrases import quoted
from mvflow.tables.formats.body import from_rows
from mvflow.tables.formats.head import HEAD_ROWS, is_words
from mvflow.tables.formats.header import find_header
from mvflow.tables.raw import RawTable, ReadOptions

MOST_EMPTY_CELLS = 2_000_000  # of a sheet that is nearly all empty
SPARSEST = 20  # and so many more for each filled cell, or for each byte of the file
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>')


def read_sheet(path: Path, options: ReadOptions) -> RawTable:
    @cache
    def load(name: str) -> Any:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            _check_extent(path, name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
        if sheet.height * sheet.width > MOST_EMPTY_CELLS + SPARSEST * path.stat().st_size:
            row, column = sheet.end or (0, 0)
            raise _stray_cell(name, f"in row {row + 1:,} or column {column + 1:,}")
        return sheet

    with CalamineWorkbook.from_path(path) as book:
        shown = [about for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        visible = [about.name for about in shown]
        if options.sheet is None:
            tables = [about.name for about in shown if about.typ == SheetTypeEnum.WorkSheet]
            name = next((name for name in tables if _holds_numbers(load(name))), tables[0])
        else:
            name = _named_sheet(str(options.sheet), book.sheet_names, visible)
        rows = _rows(load(name), options.decimal or ".")
        others = len(book.sheet_names) - 1
    header = find_header(rows[: HEAD_ROWS + (options.header or 0)], options)
    table = from_rows({line: row for line, row in enumerate(rows, 1) if any(row)}, header)
    if options.sheet is None and others:
        among = f" of {quoted(visible)}" if len(visible) > 1 else ", the only one that is not hidden"
        table.notes.insert(0, f"Read the sheet '{name}'{among}. Set `sheet` for another.")
    return table


def _named_sheet(setting: str, names: list[str], visible: list[str]) -> str:
    """A hidden sheet is read only by its name. Numbers count the sheets that the user sees."""
    if setting in names:
        return setting
    if setting.isdigit() and 1 <= int(setting) <= len(visible):
        return visible[int(setting) - 1]
    raise unknown("sheet", setting, names)


def _rows(sheet: Any, decimal: str) -> list[list[str]]:
    margin = sheet.start[1] if sheet.start else 0
    rows = [[_cell_text(cell, decimal) for cell in row[margin:]] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        if left == right and 0 <= left - margin < sheet.width:  # one label for several rows
            for row in rows[top + 1 : bottom + 1]:
                row[left - margin] = rows[top][left - margin]
    return rows


def _holds_numbers(sheet: Any) -> bool:
    """Whether a sheet is a table of cases, rather than a cover or a key with the odd number."""
    rows = sheet.to_python(nrows=HEAD_ROWS)
    numeric = sum(not is_words(list(map(_cell_text, row))) for row in rows)
    return sheet.width > 1 and 2 * numeric >= sum(map(any, rows)) > 0


def _cell_text(cell: Any, decimal: str = ".") -> str:
    """A float's text gives back the same float, and 1.234 gets a further digit, lest it be read as 1234."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")  # spreadsheets hold the label 1 as 1.0
    has_three_decimals = text[-4:-3] == "."
    if has_three_decimals and 1 <= abs(cell) < 1000:
        text += "0"
    return text.replace(".", decimal)


def _check_extent(path: Path, name: str) -> None:
    """Refuse a sheet with a stray cell far from its table. Calamine would hold every empty cell between them."""
    with zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
        cells = FILLED_CELL.findall(archive.read(target[1:] if target.startswith("/") else f"xl/{target}"))
    if not cells:
        return
    last_column = max({column for column, _ in cells}, key=_column_number)
    if _column_number(last_column) * int(cells[-1][1]) > MOST_EMPTY_CELLS + SPARSEST * len(cells):
        farthest = max(cells, key=lambda cell: _column_number(cell[0]) * int(cell[1]))
        raise _stray_cell(name, f"at {b''.join(farthest).decode()}")


def _stray_cell(sheet: str, place: str) -> InputError:
    return InputError(
        f"The sheet '{sheet}' has a cell {place}, far from its table. "
        "Clear that cell, or copy the table to a new workbook."
    )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
