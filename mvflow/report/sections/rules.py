"""The tables of fitted rules, and the rows that they classify. Both discriminant sections use them."""

from collections.abc import Iterator
from functools import partial

from mvflow.report.parts import SHOWN_COLUMNS, Paragraph, Part, Table, numbers, side_by_side, text
from mvflow.report.sheets import Sheet, Stage
from mvflow.words import ABSENT, capital, fixed, p_value

READINGS = {
    "coefficients": "A row goes to the group with the largest α + βᵀw + log prior, where α is the intercept. The sums "
    "can be close, so compute them from the file's digits.",
    "scaling": "The axes are scaled as by R's MASS::lda, to variance 1 within the groups.",
    "trace": "The proportion of trace is each axis's share of the separation between the groups.",
    "means": "The centre of each group.",
    "log_determinants": "Of each group's covariance matrix. Very unequal values favour QDA over LDA.",
    "radii": "The Mahalanobis distance of each group's farthest row.",
}
TITLES = {"scaling": "discriminant axes", "trace": "proportion of trace", "means": "group centres"}
NEW_ROWS = {"new_data": "new rows", "unlabelled": "rows without a group"}


def fitted_table(title: str, name: str, fits: dict[str, Sheet], folded: bool = True) -> list[Table]:
    """One of a rule's own tables, whichever they are, so that a new rule needs nothing here."""
    title = f"{title}: {TITLES.get(name, name.replace('_', ' '))}"
    if "p_value" in (sheet := next(iter(fits.values()))).header[4:] and sheet.header[1] == "estimate":
        columns = [
            text("Term", sheet["term"]),
            numbers("Estimate", sheet["estimate"]),
            numbers("Std. error", sheet["std_error"]),
            numbers("z", sheet["z"], partial(fixed, decimals=2)),
            numbers("p", sheet["p_value"], p_value),
        ]
        reading = "The terms add up to the ESP, the log odds of Y = 1. Each p is a Wald test of a zero term."
        return [Table(title, reading, columns, [sheet], folded=folded or len(sheet) > 40)]
    apart = name != "scaling" and len(fits) * (len(sheet.header) - 1) > SHOWN_COLUMNS
    layouts = [{fit: sheet} for fit, sheet in fits.items()] if apart else [fits]
    tables = [table for some in layouts for table in side_by_side(title, READINGS.get(name, ""), some, folded=folded)]
    if len(tables) > 1:
        tables[1].title += ", robust"
    if name in ("trace", "log_determinants", "radii"):  # their column names are ours, not the user's
        tables[0].columns = [c._replace(title=capital(c.title.replace("_", " "))) for c in tables[0].columns]
    return tables


def classified_rows(stage: Stage, rules: dict[str, str]) -> Iterator[Part]:
    """What the rules, given by folder and title, make of rows that they were not trained on."""
    for name, what in NEW_ROWS.items():
        sheets = {title: sheet for rule, title in rules.items() if (sheet := stage.sheet(f"{rule}/{name}", 20))}
        if sheets:
            first = next(iter(sheets.values()))
            outside = [{"true": "yes", "false": "no"}.get(cell, ABSENT) for cell in first["outside_all_regions"]]
            columns = [text(first.header[0], first[0])]
            columns += [
                text(title, [group or ABSENT for group in sheet["predicted"]], "Predicted by")
                for title, sheet in sheets.items()
            ]
            yield Table(
                f"Predicted groups of the {what}",
                "A row outside every group's jackknife region (in the first rule's variables) may belong to none "
                "of them. A dash marks an incomplete row, or regions that cannot be fitted. "
                "The files have any posteriors.",
                [*columns[:8], text("Outside all", outside)],
                list(sheets.values()),
                partial=len(columns) > 8,
            )
    if links := stage.links(*(f"models/{rule}.json" for rule in rules)):
        yield Paragraph("The fitted rules, for “mvflow predict”:", links)
