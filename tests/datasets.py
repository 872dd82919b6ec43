"""Real tables for the tests, read from R's packages so that none has to be committed."""

import os
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples" / "data"
MUSSELS = ROOT.parent / "shared" / "data" / "mussels.csv"

# name: (R package, its name there, group column, columns that are not variables)
TABLES = {
    "banknote": ("mclust", "banknote", "Status", []),
    "biopsy": ("MASS", "biopsy", "class", ["ID"]),
    "crabs": ("MASS", "crabs", "sp", ["sex", "index"]),
    "diabetes": ("mclust", "diabetes", "class", []),
    "fgl": ("MASS", "fgl", "type", []),
    "hemophilia": ("rrcov", "hemophilia", "gr", []),
    "iris": ("datasets", "iris", "Species", []),
    "penguins": ("datasets", "penguins", "species", ["island", "sex", "year"]),
    "pima": ("mlbench", "PimaIndiansDiabetes2", "diabetes", []),
    "satellite": ("mlbench", "Satellite", "classes", []),
    "sonar": ("mlbench", "Sonar", "Class", []),
    "thyroid": ("mclust", "thyroid", "Diagnosis", []),
    "vehicle": ("mlbench", "Vehicle", "Class", []),
    "wdbc": ("mclust", "wdbc", "Diagnosis", ["ID"]),
}

skip_without_r = False  # set by pytest's --without-r


def require_r():
    """rpy2's `robjects`. A missing R fails the test, unless pytest was given --without-r."""
    try:
        from rpy2 import robjects
    except ImportError:
        if skip_without_r:
            pytest.skip("needs R", allow_module_level=True)
        pytest.fail("R is missing. Run `python envs/bootstrap.py test`, or pass --without-r to skip.")
    return robjects


def load(name):
    """A table with its group last, as text. Gaps are NaN. The caller may change it."""
    if name == "mussels":  # it has no group, and no package on conda-forge
        if not MUSSELS.exists():
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("mussels (from R's dr package) is not in ../shared/data")
        return pd.read_csv(MUSSELS)
    package, r_name, group, others = TABLES[name]
    bundled = EXAMPLES / f"{name}.csv"
    table = pd.read_csv(bundled) if bundled.exists() else from_r(package, r_name)
    return table.drop(columns=[group, *others], errors="ignore").assign(**{group: table[group]})


def load_xy(name):
    """The variables, as floats, and the groups of a table's complete rows."""
    table = load(name).dropna().reset_index(drop=True)
    return table.iloc[:, :-1].astype(float), table.iloc[:, -1]


def from_r(package, name):
    """Any table of an installed R package, with all its columns. Factors become text."""
    require_r()
    return _from_r(package, name).copy()


@cache
def _from_r(package, name):
    robjects = require_r()
    read = robjects.r("""function(package, name) {
        found <- new.env()
        data(list = name, package = package, envir = found)
        lapply(as.data.frame(get(name, found)), function(column)
            if (is.numeric(column)) as.double(column) else as.character(column))
    }""")
    return pd.DataFrame(
        {
            title: [None if value is robjects.NA_Character else value for value in column]
            for title, column in read(package, name).items()
        }
    )
