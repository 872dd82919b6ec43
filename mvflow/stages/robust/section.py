"""The report's account of the outliers and the robust fits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.phrases import counted, listed, quoted
from mvflow.report.parts import SHOWN_ROWS, Cell, Column, Paragraph, Part, Picture, Table, numbers, text
from mvflow.report.section import Section
from mvflow.stages.inputs import Inputs
from mvflow.stages.robust.skewness import log_advice
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator
from mvflow.stats.covariance.estimators.screened import Screened
from mvflow.stats.covariance.outliers import Outliers
from mvflow.stats.covariance.screen.groups import CITATIONS, DESCRIPTION
from mvflow.stats.covariance.screen.rows import LEAST_ROWS
from mvflow.words import FITS, MINUS, capital, clip, names, percent, two_decimals, whole

TITLE = "Outliers"
TERMS = {
    "outlier": "a row that is far from the bulk of its group, allowing for skewness and for the group's size",
    "robust": "fitted to the bulk of the rows, so that outliers cannot pull it; a classical fit takes every row",
    "support": "the rows that a robust fit rests on",
}
OPEN_ROWS = 6  # a longer list of outliers is folded


@dataclass(frozen=True)
class Estimates:
    estimator: Estimator
    is_automatic: bool  # whether `auto` chose it
    sample: Sample  # without the redundant variables
    supports: Mapping[int, np.ndarray]  # by the number of each group that has a robust fit
    centers: pd.DataFrame  # `center` and `sd`, by group, fit and variable


def section(data: Inputs, found: Outliers, estimates: Estimates) -> Section:
    made = Section(TITLE, findings=[_finding(data, found)], parts=list(_parts(data, found, estimates)), terms=TERMS)
    made.methods = list(_methods(data, estimates, made))
    return made


def _finding(data: Inputs, found: Outliers) -> str:
    rows, flagged = len(found.flagged), int(found.flagged.sum())
    if not flagged:
        few = ", but so few can show only a very gross one" if found.by_group["rows"].max() < LEAST_ROWS else ""
        return f"No outlier was found among the {counted(rows, 'row')}{few}."
    are = "is an outlier" if flagged == 1 else "are outliers"
    sentence = f"{flagged:,} of {rows:,} rows {are} ({percent(flagged / rows)})."
    clustered = found.by_group["clustered"]
    if advice := log_advice(data, found):
        sentence += f" {advice}"
    elif clustered.any():
        who = "They" if clustered.sum() == flagged else f"{clustered.sum():,} of them"
        where = f" within {quoted(map(clip, clustered.index[clustered > 0]), 3)}" if data.grouped else ""
        sentence += f" {who} lie together{where}, more like a subgroup than like errors."
    worst = found.table.iloc[0]
    variables = names((data.names.get(name, name) for name in worst["reasons"][:3]), 3)
    which = "It" if flagged == 1 else "The most extreme"
    row = clip(str(worst.name))
    called = f"row {row}" if row.isdigit() else quoted([row])
    return f"{sentence} {which} is {called}, in {variables}."


def _parts(data: Inputs, found: Outliers, estimates: Estimates) -> Iterator[Part]:
    yield Picture(
        "distances",
        "Each row's distance from the bulk of its group",
        "A row above the line is an outlier. Check such rows against their source; none was removed from the table.",
        folded=not found.flagged.any(),
    )
    if found.flagged.any():
        yield _outliers(data, found)
    groups, estimator = found.by_group, estimates.estimator
    sizes = [len(estimates.supports[j]) if j in estimates.supports else None for j in range(len(groups))]
    chosen = ", which `auto` chose from the groups' sizes and ties" if estimates.is_automatic else ""
    yield Table(
        "Outliers by group" if data.grouped else "Count of outliers",
        "Under 1% of clean normal rows are flagged.",
        [
            text("Group", groups.index),
            numbers("Outliers", groups["flagged"], whole),
            numbers("Share", groups["share"], percent),
            numbers("Rows", groups["rows"], whole),
            numbers("Support", sizes, whole),
        ],
        ["groups.csv"],
        folded=True,
    )
    yield _centers(data, estimates.centers)
    about = f"The robust fits use {_estimator(estimator)}{chosen}."
    if data.is_wide:
        about += " Covariance matrices are left out, as there are too few rows for so many variables; `variables` "
        about += "chooses fewer."
    yield Paragraph(about, ["distances.csv", "covariances.csv", "correlations.csv"])


def _estimator(estimator: Estimator) -> str:
    if isinstance(estimator, Screened):
        return "the screened estimator (the mean and covariance of the rows that are not outliers)"
    return estimator.description


def _outliers(data: Inputs, found: Outliers) -> Table:
    flagged = np.flatnonzero(found.flagged)
    excess = (found.distances.to_numpy() / found.cutoffs.to_numpy())[flagged]
    order = np.argsort(-excess, kind="stable")[: SHOWN_ROWS + 1]
    rows = flagged[order]
    cells = [_measurements(data, row, reasons) for row, reasons in zip(rows, found.reasons.iloc[order], strict=True)]
    columns = [
        text(data.clean.source.id or "Row", found.flagged.index[rows]),
        Column("Value (median of its group)" if data.grouped else "Value (median)", cells, look="text"),
        numbers("Distance ÷ cut-off", excess[order], two_decimals),
    ]
    if data.grouped:
        columns.append(text("Group", found.groups.iloc[rows]))
    if found.clustered.any():
        columns.append(text("In a subgroup", np.where(found.clustered.iloc[rows], "yes", "")))
    reading = "The most extreme row comes first. A value can look usual and still not fit the row's other values."
    title = "Each outlier, with the values at fault"
    return Table(title, reading, columns, ["outliers.csv"], folded=len(rows) > OPEN_ROWS)


def _measurements(data: Inputs, row: int, reasons: list[str]) -> Cell:
    sample = data.sample
    peers = sample.members[sample.codes[row]]
    peers = peers[:: len(peers) // 10_000 + 1]  # enough for a median of four digits
    values = []
    for name, j in zip(reasons, sample.table.positions(reasons), strict=True):
        pair = f"{sample.table.x[row, j]:.6g} ({np.median(sample.table.x[peers, j]):.4g})"
        values.append(f"{clip(data.names.get(name, name), 40)} = {pair.replace('-', MINUS)}")
    return Cell(values[0], ["; ".join(values[1:])] if values[1:] else [])


def _centers(data: Inputs, centers: pd.DataFrame) -> Table:
    keys = centers.xs("classical", level="fit").index[: SHOWN_ROWS + 1]
    columns = [text("Variable", (data.names.get(name, name) for _, name in keys))]
    for title, column in ("Centre", "center"), ("Standard deviation", "sd"):
        for fit in reversed(FITS):
            values = centers[column].reindex([(group, fit, name) for group, name in keys])
            columns.append(numbers(capital(fit), values, over=title))
    return Table(
        "Location and spread",
        "Where the classical and robust values differ much, outliers or skewness pull the classical ones.",
        columns,
        ["centers.csv"],
        folded=True,
        bands=[group for group, _ in keys] if data.grouped else [],
    )


def _methods(data: Inputs, estimates: Estimates, made: Section) -> Iterator[str]:
    sample, estimator = estimates.sample, estimates.estimator
    complete = len(data.rows.x)
    among = f" among the {complete:,} complete cases" if data.clean.impute and complete < len(data.clean.values) else ""
    screen = f"{DESCRIPTION} {made.cite(*CITATIONS)}"
    made.short_forms[screen] = "the outlier screen"
    yield f"Outliers were identified{among}, but not removed, by {screen}."
    if not estimates.supports:
        return
    where = " within each group" if data.grouped else ""
    if unfitted := [group for j, group in enumerate(sample.groups) if j not in estimates.supports]:
        where += f" except {names(unfitted)}"
    how = (
        "from the cases that the screen kept" if isinstance(estimator, Screened) else f"with {made.describe(estimator)}"
    )
    yield f"Robust fits were made{where} {how}."
    if redundant := data.sample.table.names.difference(sample.table.names, sort=False).tolist():
        shown = listed(clip(data.names.get(name, name)) for name in redundant)
        yield f"Fits that invert the covariance matrix of all variables omitted {shown} as redundant."
