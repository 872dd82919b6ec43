"""The report's account of what became of every column and row."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from mvflow.phrases import counted, listed
from mvflow.report.parts import Paragraph, Part, Table, numbers, text
from mvflow.report.section import Section
from mvflow.stages.clean.notes import category_advice
from mvflow.tables.cleaning.clean import Cleaned
from mvflow.tables.cleaning.gaps import NOTABLE_LOSS
from mvflow.tables.store import CleanTable
from mvflow.words import capital, clip, names, whole

TRANSFORMS = {
    "log": "the natural logarithm",
    "log10": "the base-10 logarithm",
    "log1p": "log(1 + x)",
    "sqrt": "the square root",
    "clr": "centred log-ratios",
    "alr": "additive log-ratios",
}

Summary = Mapping[str, Any]


def section(cleaned: Cleaned, summary: Summary, tables: Mapping[str, pd.DataFrame]) -> Section:
    """`tables` are the stage's own, by name."""
    return Section(
        "Data",
        findings=list(_findings(cleaned, summary)),
        parts=list(_parts(cleaned.table, tables)),
        methods=list(_methods(cleaned, summary)),
    )


def _shape(summary: Summary) -> list[str]:
    kinds = {"variable": summary["variables"], "categorical variable": summary["categories"]["used"]}
    return [counted(len(columns), kind) for kind, columns in kinds.items() if columns]


def _findings(cleaned: Cleaned, summary: Summary) -> Iterator[str]:
    rows, groups, categories = summary["rows"], summary["groups"], summary["categories"]
    used = f"All {rows['read']:,}" if rows["used"] == rows["read"] else f"{rows['used']:,} of {rows['read']:,}"
    shape = [*_shape(summary), counted(len(groups), "group")] if groups else _shape(summary)
    fates = {"dropped": "dropped as incomplete", "unlabelled": "without a group"}
    others = [f"{rows[key]:,} {'was' if rows[key] == 1 else 'were'} {fate}" for key, fate in fates.items() if rows[key]]
    sentences = [f"{used} rows were used, with {listed(shape)}{'; ' if others else ''}{listed(others)}."]
    if cleaned.gaps.loss > NOTABLE_LOSS:
        sentences.append(cleaned.gaps.advice())
    if rows.get("imputed_cells") and groups:
        cells, incomplete = counted(rows["imputed_cells"], "cell"), counted(rows["incomplete"], "row")
        sentences.append(f"For the rules, {cells} in {incomplete} had to be imputed.")
    if (repeats := cleaned.repeats) and cleaned.table.all_blocks is not None:
        sentences.append(
            f"Rows with the same {'stem of ' if repeats.are_stems else ''}{clip(repeats.column)}, such as "
            f"{clip(repeats.example)}, are left out together in validation. If they are independent, set "
            "`infer_block: false`."
        )
    yield " ".join(sentences)
    if left_out := [column["column"] for column in categories["left_out"]]:
        yield f"Categories left out: {names(left_out, 6)}. {category_advice(categories)}".rstrip()


def _parts(clean: CleanTable, tables: Mapping[str, pd.DataFrame]) -> Iterator[Part]:
    if (groups := tables.get("groups")) is not None:
        counts = [numbers(capital(name), groups[name], whole) for name in ("used", "dropped", "read")]
        yield Table(
            "Rows by group",
            "A row is dropped only for a gap in a column that is used. Outliers are never dropped.",
            [text(clean.source.group or "Group", groups.index), *counts],
            ["groups.csv"],
            folded=len(groups) > 8,
        )
    columns = tables["columns"]
    shown = [text("Column", columns["column"]), text("Role", columns["role"])]
    shown.append(text("Reason", (reason.replace("`", "") for reason in columns["reason"])))
    if clean.transforms:
        shown.append(text("Transform", columns["transform"].fillna("")))
    yield Table(
        "Columns and their roles",
        "Only the variables and categories enter the analyses. Gaps counts their missing values.",
        [*shown, numbers("Gaps", columns["gaps"], whole)],
        ["columns.csv"],
        folded=True,
    )
    row = clean.source.id or "Row"
    if len(dropped := tables["dropped"]):
        shown = [text(row, dropped.index), text("Reason", dropped["reason"], most=200)]
        yield Table("Dropped rows", "Each row that was left out, and why.", shown, ["dropped.csv"], folded=True)
    if (gaps := tables.get("imputed")) is not None and len(gaps):
        shown = [text(row, gaps.index), text("Column", gaps["column"])]
        reading = "The rules and the selection impute these. The other analyses use complete rows."
        yield Table("Imputed cells", reading, shown, ["imputed.csv"], folded=True)
    yield Paragraph("The cleaned table:", ["table.parquet"], folded=True)


def _methods(cleaned: Cleaned, summary: Summary) -> Iterator[str]:
    clean, categories = cleaned.table, summary["categories"]
    rows, groups = summary["rows"], summary["groups"]
    grouping = f" in {counted(len(groups), 'group')} defined by {clip(clean.source.group or '')}" if groups else ""
    yield f"We analysed {listed(_shape(summary))} on {rows['used']:,} cases{grouping}."
    reasons = {"dropped": "with missing values", "unlabelled": "with no group"}
    if left := [f"{counted(rows[key], 'case')} {reason}" for key, reason in reasons.items() if rows[key]]:
        yield f"This excludes {listed(left)}."
    if left_out := [column["column"] for column in categories["left_out"]]:
        yield f"We did not use the categorical {'column' if len(left_out) == 1 else 'columns'} {names(left_out)}."
    if categories["codes"]:
        yield f"The whole-number values of {names(categories['codes'])} were treated as numbers."
    for how in dict.fromkeys(clean.transforms.values()):
        columns = [column for column, transform in clean.transforms.items() if transform == how]
        yield f"We took {TRANSFORMS[how]} of {names(columns)}."
    if clean.all_blocks is not None:
        block = clip(str(clean.all_blocks.name))
        if cleaned.repeats and cleaned.repeats.are_stems:
            block = f"stem of {block}, such as {clip(cleaned.repeats.example)},"
        yield f"Whenever cases were left out for validation, those with the same {block} were left out together."
