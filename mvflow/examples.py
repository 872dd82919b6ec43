"""The bundled tables, for trying the library."""

from pathlib import Path

import pandas as pd

from mvflow import SNAKEFILE
from mvflow.errors import unknown

# Each table's group, and its measurements.
TABLES = {
    "penguins": ("species", ["bill_len", "bill_dep", "flipper_len", "body_mass"]),
    "banknote": ("Status", ["Length", "Left", "Right", "Bottom", "Top", "Diagonal"]),
}


def example(name: str = "penguins") -> tuple[pd.DataFrame, pd.Series]:
    """Load a bundled table.

    Parameters
    ----------
    name : "penguins" or "banknote", default "penguins"
        The Palmer penguins (Gorman, Williams and Fraser, 2014), or the Swiss banknotes (Flury and Riedwyl, 1988).

    Returns
    -------
    x : pandas.DataFrame
        The measurements of the rows that have them all.
    groups : pandas.Series

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> x.shape
    (342, 4)
    """
    if name not in TABLES:
        raise unknown("example", name, TABLES)
    group, variables = TABLES[name]
    table = pd.read_csv(Path(SNAKEFILE).parent / "examples" / "data" / f"{name}.csv").dropna(subset=variables)
    return table[variables], table[group]
