"""Spreadsheets, and the files of other programs, whose columns come with their types."""

from __future__ import annotations

import warnings
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mvflow.errors import InputError, unknown
from mvflow.phrases import quoted
from mvflow.tables.columns import tidy
from mvflow.tables.layout import HEAD_ROWS, find_layout, is_words
from mvflow.tables.raw import RawTable, ReadOptions, checked_names

if TYPE_CHECKING:
    import pandas as pd


def read_sheet(path: Path, options: ReadOptions) -> RawTable:
    from python_calamine import CalamineWorkbook

    from mvflow.tables.body import from_rows

    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        load = cache(partial(book.get_sheet_by_name, load_merged_cells=path.suffix.lower() != ".ods"))
        if options.sheet is None:
            sheet = next((name for name in names if _holds_numbers(load(name))), names[0])
        elif str(options.sheet) in names:
            sheet = str(options.sheet)
        elif str(options.sheet).isdigit() and 1 <= int(options.sheet) <= len(names):
            sheet = names[int(options.sheet) - 1]
        else:
            raise unknown("sheet", options.sheet, names)
        cells = load(sheet)
        margin = cells.start[1] if cells.start else 0
        rows = [list(map(_cell_text, row[margin:])) for row in cells.to_python(skip_empty_area=False)]
        for (top, left), (bottom, right) in cells.merged_cell_ranges or []:
            if left == right and 0 <= left - margin < cells.width:  # one label for several rows
                for row in rows[top + 1 : bottom + 1]:
                    row[left - margin] = rows[top][left - margin]
    layout = find_layout(rows[: HEAD_ROWS + (options.header or 0)], options.header)
    table = from_rows(rows[layout.start :], layout)
    if options.sheet is None and len(names) > 1:
        table.notes.insert(0, f"Read the sheet '{sheet}' of {quoted(names)}. Set `sheet` for another.")
    return table


def _holds_numbers(sheet: Any) -> bool:
    """Whether a sheet is a table of cases, rather than a cover or a key with the odd number."""
    rows = sheet.to_python(nrows=HEAD_ROWS)
    numeric = sum(not is_words(list(map(_cell_text, row))) for row in rows)
    return sheet.width > 1 and 2 * numeric >= sum(map(any, rows)) > 0


def _cell_text(cell: Any) -> str:
    """A float's text gives back the same float, and 1.234 gets a further digit, lest it be read as 1234."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")  # spreadsheets hold the label 1 as 1.0
    return f"{text}0" if text[-4:-3] == "." and 1 <= abs(cell) < 1000 else text


def read_parquet(path: Path, options: ReadOptions) -> RawTable:
    import pandas as pd

    with path.open("rb") as file:
        return _from_frame(pd.read_parquet(file, dtype_backend="pyarrow"))


def read_statistical(path: Path, options: ReadOptions) -> RawTable:
    """A file of SAS, Stata or SPSS. Coded values are replaced by their labels."""
    import pyreadstat

    suffix = path.suffix.lower()
    if suffix in (".sas7bdat", ".xpt"):
        read = pyreadstat.read_xport if suffix == ".xpt" else pyreadstat.read_sas7bdat
        return _from_frame(read(path, encoding=options.encoding)[0])
    read_labelled = pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav
    frame, about = read_labelled(path, encoding=options.encoding, apply_value_formats=True)
    table = _from_frame(frame)
    for name, labels in about.variable_value_labels.items():
        table.value_labels[tidy(name)] = {str(code).removesuffix(".0"): tidy(label) for code, label in labels.items()}
    return table


def read_rds(path: Path, options: ReadOptions) -> RawTable:
    import pandas as pd
    import rdata

    from mvflow.tables.r_classes import CONSTRUCTORS, as_frame

    with warnings.catch_warnings(action="ignore"):  # about classes that add nothing, such as a tibble's
        content = rdata.read_rds(path, constructor_dict=CONSTRUCTORS, default_encoding=options.encoding or "utf-8")
    if getattr(content, "ndim", None) != 2:
        raise InputError("It holds no data frame or matrix. Save one with saveRDS(as.data.frame(x), file).")
    frame = as_frame(content)
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = [f"V{place + 1}" for place in frame.columns]
    return _from_frame(frame.rename_axis(index=None))


def _from_frame(frame: pd.DataFrame) -> RawTable:
    import pandas as pd
    import pyarrow as pa

    from mvflow.tables.body import trimmed

    columns = [column for _, column in frame.items()]
    names = [tidy(name) for name in frame.columns]
    if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        levels = frame.index.to_frame()
        columns[:0] = [column for _, column in levels.items()]
        names[:0] = ["" if name is None or name in names else tidy(name) for name in frame.index.names]
    table = RawTable({})
    for name, column in zip(checked_names(names), columns, strict=True):
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            cells = pa.array(column, from_pandas=True)
        else:
            cells = pa.array(column.astype(str), pa.string(), from_pandas=True).fill_null("")
            is_coded = column.dtype == "category" or "dictionary" in str(column.dtype)
            if is_coded and all(isinstance(label, str) for label in column.dropna().unique()):
                table.categories.add(name)
        table.columns[name] = trimmed(pa.chunked_array(getattr(cells, "chunks", [cells]), cells.type))
    return table
