"""Rows to classify, read as the training table was."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.tables.columns import find_columns
from mvflow.tables.labels import row_index
from mvflow.tables.numbers import NumberReader
from mvflow.tables.read import read_table
from mvflow.tables.roles import choose_id, infer_role


def read_new_rows(
    path: str | Path,
    variables: Sequence[str],
    *,
    id_column: str | None = None,
    missing: Sequence[object] | None = None,
    decimal: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Every row's variables, not transformed, with NaN for gaps. `options` go to `read_table`."""
    table = read_table(path, **options)
    try:
        columns = find_columns(variables, table.columns)
    except InputError as error:
        need = f"The new rows in '{Path(path).name}' need every variable of the rule. {error}"
        raise InputError(" ".join([need, *table.notes])) from None
    # Skew.Maxis must not stand in for an absent Skew.maxis.
    if len(set(columns)) < len(columns):
        absent = next(name for name in variables if name not in table.columns)
        raise InputError(f"The new rows in '{Path(path).name}' have no column '{absent}'.")
    reader = NumberReader(table, missing, decimal)
    if id_column not in table.columns:
        used = set(columns)
        id_column = choose_id(table, {name: infer_role(reader, name)[0] for name in table.columns if name not in used})
    values = np.stack([reader.variable(column) for column in columns])
    for note in table.notes:  # a skipped line gets no class, so the user must hear of it
        logging.getLogger("mvflow").warning("%s: %s", Path(path).name, note)
    return pd.DataFrame(values.T, row_index(table, id_column), list(variables), copy=False)
