"""The report's account of whether the groups differ."""

from collections.abc import Iterator, Mapping

import pandas as pd

from mvflow.phrases import counted
from mvflow.report.parts import SHOWN_COLUMNS, Column, Paragraph, Part, Picture, Table, numbers, text
from mvflow.report.section import Section
from mvflow.stats.compare_groups import LEVEL, GroupComparison
from mvflow.stats.group_tests.tables import HOLM_1979
from mvflow.words import fixed, names, p_phrase, p_value, percent, two_decimals, whole

TITLE = "Group differences"
TESTS = {"pillai": "Pillai's trace", "wilks": "Wilks' Λ", "hotelling": "Hotelling–Lawley", "roy": "Roy's root"}
TERMS = {"MANOVA": "a test of the groups' means in all variables together"}


def section(comparison: GroupComparison, shown: Mapping[str, str], has_blocks: bool) -> Section:
    found = Section(TITLE, terms=dict(TERMS))
    ranked = comparison.by_variable.sort_values("f", ascending=False, kind="stable").rename(index=shown)
    found.findings = [_finding(comparison, ranked)]
    found.parts = list(_parts(comparison, ranked))
    if comparison.manova is not None:
        found.methods.append("The groups' means were compared by MANOVA, with Pillai's trace.")
    found.methods.append(
        f"Each variable had a one-way F test, with p-values adjusted by Holm's method {found.cite(HOLM_1979)}."
    )
    if comparison.box_m is not None:
        found.methods.append("Equality of the covariance matrices was tested by Box's M.")
    if has_blocks:
        found.methods.append("These tests took the mean of each block's cases in a group, and not the single cases.")
    return found


def _finding(comparison: GroupComparison, ranked: pd.DataFrame) -> str:
    differing, joint = ranked.index[ranked["p_holm"] < LEVEL], comparison.p_value
    most = f"most in {names(differing[:3])}" if len(differing) > 3 else f"in {names(differing)}"
    if joint is None:
        singly = "Tested one at a time, with Holm's correction,"
        if differing.empty:
            return f"{singly} no variable is found to differ between the groups."
        which = f", {most}" if len(differing) > 3 else f": {names(differing)}"
        return f"{singly} the groups differ in {len(differing):,} of {counted(len(ranked), 'variable')}{which}."
    if joint >= LEVEL:
        alone = f", though taken singly they differ {most} (Holm's correction)" if len(differing) else ""
        return f"No difference is found between the groups' means (MANOVA, {p_phrase(joint)}){alone}."
    where = f", {most}" if len(differing) else ""
    return f"The groups' means differ (MANOVA, {p_phrase(joint)}){where}."


def _parts(comparison: GroupComparison, ranked: pd.DataFrame) -> Iterator[Part]:
    groups = comparison.means.index[: SHOWN_COLUMNS - 2]
    columns = [
        text("Variable", ranked.index),
        numbers("Adjusted p", ranked["p_holm"], p_value),
        numbers("F", ranked["f"], two_decimals),
        *(numbers(str(group), ranked[f"mean_{group}"], over="Mean") for group in groups),
    ]
    yield Table(
        "Each variable's means and F",
        "The largest F comes first. Holm's adjustment allows for the number of variables. Outliers count in full.",
        columns,
        ["by_variable.csv", "sds.csv"],
        folded=len(ranked) > 10,
        partial=len(groups) < len(comparison.means),
    )
    reading = "The farther apart the marks of a line, the better that variable alone separates the groups."
    yield Picture("means", "The groups' means", reading, folded=len(ranked) <= 10)
    if comparison.manova is not None and comparison.axes is not None:
        tests = comparison.manova.loc[list(TESTS)]
        columns = [text("Test", TESTS.values()), *_f_test(tests), numbers("Statistic", tests["statistic"])]
        reading = "Pillai's trace is the one to quote, as it suffers least when the groups differ in spread."
        yield Table("MANOVA", reading, columns, ["manova.csv"], folded=True)
        axes = comparison.axes
        sizes = [numbers("Share", axes["proportion"], percent), numbers("Correlation", axes["correlation"], fixed)]
        columns = [text("Axis", axes.index), *_f_test(axes), *sizes]
        reading = "Each line is Wilks' test that neither this axis nor a later one separates the groups."
        yield Table("Tests of the discriminant axes", reading, columns, ["axes.csv"], folded=True)
    if (box := comparison.box_m) is not None:
        verdict = "finds that the groups differ" if box["p_value"] < LEVEL else "finds no difference"
        test = f"χ² = {box['chi2']:.1f} on {whole(box['df'])} df, {p_phrase(box['p_value'])}"
        yield Paragraph(
            f"Box's M {verdict} in spread ({test}). It assumes normal data, and reacts to outliers and skewness too.",
            ["box_m.csv"],
        )


def _f_test(table: pd.DataFrame) -> list[Column]:
    return [
        numbers("p", table["p_value"], p_value),
        numbers("F", table["f"], two_decimals),
        numbers("Num. df", table["df1"], whole),
        numbers("Den. df", table["df2"], lambda df: fixed(df, 1)),
    ]
