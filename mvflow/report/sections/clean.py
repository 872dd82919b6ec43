"""What became of every column and row."""

from collections.abc import Iterator

from mvflow.report.parts import Paragraph, Part, Table, numbers, text
from mvflow.report.sheets import Analysis, Stage
from mvflow.words import capital, names, transformed_name, whole

TITLE = "Data"


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    if transforms := stage.details["transforms"]:
        used = names(transformed_name(variable, transforms) for variable in transforms)
        yield Paragraph(f"All results are for {used}, even where a table or figure gives only the column's name.")
    if groups := stage.sheet("groups"):
        counts = [numbers(capital(name), groups[name], whole) for name in ("read", "dropped", "used")]
        yield Table(
            "Rows by group",
            "A row is dropped only for a gap in a column that is used. Outliers are never dropped.",
            [text(stage.details["group"], groups["group"]), *counts],
            [groups],
            folded=len(groups) > 12,
        )
    columns = stage.sheet("columns")
    shown = [text(capital(name), columns[name]) for name in ("column", "role")]
    shown.append(text("Reason", [reason.replace("`", "") for reason in columns["reason"]]))
    shown += [text("Transform", columns["transform"])] * bool(stage.details["transforms"])
    yield Table(
        "Columns and their roles",
        "Only the variables enter the analyses, after any transform. Gaps counts their missing values.",
        [*shown, numbers("Gaps", columns["gaps"], whole)],
        [columns],
        folded=len(columns) > 8,
    )
    if dropped := stage.sheet("dropped", 20):
        yield Table(
            "Dropped rows",
            "Each row that was left out, and why.",
            [text(id_title(analysis), dropped[0]), text("Reason", dropped["reason"], most=200)],
            [dropped],
            folded=True,
        )


def id_title(analysis: Analysis) -> str:
    return analysis.stages["clean"].details["id"] or "Row"
