"""Rows to classify, read as the training table was."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.tables.columns import find_columns, lookalikes
from mvflow.tables.labels import row_index
from mvflow.tables.numbers import NumberReader
from mvflow.tables.raw import RawTable
from mvflow.tables.read import read_table
from mvflow.tables.roles import choose_id, infer_role
from mvflow.tables.source import Source

log = logging.getLogger("mvflow")


def read_new_rows(
    path: str | Path,
    variables: Sequence[str],
    source: Source,
    *,
    decimal: str | None = None,
    say: Callable[[str], None] = log.warning,
    **options: Any,
) -> pd.DataFrame:
    """Every row's variables, not transformed, with NaN for gaps. `options` go to `read_table`.

    `say` gets what was assumed. A skipped line has no class, so the user must hear of it.
    """
    table, file = read_table(path, **options), Path(path).name
    try:
        columns = _columns(table, variables, source)
    except InputError as error:
        need = f"The new rows in '{file}' need every variable of the rule. {error}"
        raise InputError(" ".join([need, *table.notes])) from None
    missing = source.missing
    if isinstance(missing, Mapping):
        missing = {column: missing[name] for name, column in columns.items() if name in missing}
    reader = NumberReader(table, missing, decimal, usual_decimal=source.decimal)
    values = np.stack([reader.variable(column) for column in columns.values()])
    for (name, column), numbers in zip(columns.items(), values, strict=True):
        unit, trained = units = reader.units.get(column), source.units.get(name)
        # A unit may be left off, but not %, which divides by 100.
        if unit != trained and (all(units) or "%" in units) and not np.isnan(numbers).all():
            raise InputError(
                f"Column '{column}' of '{file}' is in {unit or 'plain numbers'}, but the rule's is in "
                f"{trained or 'plain numbers'}. Write it as in the training table."
            )
    id_column = source.id
    if id_column not in table.columns:
        used = {*columns.values(), source.group}
        id_column = choose_id(table, {name: infer_role(reader, name)[0] for name in table.columns if name not in used})
    for note in table.notes:
        say(f"{file}: {note}")
    return pd.DataFrame(values.T, row_index(table, id_column), list(variables), copy=False)


def _columns(table: RawTable, variables: Sequence[str], source: Source) -> dict[str, str]:
    """Each variable's column. Letter case may differ, but Skew.Maxis must not stand in for an absent Skew.maxis."""
    exact = {*source.lookalikes, *lookalikes(variables)}
    if absent := [name for name in variables if name in exact and name not in table.columns]:
        raise InputError(f"There is no column {quoted(absent)}, in exactly this spelling.")
    return dict(zip(variables, find_columns(variables, table.columns), strict=True))
