"""The robust fits, and the rows that they flag."""

from collections.abc import Iterator
from functools import partial

from mvflow.report.parts import Paragraph, Part, Table, heads, numbers, picture, text
from mvflow.report.sections.clean import id_title
from mvflow.report.sheets import SHOWN_ROWS, Analysis, Stage
from mvflow.words import FITS, capital, fixed, percent, whole

TITLE = "Outliers"


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    estimator, first = stage.details["estimator"].upper(), 0 if analysis.grouped else 1
    if groups := stage.sheet("groups"):
        columns = [
            text("Group", groups["group"]),
            numbers("Rows", groups["rows"], whole),
            numbers("Support", groups["support"], whole),
            numbers("Rows", groups["flagged"], whole, "Flagged"),
            numbers("Share", groups["share"], percent, "Flagged"),
            numbers("If normal", groups["expected_share"], percent, "Flagged"),
        ]
        yield Table(
            f"Rows flagged by {estimator}",
            "The robust estimate rests on the rows of its support. A row is flagged when its squared robust "
            "distance is past the 0.975 quantile of χ². Compare the share with the last column, which is what "
            "clean normal samples of this size give.",
            columns[first:],
            [groups],
        )
    regions = analysis.stages.get("regions")
    yield from picture(
        regions,
        "dd",
        "DD plot",
        "Normal data follow the identity line, and other elliptical data another straight line. A curve suggests "
        "skewness. A separate cluster high above the line is a set of outliers that mask each other in the classical "
        "fit. Rows left of the vertical line are in the nonparametric prediction region; rows below a horizontal line "
        "are in the semiparametric or parametric one. The most distant flagged rows are labelled.",
    )
    if regions and (pages := [file for file in regions.files if file.startswith("dd_")]):
        yield Paragraph("The DD plots of the further groups:", regions.links(*pages))
    if outliers := stage.sheet("outliers", 20):
        columns = [text(id_title(analysis), outliers[0])]
        columns += [text("Group", outliers["group"])] if analysis.grouped else []
        two = partial(fixed, decimals=2)
        columns += [numbers(capital(fit), outliers[f"{fit}_distance"], two, "Distance") for fit in FITS]
        yield Table(
            "The most distant flagged rows",
            "Mahalanobis distances, not squared. A row with a large robust distance and a modest classical one "
            "is masked. Check these rows against their source.",
            columns,
            [outliers],
            folded=True,
        )
    yield from _centers(stage, first)
    if links := stage.links("distances.csv", "covariances.csv", "correlations.csv"):
        yield Paragraph("Every row's distances, and the classical and robust matrices:", links)


def _centers(stage: Stage, first: int) -> Iterator[Table]:
    centers = stage.sheet("centers", 2 * (SHOWN_ROWS + len(stage.details["variables"])))
    if not centers:
        return
    found, keys = centers.by("fit", "group", "variable"), list(centers.by("group", "variable"))
    columns = [heads("Group", [group for group, _ in keys]), text("Variable", [name for _, name in keys])]
    for title, name in ("Centre", "center"), ("Standard deviation", "sd"):
        for fit in FITS:
            values = [found.get((fit, *key), {}).get(name) for key in keys[:SHOWN_ROWS]]
            columns.append(numbers(capital(fit), values, over=title))
    yield Table(
        "Location and spread",
        "Where the classical and robust values differ much, outliers or skewness pull the classical ones.",
        columns[first:],
        [centers],
        folded=True,
    )
