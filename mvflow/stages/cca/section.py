"""The report's account of the canonical correlations."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from mvflow.citations import Citation
from mvflow.phrases import listed
from mvflow.report.parts import Paragraph, Part, Picture, Table, numbers, side_by_side, text
from mvflow.report.section import Section
from mvflow.stages.inputs import Inputs
from mvflow.stats.cca import CCA
from mvflow.words import capital, fixed, names, p_phrase, p_value, percent, two_decimals, whole

TITLE = "Canonical correlations"
TERMS = {
    "canonical correlation": "the largest correlation between a weighted sum of one block and one of the other",
    "variate": "such a weighted sum of a block's variables",
}
HOTELLING_1936 = Citation(
    "Hotelling, 1936", "Hotelling, H. (1936). Relations between two sets of variates. Biometrika, 28, 321–377."
)
LEVEL = 0.05
INFLATED = 0.2  # by how much a classical correlation may exceed the robust one before that needs saying
REDUNDANCY = {"x_by_other": "x by y", "y_by_other": "y by x", "x_by_own": "x by x", "y_by_own": "y by y"}

Fits = Mapping[str, CCA]  # "classical", "robust" or both


def section(data: Inputs, fits: Fits, x: list[str], y: list[str]) -> Section:
    x_names, y_names = (names(data.names.get(name, name) for name in block) for block in (x, y))
    made = Section(TITLE, findings=[_finding(fits, data.grouped)], terms=TERMS)
    made.parts = [Paragraph(f"Block x is {x_names}. Block y is {y_names}."), *_parts(data, fits)]
    rows = [
        f"the {fit.rows:,} cases in the support of {made.describe(fit.method)}"
        if fit.method.robust
        else f"all {fit.rows:,} cases that were complete in them"
        for fit in fits.values()
    ]
    made.methods.append(
        f"Canonical correlations {made.cite(HOTELLING_1936)} between ({x_names}) and ({y_names}) were computed from "
        f"{' and, for the robust analysis, from '.join(rows)}."
    )
    if tests := [f"for the {name} fit by {fit.test.description}" for name, fit in fits.items() if fit.test]:
        made.methods.append(f"The relation was tested {', and '.join(tests)}.")
    return made


def _finding(fits: Fits, grouped: bool) -> str:
    """A correlation is quoted only where its test supports it, since noise gives large ones too."""
    tests = {name: fit.test for name, fit in reversed(list(fits.items())) if fit.test}
    where = " within the groups" if grouped else ""
    if not tests:
        return "There are too few independent rows to test whether the two blocks of variables are related."
    found = listed(
        f"{fixed(test.correlation)} ({name}, {p_phrase(test.p_value)})"
        for name, test in tests.items()
        if test.p_value < LEVEL
    )
    missed = listed(f"{name} {p_phrase(test.p_value)}" for name, test in tests.items() if test.p_value >= LEVEL)
    if not found:
        return f"No relation was found between the two blocks of variables{where} ({missed})."
    if not missed:
        sentence = f"The two blocks of variables are related{where}: the first canonical correlation is {found}."
        if len(tests) == 2 and tests["classical"].correlation - tests["robust"].correlation > INFLATED:
            sentence += " Quote the robust one, as a few far rows inflate the classical."
        return sentence
    return (
        f"The two tests of a relation between the blocks{where} disagree. The first canonical correlation is {found}, "
        f"but the other test finds none ({missed})."
    )


def _parts(data: Inputs, fits: Fits) -> Iterator[Part]:
    def files(name: str) -> list[str]:
        return [f"{fit}_{name}.csv" for fit in fits]

    def beside(title: str, reading: str, name: str) -> Table:
        matrices = {heading: getattr(fit, name) for heading, fit in fits.items()}
        return side_by_side(title, reading, matrices, files(name), fixed, data.names)

    yield _tests(fits, data.grouped)
    yield _correlations(fits, files("correlations"))
    yield Picture(
        "pairs",
        "Pairs of variates",
        "The robust r is over the support, but other rows are drawn too. A correlation can come from a trend, from "
        "separate groups or from a few far rows, and the plot shows which.",
        folded=True,
    )
    if "classical" in fits and (tests := fits["classical"].tests) is not None:
        yield _sequential(tests, data.grouped)
    reading = "The weights that make each variate from its block, with variables and variates of variance 1."
    yield beside("Standardised coefficients", reading, "standardized")
    reading = "The correlation of each variable with its own block's variates, which is the steadier guide to naming."
    yield Picture("structure", "Structure correlations", f"{reading} A whole pair's sign means nothing.", folded=True)
    yield beside("Structure correlations", reading, "structure")
    shares = {name: fit.redundancy[list(REDUNDANCY)].rename_axis("pair") for name, fit in fits.items()}
    reading = "“x by y” is the share of block x's standardised variance that the y variate explains."
    yield side_by_side("Redundancy", reading, shares, files("redundancy"), percent, REDUNDANCY)
    rest = [file for name in ("variates", "x_coef", "y_coef", "cross_structure") for file in files(name)]
    yield Paragraph("Every row's variates, and the raw coefficients:", rest, folded=True)


def _tests(fits: Fits, grouped: bool) -> Table:
    tests = [fit.test for fit in fits.values()]
    first = "First correlation within groups" if grouped else "First correlation"
    columns = [
        text("Fit", map(capital, fits)),
        numbers("p", [fit.p_value for fit in fits.values()], p_value),
        numbers(first, [test.correlation if test else None for test in tests], fixed),
        numbers("Rows", [fit.rows for fit in fits.values()], whole),
    ]
    reading = "Noise gives a large first correlation when rows are few, so judge it by its p-value."
    if grouped:
        reading += " Groups with different means make any blocks correlate, so the test is within the groups."
    return Table("Whether the blocks are related", reading, columns)


def _correlations(fits: Fits, files: list[str]) -> Table:
    tables = {
        name: pd.concat([fit.correlations, fit.within_correlations], axis=1).rename_axis("pair")
        for name, fit in fits.items()
    }
    reading = "Each pair is the most correlated pair of variates that is uncorrelated with those before."
    titles = {"correlation": "All rows", "within": "Within groups"}
    return side_by_side("Canonical correlations", reading, tables, files, fixed, titles)


def _sequential(tests: pd.DataFrame, grouped: bool) -> Table:
    assumes = "one normal sample, so with groups they are only a guide" if grouped else "a normal sample"
    return Table(
        "Sequential tests, classical fit",
        f"Each line tests that this correlation and all later ones are zero, by Rao's F. The tests assume {assumes}.",
        [
            text("Pair", tests.index),
            numbers("p", tests["p_value"], p_value),
            numbers("Wilks' Λ", tests["wilks_lambda"], partial(fixed, decimals=4)),
            numbers("F", tests["f"], two_decimals),
            numbers("Num. df", tests["df1"], whole),
            numbers("Den. df", tests["df2"], two_decimals),
        ],
        ["classical_correlations.csv"],
        folded=True,
    )
