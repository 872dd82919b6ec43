"""What the statistical stages start from: the clean table as a sample, and the stored robust fits."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.models.encoding import from_json
from mvflow.phrases import quoted
from mvflow.stages.results import Results, read_record
from mvflow.stats.catalogs import ESTIMATORS
from mvflow.stats.core.diagnosis import describe, redundant_columns
from mvflow.stats.core.sample import Sample, as_sample
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.covariance.base import Estimator, Fit
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.tables.columns import find_column
from mvflow.tables.store import CleanTable, load_clean
from mvflow.tables.transforms import transformed_name

FITS, FIT_ROWS = "fits.json", "fits.parquet"


@dataclass(frozen=True, eq=False)
class Inputs:
    clean: CleanTable
    sample: Sample  # every variable
    stored: Sample  # the variables of the robust stage, with its fits
    estimator: Estimator

    def positions(self, variables: Iterable[str]) -> list[int]:
        names = self.sample.table.names.tolist()
        found = []
        for name in variables:
            try:
                found.append(find_column(name, names))
            except InputError:  # the column was found in the file before any job
                raise InputError(
                    f"A setting names '{name}', which is not one of the variables: {quoted(names)}. "
                    "clean/columns.csv gives each column's role; `variables` and `exclude` change it."
                ) from None
        return self.sample.table.positions(found)

    def subset(self, variables: Iterable[str] | None) -> Sample:
        return self.sample.columns(self.positions(variables)) if variables else self.sample

    def invertible(self, sample: Sample, out: Results, subject: str) -> Sample:
        """The sample without redundant columns, for fits that need an inverse."""
        narrow = without_redundant(sample, out, subject)
        return self.stored if narrow.table.names.equals(self.stored.table.names) else narrow

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with an entry for every row, under the user's IDs and with their groups in front."""
        table = table.set_axis(self.clean.x.index)
        if self.clean.groups is not None:
            table.insert(0, "group", self.clean.groups.array, allow_duplicates=True)
        return table


def load_inputs(inputs: Mapping[str, Path]) -> Inputs:
    clean = load_clean(inputs["clean"])
    sample = as_sample(clean.x, clean.groups, clean.blocks)
    if "robust" not in inputs:
        return Inputs(clean, sample, sample, CLASSICAL)
    estimator = ESTIMATORS.make(read_record(inputs["robust"])["details"]["spec"])
    return Inputs(clean, sample, _load_fits(sample, estimator, inputs["robust"]), estimator)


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


def store_fits(sample: Sample, estimator: Estimator, out: Results) -> None:
    support, squared = np.zeros(len(sample.table.x), bool), np.zeros(len(sample.table.x))
    groups = {}
    for j, rows in enumerate(sample.members):
        if fit := sample.cache.get((estimator, j)):
            support[rows], squared[rows] = fit.support, fit.squared
            groups[sample.groups[j]] = vars(fit.scatter)
    out.json(Path(FITS).stem, {"variables": sample.table.names.tolist(), "groups": groups})
    pd.DataFrame({"support": support, "squared_distance": squared}).to_parquet(out.path(FIT_ROWS))


def _load_fits(sample: Sample, estimator: Estimator, folder: Path) -> Sample:
    stored = json.loads((folder / FITS).read_bytes())
    support, squared = (column.to_numpy() for _, column in pd.read_parquet(folder / FIT_ROWS).items())
    sample = sample.columns(sample.table.positions(stored["variables"]))
    for j, rows in enumerate(sample.members):
        if fit := stored["groups"].get(sample.groups[j]):
            sample.cache[estimator, j] = Fit(from_json(fit, Scatter), support[rows], squared[rows])
    return sample
