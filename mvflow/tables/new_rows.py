"""Rows to classify, read as the training table was."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.tables.cells.labels import whole_label
from mvflow.tables.cells.missing import codes_in
from mvflow.tables.cells.numbers import NumberReader
from mvflow.tables.cleaning.ids import choose_id, row_index
from mvflow.tables.cleaning.roles import infer_role
from mvflow.tables.columns import lookalikes, tidy
from mvflow.tables.raw import RawTable, ReadOptions
from mvflow.tables.read import read_samples, read_table
from mvflow.tables.samples import join_samples
from mvflow.tables.source import Source
from mvflow.tables.spelling import GAPS

log = logging.getLogger("mvflow")


def read_new_rows(
    path: str | Path,
    variables: Sequence[str],
    source: Source,
    *,
    optional: Sequence[str] = (),
    say: Callable[[str], None] = log.warning,
    samples: str | Path | None = None,
    samples_reading: Mapping[str, Any] | None = None,
    layout: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Every row's variables and categories, not transformed, with NaN for gaps.

    The `optional` columns are read too, if there are any. `say` gets what was assumed: a skipped line has no class,
    so the user must hear of it. The `samples` sheet is joined only if the table lacks a column. The layout is the
    training table's unless one is given.
    """
    file = Path(path).name
    table = read_table(path, ReadOptions(sheet, header, separator, decimal, encoding, layout or source.layout))
    id_column = next(iter(table.columns)) if table.layout == "columns" else source.id
    id_column = id_column if id_column in table.columns else None
    try:
        if samples is not None and _absent(table, [*variables, *optional]):
            listed = read_samples(samples, samples_reading)
            try:
                id_column = join_samples(table, listed, id_column, name_spare=False)
            except InputError:
                if _absent(table, variables):  # otherwise the sheet need not know the new cases
                    raise
        absent = _absent(table, optional)
        columns = _columns(table, [*variables, *(name for name in optional if name not in absent)], source)
    except InputError as error:
        need = f"The new rows in '{file}' need every variable of the rule. {error}"
        raise InputError(" ".join([need, *table.notes])) from None
    missing = source.missing
    if isinstance(missing, Mapping):
        missing = {column: missing[name] for name, column in columns.items() if name in missing}
    reader = NumberReader(table, missing, decimal, usual_decimal=source.decimal)
    values = {
        name: _category(reader, column, source.categories[name])
        if name in source.categories
        else _variable(reader, column, source.units.get(name), file)
        for name, column in columns.items()
    }
    if id_column is None:
        used = {*columns.values(), source.group}
        id_column = choose_id(table, {name: infer_role(reader, name)[0] for name in table.columns if name not in used})
    for note in table.notes:
        say(f"{file}: {note}")
    return pd.DataFrame(values).set_axis(row_index(table, id_column))


def _absent(table: RawTable, names: Sequence[str]) -> list[str]:
    present = {name.casefold() for name in table.columns}
    return [name for name in names if name.casefold() not in present]


def _variable(reader: NumberReader, column: str, trained: str | None, file: str) -> np.ndarray:
    """A variable in the `trained` unit. The unit may be left off, but not %, which divides by 100."""
    values = reader.variable(column)
    unit = reader.units.get(column)
    if unit != trained and ((unit and trained) or "%" in (unit, trained)) and not np.isnan(values).all():
        raise InputError(
            f"Column '{column}' of '{file}' is in {unit or 'plain numbers'}, but the rule's is in "
            f"{trained or 'plain numbers'}. Write it as in the training table."
        )
    return values


def _category(reader: NumberReader, column: str, levels: list[str]) -> pd.Categorical:
    """A category in the training table's spellings. A level that it lacked stays, for the rule to name."""
    codes = codes_in(reader.table, column, reader.missing) or []
    value_labels = reader.table.value_labels.get(column, {})
    gaps = (GAPS - {"None"}).union(value_labels.get(code, code) for code in codes)
    alike = lookalikes(levels)
    spellings = {level.casefold(): level for level in levels if level not in alike}
    spellings |= {level: level for level in levels}

    def level_of(cell: str) -> str | None:
        label = tidy(cell)
        if label in gaps or whole_label(label) in gaps:
            return label if label in levels else None
        known = (spellings.get(spelling) for spelling in (label, whole_label(label), label.casefold()))
        return next(filter(None, known), label)

    cells = reader.table.text(column).to_pandas()
    labels = cells.map({cell: level_of(cell) for cell in cells.unique()})
    return pd.Categorical(labels, [*levels, *sorted(set(labels.dropna()) - set(levels))])


def _columns(table: RawTable, variables: Sequence[str], source: Source) -> dict[str, str]:
    """Each variable's column. Letter case may differ, but Skew.Maxis must not stand in for an absent Skew.maxis."""
    exact = {*source.lookalikes, *lookalikes(variables)}
    if absent := [name for name in variables if name in exact and name not in table.columns]:
        raise InputError(f"There is no column {quoted(absent)}, in exactly this spelling.")
    return dict(zip(variables, table.find_all(variables), strict=True))
