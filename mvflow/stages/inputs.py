"""What the stages that need complete numeric rows start from, and what the robust stage leaves for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stages.results import Results, read_record
from mvflow.stats.catalogs import ESTIMATORS
from mvflow.stats.core.diagnosis import describe, redundant_columns
from mvflow.stats.core.sample import Sample, as_sample
from mvflow.stats.covariance.base import Estimator
from mvflow.tables.columns import find_column
from mvflow.tables.store import CleanTable, Rows, load_clean
from mvflow.tables.transforms import transformed_name

ROBUST_ROWS = "fits.parquet"


@dataclass(frozen=True, eq=False)
class Inputs:
    """Some numeric variables, on the rows that are complete in them."""

    clean: CleanTable
    rows: Rows

    @classmethod
    def of(cls, clean: CleanTable, variables: Iterable[str] | None = None) -> Inputs:
        """By default every variable. An UnavailableError says if there are no such rows."""
        return cls(clean, clean.complete(columns_named(variables, clean.variables) if variables else None))

    @cached_property
    def sample(self) -> Sample:
        return as_sample(self.rows.x, self.rows.groups, self.rows.blocks)

    @property
    def grouped(self) -> bool:
        return self.rows.groups is not None

    @property
    def is_wide(self) -> bool:
        """Whether every group has too few rows for a covariance matrix of its own."""
        return bool(self.sample.counts.max() <= len(self.sample.table.names))

    @cached_property
    def names(self) -> dict[str, str]:
        return shown_names(self.clean)


def labelled(table: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    """A table with an entry for each of the rows, under the user's IDs and with their groups in front."""
    table = table.set_axis(rows.x.index)
    if rows.groups is not None:
        table.insert(0, "group", rows.groups.array, allow_duplicates=True)
    return table


def load_inputs(inputs: Mapping[str, Path], variables: Iterable[str] | None = None) -> Inputs:
    return Inputs.of(load_clean(inputs["clean"]), variables)


def columns_named(setting: Iterable[str], known: Sequence[str]) -> list[str]:
    """The columns that a setting names, as the table spells them. It may name only those that are `known`."""
    found = []
    for name in setting:
        try:
            found.append(find_column(name, known))
        except InputError:  # the column was found in the file before any job
            raise InputError(
                f"A setting names '{name}', which is not one of the variables: {quoted(known)}. "
                "clean/columns.csv gives each column's role; `variables`, `categories` and `exclude` change it."
            ) from None
    return found


def shown_names(clean: CleanTable) -> dict[str, str]:
    """What the page and the figures call each transformed variable. Files and settings keep the column's name."""
    return {name: transformed_name(name, clean.transforms) for name in clean.transforms}


def without_redundant(sample: Sample, out: Results, subject: str) -> Sample:
    names = sample.table.names
    found = redundant_columns(sample.table.x)
    if found:
        message = f"{subject} leaves out {quoted(names[list(found)])} as redundant: {describe(found, names)}."
        out.note("info", subject, message)
    return sample.columns([j for j in range(len(names)) if j not in found])


def robust_support(data: Inputs, folder: Path) -> tuple[Estimator, np.ndarray]:
    """The robust stage's estimator and the rows that it rests on. `data` has every variable."""
    details = read_record(folder)["details"]
    estimator, support = ESTIMATORS.make(details["spec"]), pd.read_parquet(folder / ROBUST_ROWS)["support"]
    if support.hasnans:  # a group has no fit, and trying again raises the cause
        estimator.support(data.sample.columns(data.sample.table.positions(details["variables"])))
    return estimator, np.flatnonzero(support.to_numpy(bool))


def robust_outliers(data: Inputs, folder: Path) -> np.ndarray:
    """Whether the robust stage flagged each of these rows."""
    if ROBUST_ROWS not in read_record(folder)["files"]:
        return np.zeros(len(data.rows.positions), bool)
    stored = pd.read_parquet(folder / ROBUST_ROWS)
    return np.isin(data.rows.positions, stored.loc[stored["outlier"], "position"])
