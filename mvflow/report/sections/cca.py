"""Canonical correlations."""

from collections.abc import Iterator
from functools import partial

from mvflow.report.parts import Paragraph, Part, Table, numbers, picture, side_by_side, text
from mvflow.report.sheets import Analysis, Sheet, Stage
from mvflow.words import FITS, capital, fixed, names, p_value, percent, whole

TITLE = "Canonical correlations"
REDUNDANCY = {"x_by_own": "x by x", "x_by_other": "x by y", "y_by_own": "y by y", "y_by_other": "y by x"}


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    fits = stage.fits("{}_correlations")
    if not fits:
        return
    blocks = stage.details["blocks"]
    yield Paragraph(f"Block x is {names(blocks['x'])}. Block y is {names(blocks['y'])}.")
    yield _correlations(fits)
    if classical := fits.get("classical"):
        yield _tests(classical, analysis.grouped)
    yield from picture(
        stage,
        "pairs",
        "Canonical variable pairs",
        "The robust r is over the support, but other rows are drawn too. A correlation can come from a "
        "trend, from separate groups or from a few far rows, and the plot shows which.",
    )
    yield from side_by_side(
        "Standardised coefficients",
        "The weights that make each variate from its block, with variables and variates of variance 1.",
        stage.fits("{}_standardized"),
        fixed,
        labels=2,
    )
    yield from picture(
        stage,
        "structure",
        "Structure correlations",
        "The correlation of each variable with its own block's variate. These are steadier than the "
        "coefficients for naming a variate. The sign of a whole pair means nothing.",
    )
    for name, whose in ("structure", "its own"), ("cross_structure", "the other"):
        title = capital(f"{name.replace('_', '-')} correlations")
        reading = f"The correlation of each variable with {whose} block's variates."
        yield from side_by_side(title, reading, stage.fits(f"{{}}_{name}"), fixed, labels=2, folded=True)
    for block in "xy":
        reading = "Scaled as by R's cancor: a variate's sum of squares over the fitted rows is 1."
        title = f"Raw coefficients of block {block}"
        yield from side_by_side(title, reading, stage.fits(f"{{}}_{block}_coef"), folded=True)
    redundancy = stage.fits("{}_redundancy")
    yield Table(
        "Redundancy",
        "“x by y” is the share of block x's standardised variance that the y variate explains.",
        [text("Pair", next(iter(redundancy.values()))["pair"])]
        + [
            numbers(title, sheet[name], percent, capital(fit))
            for fit, sheet in redundancy.items()
            for name, title in REDUNDANCY.items()
        ],
        list(redundancy.values()),
        folded=True,
    )
    yield Paragraph("Every row's variates:", stage.links(*(f"{fit}_variates.csv" for fit in FITS)))


def _correlations(fits: dict[str, Sheet]) -> Table:
    titles = {"correlation": "Correlation", "squared": "Squared", "within": "Within groups"}
    columns = [
        numbers(title, sheet[name], fixed, capital(fit))
        for fit, sheet in fits.items()
        for name, title in titles.items()
        if name in sheet.header
    ]
    reading = "Each pair is the most correlated pair of combinations that is uncorrelated with those before."
    if any("within" in sheet.header for sheet in fits.values()):
        reading += " A much smaller value within groups means that the correlation is mostly a group difference."
    pairs = text("Pair", next(iter(fits.values()))["pair"])
    return Table("Canonical correlations", reading, [pairs, *columns], list(fits.values()))


def _tests(sheet: Sheet, grouped: bool) -> Table:
    two = partial(fixed, decimals=2)
    return Table(
        "Sequential tests, classical fit",
        "Each line tests that this correlation and all later ones are zero, by Rao's F. The tests assume one "
        f"normal sample{', so with groups they are only a guide' * grouped}.",
        [
            text("Pair", sheet["pair"]),
            numbers("Wilks' Λ", sheet["wilks_lambda"], partial(fixed, decimals=4)),
            numbers("F", sheet["f"], two),
            numbers("Num. df", sheet["df1"], whole),
            numbers("Den. df", sheet["df2"], two),
            numbers("p", sheet["p_value"], p_value),
        ],
        [sheet],
    )
