"""The outlier screen and the robust fit of each group."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.plots.outliers import distances
from mvflow.progress import tracked
from mvflow.report.section import Section
from mvflow.stages.inputs import ROBUST_ROWS, Inputs, labelled, without_redundant
from mvflow.stages.results import Results
from mvflow.stages.robust import remedies
from mvflow.stages.robust.section import TITLE, Estimates, section
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator, Fit, as_estimator
from mvflow.stats.covariance.ellipsoid import Ellipsoid
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.covariance.outliers import Outliers, outliers_of
from mvflow.tables.store import load_clean

CHANCE_BOUND = 0.01  # the screen flags less than this of clean normal rows; docs/accuracy.md has the measurements

Fits = dict[tuple[int, str], Fit]  # by group number, and "robust" or "classical"


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    out.section = Section(TITLE)
    clean = load_clean(inputs["clean"])
    with out.attempt("the outlier screen"):
        _run(Inputs.of(clean), settings, out)
    if clean.impute and not out.summary:
        out.section.next_step = remedies.for_complete_rows(clean)


def _run(data: Inputs, settings: Mapping[str, Any], out: Results) -> None:
    found = outliers_of(data.sample)
    sample = without_redundant(data.sample, out, "The robust fit")
    estimator = as_estimator(settings["estimator"], sample)
    fits = {} if data.is_wide else _fit(sample, estimator, out)
    supports = _supports(sample, estimator, fits, out)
    centers = _centers(sample, supports, fits)
    out.details = {"spec": estimator.spec(), "variables": sample.table.names.tolist()}
    _write_rows(data, found, fits, supports, out)
    _write_groups(found, estimator, supports, out)
    _write_estimates(sample, centers, fits, out)
    out.figure("distances", distances(found))
    for remark in [*found.remarks(), *(remark for fit in fits.values() for remark in fit.remarks)]:
        out.note("info", "Outliers", remark)
    estimates = Estimates(estimator, settings["estimator"] == "auto", sample, supports, centers)
    out.section = section(data, found, estimates)
    if len(supports) < len(sample.groups):
        out.section.next_step = remedies.for_robust_fit(sample)
    elif fits and (failed := [group for j, group in enumerate(sample.groups) if (j, "classical") not in fits]):
        out.section.next_step = remedies.for_classical_fit(data, sample.table.names.tolist(), failed)


def _fit(sample: Sample, estimator: Estimator, out: Results) -> Fits:
    fits = {}
    for j in tracked(range(len(sample.groups)), "robust fits"):
        with out.attempt("the robust covariance matrix"):
            fits[j, "robust"] = estimator.fit(sample, j)
        try:
            fits[j, "classical"] = CLASSICAL.fit(sample, j)
        except UnavailableError as cause:  # it is here only for comparison
            out.note("info", "the classical fit", f"There are no classical distances to compare with. {cause}")
    return fits


def _supports(sample: Sample, estimator: Estimator, fits: Fits, out: Results) -> dict[int, np.ndarray]:
    """The rows that each group's robust fit rests on. They can exist where its covariance matrix does not."""
    try:
        return dict(enumerate(estimator.support(sample).members))
    except UnavailableError as cause:
        out.unavailable("the robust fit", cause)
    return {j: sample.members[j][fit.support] for (j, name), fit in fits.items() if name == "robust"}


def _centers(sample: Sample, supports: Mapping[int, np.ndarray], fits: Fits) -> pd.DataFrame:
    """Each variable's centre and spread. Without a covariance matrix, they are those of the rows themselves."""
    tables = {}
    for j, members in enumerate(sample.members):
        for name, rows in ("robust", supports.get(j, members[:0])), ("classical", members):
            if fit := fits.get((j, name)):
                center, sd = fit.scatter.center, np.sqrt(fit.scatter.covariance.diagonal())
            elif len(rows):
                x = take_rows(sample.table.x, rows)
                center, sd = x.mean(axis=0), x.std(axis=0, ddof=1) if len(rows) > 1 else np.nan
            else:
                continue
            tables[sample.groups[j], name] = pd.DataFrame({"center": center, "sd": sd}, sample.table.names)
    return pd.concat(tables, names=["group", "fit", "variable"])


def _write_estimates(sample: Sample, centers: pd.DataFrame, fits: Fits, out: Results) -> None:
    out.table("centers", centers)
    shapes = {(sample.groups[j], name): Ellipsoid(sample.table.names, fit.scatter) for (j, name), fit in fits.items()}
    if shapes:
        names = centers.index.names
        out.table("covariances", pd.concat({key: fit.covariance for key, fit in shapes.items()}, names=names))
        out.table("correlations", pd.concat({key: fit.correlation for key, fit in shapes.items()}, names=names))


def _write_rows(data: Inputs, found: Outliers, fits: Fits, supports: Mapping[int, np.ndarray], out: Results) -> None:
    """A row of a group without a fit has gaps."""
    members, flagged = data.sample.members, found.flagged.to_numpy()
    columns = {f"{name}_distance": np.full(len(flagged), np.nan) for name in ("classical", "robust")}
    for (j, name), fit in fits.items():
        columns[f"{name}_distance"][members[j]] = np.sqrt(fit.squared)
    inside, unknown = np.zeros(len(flagged), bool), np.ones(len(flagged), bool)
    for j, rows in supports.items():
        inside[rows], unknown[members[j]] = True, False
    support = pd.arrays.BooleanArray(inside, unknown)
    screen = {"screen_distance": found.distances.to_numpy(), "screen_cutoff": found.cutoffs.to_numpy()}
    table = labelled(pd.DataFrame(columns | {"in_support": support, "outlier": flagged} | screen), data.rows)
    out.table("distances", table)
    worst_first = np.argsort(-(screen["screen_distance"] / screen["screen_cutoff"])[flagged], kind="stable")
    outliers = table[flagged].drop(columns=["in_support", "outlier"])
    why = {"clustered": found.clustered.to_numpy()[flagged], "reasons": found.reasons.map(", ".join).to_numpy()}
    out.table("outliers", outliers.assign(**why).iloc[worst_first])
    stored = pd.DataFrame({"position": data.rows.positions, "support": support, "outlier": flagged})
    stored.to_parquet(out.path(ROBUST_ROWS))


def _write_groups(found: Outliers, estimator: Estimator, supports: Mapping[int, np.ndarray], out: Results) -> None:
    groups = found.by_group[["rows", "flagged", "share"]].assign(
        expected_share=CHANCE_BOUND, clustered=found.by_group["clustered"]
    )
    sizes = [len(supports[j]) if j in supports else None for j in range(len(groups))]
    groups.insert(1, "support", pd.array(sizes, "Int64"))
    out.table("groups", groups.rename_axis("group"))
    out.summary["robust"] = {"estimator": estimator.name, "groups": groups.to_dict("index")}
