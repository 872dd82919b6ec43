"""A table whose cases are its columns, turned so that they are rows."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stats.core.limits import MAX_VARIABLES
from mvflow.tables.raw import MAX_COLUMNS, OTHER_LAYOUT, ROW_LABELS, UNNAMED, RawTable
from mvflow.tables.spelling import GAPS, NUMBER_LIKE

LABEL_ROW = re.compile("(?i)labels?|class(es)?|groups?|conditions?|treatments?|phenotypes?|status|diagnosis")


def transposed(table: RawTable) -> RawTable:
    """The first column gives the names of the variables, and the header the IDs, which become the first column."""
    corner, *others = table.columns
    if len(table) > MAX_COLUMNS:
        raise InputError(f"The table has {len(table):,} rows, past the limit of {MAX_VARIABLES:,} variables.")
    names = _variable_names(table, corner)
    places = {name: place for place, name in enumerate(others, 2) if _holds_numbers(table, name)}
    if not places:
        raise InputError(f"No column but the first holds numbers. {OTHER_LAYOUT['columns']}")
    notes = list(table.notes)
    if skipped := [name for name in others if name not in places and not name.startswith(UNNAMED)]:
        notes.append(f"Skipped {quoted(skipped)}: a column with no numbers is no case.")

    are_numbers = all(table.columns[name].type != pa.string() for name in places)
    cases = [
        table.columns[name].cast(pa.float64(), safe=False) if are_numbers else table.codes(name) for name in places
    ]
    by_case = pa.chunked_array([chunk for case in cases for chunk in case.chunks])
    by_variable = by_case.take(np.arange(len(by_case)).reshape(len(cases), -1).T.ravel())
    columns = {ROW_LABELS if corner in names else corner: pa.chunked_array([list(places)])}
    columns |= {name: by_variable.slice(row * len(cases), len(cases)) for name, row in names.items()}
    return RawTable(columns, np.array(list(places.values())), notes, separator=table.separator, layout="columns")


def check_for_label_row(table: RawTable) -> None:
    """Refuse a table whose first or last row gives each column's group, as one with cases in columns has."""
    columns = [table.codes(name) for name in list(table.columns)[:200]]
    first_and_last = ([cells[row].as_py() for cells in columns] for row in (0, -1))
    for title, *cells in [*table.units, *first_and_last]:
        if LABEL_ROW.fullmatch(title) and 1 < len(set(cells)) <= len(cells) / 2:
            raise InputError(
                f"The row '{title}' looks like the groups of the columns. {OTHER_LAYOUT['rows']} "
                "If each is a row, set `header` to the line of the column names."
            )


def _variable_names(table: RawTable, corner: str) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, name in enumerate(table.text(corner).to_pylist()):
        name = name or f"{UNNAMED}{row + 2})"
        if name in rows:
            raise InputError(
                f"The first column has '{name}' in {table.where(rows[name])} and in {table.where(row)}. "
                f"Give each variable a name of its own. {OTHER_LAYOUT['columns']}"
            )
        rows[name] = row
    return rows


def _holds_numbers(table: RawTable, name: str) -> bool:
    """Whether a column is a case, rather than the descriptions of the variables."""
    cells = table.codes(name)
    cells = cells.filter(pc.invert(pc.is_in(cells, pa.array(GAPS))))[:200]
    numbers = pc.sum(pc.match_substring_regex(cells, f"^{NUMBER_LIKE}$"), min_count=0).as_py()
    return 10 * numbers > len(cells)
