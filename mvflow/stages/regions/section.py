"""The report's account of the prediction regions."""

from collections.abc import Iterator, Mapping

import pandas as pd

from mvflow.citations import Citation
from mvflow.phrases import listed
from mvflow.report.parts import Cell, Column, Paragraph, Part, Picture, Table, numbers, text
from mvflow.report.section import Section
from mvflow.stages.inputs import Inputs
from mvflow.stats.regions import OLIVE_2013
from mvflow.words import ABSENT, fixed, interval, level, names, percent, two_decimals

TITLE = "Prediction regions"
TOO_WIDE = (
    "Ellipsoidal regions are left out, as there are too few rows for so many variables. To get them, choose a few in "
    "`regions.variables`."
)
TERMS = {
    "prediction region": "an ellipsoid that is meant to hold a stated share of future rows",
    "coverage": "the share of rows inside a region that was fitted without them",
    "Mahalanobis distance": "distance from a centre in standard deviations, allowing for the correlations",
    "DD plot": "each row's robust distance against its classical one",
}
ROUSSEEUW_1999 = Citation(
    "Rousseeuw and Van Driessen, 1999",
    "Rousseeuw, P. J. and Van Driessen, K. (1999). A fast algorithm for the minimum covariance determinant estimator. "
    "Technometrics, 41, 212–223.",
)


def describe_regions(
    made: Section, data: Inputs, sizes: pd.DataFrame, coverage: Mapping[str, pd.DataFrame], alpha: float, has_dd: bool
) -> None:
    """`sizes` is by group and kind, and each group's `coverage` by kind."""
    made.terms |= TERMS
    made.parts += _parts(data, sizes, coverage, level(1 - alpha))
    made.methods += _methods(made, data, sizes, sum(map(len, coverage.values())), level(1 - alpha))
    if has_dd:
        made.methods.append(f"Robust and classical distances were compared in DD plots {made.cite(ROUSSEEUW_1999)}.")


def coverage_columns(table: pd.DataFrame) -> list[Column]:
    return [
        numbers("Coverage", table["coverage"], percent),
        Column("95% interval", [Cell(interval(*ends)) for ends in zip(table["low"], table["high"], strict=True)]),
        text("Verdict", table["verdict"].fillna(ABSENT)),
    ]


def verdicts(nominal: str) -> str:
    return f"The verdict is liberal if the whole interval is below {nominal}, and conservative if it is above."


def _parts(data: Inputs, sizes: pd.DataFrame, coverage: Mapping[str, pd.DataFrame], nominal: str) -> Iterator[Part]:
    yield Paragraph(f"The {nominal} prediction regions say where new rows should fall, and are of up to five kinds.")
    yield Picture(
        "dd",
        "DD plot",
        "Normal data follow the identity line, and other elliptical data another straight line. A curve suggests "
        "skewness. A separate cluster high above the line is a set of outliers that mask each other in the classical "
        "fit. Rows left of the vertical line are in the nonparametric region; rows below a horizontal line are in the "
        "semiparametric or parametric one.",
        folded=data.grouped,
    )
    columns = [text("Kind", sizes.index.get_level_values("kind"))]
    if coverage:
        columns += coverage_columns(pd.concat(coverage).reindex(sizes.index))
    columns += [
        numbers("Fitted rows inside", sizes["inside"] / sizes["rows"], percent),
        numbers("Cut-off", sizes["cutoff"], fixed),
        numbers("Log volume", sizes["log_volume"], two_decimals),
    ]
    yield Table(
        f"{nominal} prediction regions",
        "A region holds the points whose Mahalanobis distance is within its cut-off. The semiparametric and parametric "
        "kinds rest on the robust fit, the others on the classical. A good region is small, but not liberal. "
        + verdicts(nominal),
        columns,
        ["regions.csv", "coverage.csv", "membership.csv"],
        folded=True,
        bands=sizes.index.get_level_values("group").tolist() if data.grouped else [],
    )
    reading = "Lines are 95% Wilson intervals. Below the dashed line, a region holds fewer new rows than it claims."
    yield Picture("coverage", "Coverage by kind of region", reading, folded=True)
    yield Picture(
        "ellipses",
        "Prediction ellipses" if len(data.sample.table.names) > 1 else "Prediction intervals",
        f"The {nominal} regions, fitted afresh to the variables shown. To choose them, set `regions.ellipse`.",
        folded=True,
    )


def _methods(made: Section, data: Inputs, sizes: pd.DataFrame, checked: int, nominal: str) -> Iterator[str]:
    """Each kind is named with the groups that have it, unless all do. `checked` regions have a coverage."""
    kinds_in: dict[str, list[str]] = {}
    for kind, table in sizes.groupby("kind", sort=False):
        groups = table.index.unique("group")
        where = "" if len(groups) == len(data.sample.groups) else f" for {names(groups, 6)} only"
        kinds_in.setdefault(where, []).append(str(kind))
    regions = ", and ".join(f"{listed(kinds)} regions{where}" for where, kinds in sorted(kinds_in.items()))
    variables = data.sample.table.names
    in_some = (
        f" in {names(data.names.get(v, v) for v in variables)}" if len(variables) < len(data.clean.variables) else ""
    )
    sentence = f"As {nominal} prediction regions {made.cite(OLIVE_2013)}{in_some} we computed {regions}"
    if "jackknife" in sizes.index.unique("kind"):
        sentence += "; the jackknife kind, from leave-one-out distances, is mvflow's addition"
    yield f"{sentence}."
    if checked:
        where = "" if checked == len(sizes) else ", where the folds had enough rows"
        yield f"Their coverage was estimated by cross-validation{where}."
