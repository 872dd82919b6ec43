"""What the clean stage tells the user. Each setting that a note offers works if it is copied as it stands."""

from collections.abc import Mapping, Sequence
from typing import Any

from mvflow.phrases import quoted
from mvflow.stages.results import Results
from mvflow.tables.cleaning.clean import Cleaned
from mvflow.tables.cleaning.compositions import Composition
from mvflow.tables.cleaning.gaps import NOTABLE_LOSS
from mvflow.tables.cleaning.roles import EMPTY, ITEM, OVERRIDABLE, ROW_NAMES
from mvflow.tables.columns import as_setting
from mvflow.tables.raw import ROW_LABELS, UNNAMED


def on_columns(cleaned: Cleaned, out: Results) -> None:
    unused: dict[str, list[str]] = {}
    for name, role in cleaned.roles.items():
        is_blank = role is EMPTY and name.startswith((UNNAMED, ROW_LABELS))
        if role.doubt:
            out.note("advice", "Columns", f"Column '{name}' {role.doubt}")
        elif name == ROW_LABELS and role.reason == ROW_NAMES.reason:
            out.note("info", "Columns", "The unnamed first column labels the rows.")
        elif role.role != "variable" and not role.is_set and not is_blank:
            unused.setdefault(role.reason, []).append(name)
    if unused:
        listed = "; ".join(f"{quoted(names)} ({reason})" for reason, names in unused.items())
        can_choose = unused.keys() & {role.reason for role in OVERRIDABLE}
        remedy = " To choose, set `variables`." if can_choose else ""
        out.note("info", "Columns", f"Not used as variables: {listed}.{remedy}")
    if items := [name for name, role in cleaned.roles.items() if role == ITEM]:
        out.note("info", "Columns", f"The labels of {quoted(items)} form a rating scale, so their codes are variables.")
    for message in cleaned.suspects:
        out.note("advice", "Columns", message)


def category_advice(categories: Mapping[str, Any]) -> str:
    """The setting that adds the categories that predict the group, or nothing. `categories` is the summary's."""
    predictors = [column["column"] for column in categories["left_out"] if column["predicts"]]
    if not predictors:
        return ""
    option = as_setting("categories", [*categories["used"], *predictors])
    return f"The groups differ in {quoted(predictors)}, which the rules can use: set {option}."


def on_categories(categories: Mapping[str, Any], out: Results) -> None:
    if advice := category_advice(categories):
        out.note("info", "Unused categories", advice)
    if codes := categories["codes"]:
        out.note(
            "info",
            "Categories",
            f"Small whole numbers are used as numbers in {quoted(codes)}. List in `categories` any that are codes.",
        )


def on_compositions(compositions: Sequence[Composition], out: Results) -> None:
    for place, composition in enumerate(compositions):
        found = f"The variables {quoted(composition.parts)} sum to {composition.total:g}, so they are a composition."
        if composition.has_zeros:
            out.note("info", "Composition", f"{found} Its zeros rule out log-ratios.")
        elif place > 0:  # `clr` serves one composition
            out.note("info", "Composition", found)
        else:
            remedy = "To analyse their ratios, give each of them the transform `clr` in `transforms`."
            out.note("advice", "Composition", f"{found} {remedy}")


def on_rows(cleaned: Cleaned, out: Results) -> None:
    gaps, rows = cleaned.gaps, out.summary["rows"]
    groups = [] if cleaned.groups is None else cleaned.groups.categories
    if gone := [group for group in groups if group not in out.summary["groups"]]:
        out.note("advice", "Groups", f"Group {quoted(gone)} has no complete row and is left out. {gaps.advice()}")
    if gaps.loss > NOTABLE_LOSS:
        message = f"{gaps.loss:.0%} of the rows are incomplete and were dropped. {gaps.advice()}"
        out.note("advice", "Incomplete rows", message)
    if rows.get("incomplete"):
        out.note(
            "info",
            "Incomplete rows",
            f"The rules and the selection impute the gaps ({rows['imputed_cells']:,}) of the incomplete rows "
            f"({rows['incomplete']:,}). The other stages use complete rows.",
        )
    for message in cleaned.doubts:
        out.note("advice", "Labels", message)
    if spare := rows["unlabelled"]:
        message = f"Rows with no group ({spare:,}) are classified, not trained on."
        out.note("advice" if spare > rows["used"] else "info", "Labels", message)
    if rows["duplicates"]:
        out.note("info", "Duplicates", f"Rows that repeat an earlier row ({rows['duplicates']:,}) are kept.")


def on_repeats(cleaned: Cleaned, out: Results) -> None:
    if not (repeats := cleaned.repeats):
        return
    if repeats.are_stems:
        found = f"The IDs in '{repeats.column}' look like replicates of cases such as '{repeats.example}'."
    else:
        found = f"Some IDs in '{repeats.column}' occur more than once, such as '{repeats.example}'."
    if cleaned.table.all_blocks is not None:
        out.note(
            "info",
            "Inferred block",
            f"{found} The rows of each of the {len(repeats.cases.categories):,} cases are left out together in "
            "validation, as if you had set `block`. If the rows are independent, set `infer_block: false`.",
        )
    elif not repeats.can_block:
        out.note("advice", "IDs", f"{found} They are too few to validate by. If rows share a case, errors are too low.")
