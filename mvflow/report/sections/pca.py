"""Principal components."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from textwrap import shorten
from typing import Any

from mvflow.phrases import listed
from mvflow.report.parts import Cell, Paragraph, Part, Table, numbers, picture, side_by_side, text
from mvflow.report.sheets import Analysis, Stage
from mvflow.words import ABSENT, FITS, capital, fixed, level, percent

TITLE = "Principal components"


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    fits, settings = stage.summary.get("pca"), analysis.config["pca"]
    if not fits:
        return
    matrix = "correlation" if settings["scale"] else "covariance"
    rows = {"classical": "all {:,} rows", "robust": "the {:,} rows in the robust support"}
    fitted = "; ".join(f"the {name} fit is to {rows[name].format(fit['rows'])}" for name, fit in fits.items())
    pooled = " The groups are pooled, so their differences count as variance." * analysis.grouped
    yield Paragraph(f"These are components of the {matrix} matrix: {fitted}.{pooled}")
    yield _importance(stage, fits, level(settings["threshold"]))
    yield from picture(
        stage,
        "scree",
        "Scree plot",
        "Components after a sharp bend in the left panel add little. The right panel shows how many reach the "
        "threshold.",
    )
    yield from side_by_side(
        "Loadings",
        "The eigenvectors, which R calls the rotation. A component's overall sign means nothing.",
        stage.fits("{}_rotation"),
        fixed,
    )
    yield from picture(
        stage,
        "loadings",
        "Loadings of the first components",
        "Read a component from its long bars. Its overall sign means nothing"
        + (", so classical and robust bars that mirror each other agree." if len(fits) == 2 else "."),
    )
    yield _readings(stage, min(max(fit["components"] for fit in fits.values()), 6))
    yield from picture(
        stage,
        "scores",
        "Scores",
        "Every row has scores, outlier or not. Each axis gives its component's share of the variance.",
    )
    yield from side_by_side(
        "Correlations of the variables with the components",
        "A value near ±1 means that the component nearly is that variable.",
        stage.fits("{}_correlations"),
        fixed,
        folded=True,
    )
    links = stage.links(*(f"{fit}_{name}.csv" for name in ("scores", "centering") for fit in FITS))
    yield Paragraph("Every row's scores, and the centres and scales behind them:", links)


def _importance(stage: Stage, fits: dict[str, Any], threshold: str) -> Table:
    total = max(len(fit["sdev"]) for fit in fits.values())
    shown = min(total, max(10, *(fit["components"] + 1 for fit in fits.values())), 30)

    def first(values: Sequence[Any]) -> list[Any]:
        return [*values, *[None] * shown][:shown]

    columns = [text("Component", [f"PC{i + 1}" for i in range(shown)])]
    for name, fit in fits.items():
        over, eigenvalues = capital(name), [sdev**2 for sdev in fit["sdev"]]
        trace = sum(eigenvalues)
        shares = [eigenvalue / trace for eigenvalue in eigenvalues]
        cumulative = numbers("Cumulative", first([round(s, 12) for s in accumulate(shares)]), percent, over)
        if (last := fit["components"] - 1) < shown:
            cumulative.cells[last] = cumulative.cells[last]._replace(strong=True)
        columns += [
            numbers("Std. dev.", first(fit["sdev"]), over=over),
            numbers("Eigenvalue", first(eigenvalues), over=over),
            numbers("Share", first([round(share, 12) for share in shares]), percent, over),
            cumulative,
        ]
    needed = listed(f"{fit['components']} ({name})" for name, fit in fits.items())
    reading = f"The cumulative share passes {threshold} at component {needed}."
    if agreement := stage.sheet("agreement", shown):
        columns.append(numbers("Cosine", first(agreement["cosine"]), fixed))
        reading += " The cosine is 1 where the classical and robust components point the same way."
    if correlation := stage.details.get("eigenvalue_correlation"):
        reading += f" The two sets of eigenvalues have correlation {fixed(correlation)}."
    sources = [*stage.fits("{}_importance").values(), agreement]
    return Table("Importance of the components", reading, columns, sources, partial=shown < total)


def _readings(stage: Stage, count: int) -> Table:
    fits = stage.fits("{}_readings", count)
    columns = [text("Component", [f"PC{i + 1}" for i in range(count)])]
    for name, sheet in fits.items():
        cells = [Cell(capital(row["reading"]), _signed(row)) for row in sheet] + [Cell(ABSENT)] * count
        columns.append(text(capital(name), [])._replace(cells=cells[:count]))
    return Table(
        "What the components measure",
        "Each is read from its large loadings, those of at least half the largest. They make an average or a "
        "difference when they are of similar size.",
        columns,
        list(fits.values()),
    )


def _signed(row: dict[str, str]) -> list[str]:
    sides = {"+": row["positive"], "−": row["negative"]}
    return [f"{sign} {shorten(variables, 160, placeholder=' …')}" for sign, variables in sides.items() if variables]
