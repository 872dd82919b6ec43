"""Rating scales in SPSS and Stata files, whose value labels stand for numbers."""

import re

import numpy as np

from mvflow.tables.raw import RawTable

NO_ANSWER = re.compile(r"(?i)refus|know|missing|applicable|answer|respon|\b(dk|n/?a)\b")
NOTE = "The labels of rating scales were read as their codes. List any code for no answer under `missing`."


def with_scale_codes(
    table: RawTable, name: str, values: np.ndarray, strays: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A column's values and strays, with codes for the labels of its scale: whole numbers, labelled at both ends.

    A label off the scale, as 9 for Refused, stays a stray.
    """
    labels = table.value_labels[name]
    codes = {labels[code]: int(code) for code in labels if re.fullmatch("-?[0-9]+", code)}
    codes = {label: code for label, code in codes.items() if not NO_ANSWER.search(label)}
    coded = values.copy()
    coded[strays] = [codes.get(label, np.nan) for label in table.columns[name].take(strays).to_pylist()]
    levels = np.unique([*codes.values(), *coded[~np.isnan(coded)]])
    runs = np.split(levels, np.flatnonzero(np.diff(levels) != 1) + 1)
    scale = max(runs, key=lambda run: np.isin(coded, run).sum())
    if len(scale) < 2 or not {scale[0], scale[-1]} <= set(codes.values()):
        return values, strays
    if NOTE not in table.notes:
        table.notes.append(NOTE)
    strays = strays[~np.isin(coded[strays], scale)]
    coded[strays] = np.nan
    return coded, strays
