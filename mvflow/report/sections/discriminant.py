"""The discriminant rules and their error rates."""

from collections.abc import Iterator
from typing import Any

from mvflow.phrases import counted
from mvflow.report.parts import Column, Paragraph, Part, Table, error_cell, numbers, picture, text
from mvflow.report.sections.rules import classified_rows, fitted_table
from mvflow.report.sheets import Analysis, Sheet, Stage
from mvflow.words import (
    SCHEMES,
    capital,
    clip,
    level,
    names,
    percent,
    preferred_scheme,
    rule_name,
    scheme_name,
    spell_priors,
)

TITLE = "Discriminant analysis"
FITTED, LEFT_OUT = "Fitted rows: optimistic", "Left-out rows: fair to quote"
SHOWN_RULES = 6  # across a table


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    rules = stage.details.get("rules")
    if not rules:
        return
    titles = {rule: capital(rule_name(rule)) for rule in rules}
    yield Paragraph(_introduction(stage, analysis))
    if errors := stage.sheet("errors"):
        yield from _errors(stage, analysis, errors)
    yield from picture(
        stage,
        "axes",
        "Discriminant axes",
        "The rows on the axes of LDA that best separate the groups. These are the fitted rows, so new ones will "
        "overlap somewhat more. An axis's sign means nothing, and a percentage is its share of the separation.",
    )
    most = stage.details.get("density_rows")
    yield from picture(
        stage,
        "densities",
        "Group densities of one variable",
        "Kernel densities times the priors. The maximum likelihood rule on this variable alone picks the "
        "highest curve; a gross outlier flattens its group's. To choose the variable, "
        "set `discriminant.density_variable`."
        + (f" Each density is from a sample of at most {most:,} rows." if most else ""),
    )
    yield from picture(
        stage,
        "response",
        "Logistic response plot",
        "The model fits if the steps, which are the observed shares of Y = 1 in slices of about equal size, "
        "stay near the curve. Rows with ESP ≥ 0 are allocated to Y = 1. The points are jittered."
        + " Here the groups are separated, so the curve is from Firth's fit."
        * rules.get("logistic", {}).get("firth", False),
    )
    yield from _fitted_tables(stage, rules)
    yield from classified_rows(stage, titles)
    links = stage.links(*(f"{rule}/predictions.csv" for rule in rules))
    yield Paragraph("Every row's predicted group and posteriors:", links)
    drawn = [f"{rule}/{name}.csv" for rule in rules for name in ("scores", "esp", "slices")]
    if links := stage.links(*drawn, "densities.csv"):
        yield Paragraph("The numbers behind the figures:", links)


def error_look(scheme: str) -> str:
    return "number optimistic" if scheme == "apparent" else "number"


def _introduction(stage: Stage, analysis: Analysis) -> str:
    variables, priors = stage.details["variables"], spell_priors(analysis.config["discriminant"]["priors"])
    text = f"The rules use {counted(len(variables), 'variable')}: {names(variables)}. The priors are {priors}."
    if logistic := stage.details["rules"].get("logistic"):
        text += f" The logistic rule implies the sample's proportions; its Y = 1 is {clip(logistic['positive'])}."
    if any(rule.startswith("robust_") for rule in stage.details["rules"]):
        text += " A robust rule is fitted to the bulk of each group but tested on every row, outliers included."
    return text


def held_out_share(analysis: Analysis) -> float:
    """The setting, unless blocks, which are held out whole, have moved the share."""
    tested = analysis.stages["discriminant"].sheet("errors", None).where(scheme="holdout")["rows"]
    if analysis.stages["clean"].details["block"] and tested:
        return round(int(tested[0]) / analysis.summary["rows"]["used"], 2)
    return analysis.config["discriminant"]["holdout"]


def _errors(stage: Stage, analysis: Analysis, errors: Sheet) -> Iterator[Part]:
    rules, found = list(dict.fromkeys(errors["rule"])), errors.by("rule", "scheme")
    about, folds = stage.summary["rules"], stage.details["folds"]
    schemes = {s: capital(scheme_name(s, folds)) for s in SCHEMES if s in errors["scheme"]}
    if "holdout" in schemes:
        schemes["holdout"] += f" ({level(held_out_share(analysis))})"
    labels = [
        text("Rule", [capital(rule_name(rule)) for rule in rules]),
        text("Priors", [about[rule]["priors"] for rule in rules]),
    ]
    overall, weighted = [], []
    for scheme, title in schemes.items():
        over, look = FITTED if scheme == "apparent" else LEFT_OUT, error_look(scheme)
        overall.append(Column(title, [error_cell(found.get((rule, scheme))) for rule in rules], over, look))
        rates = [about[rule]["weighted"].get(scheme) for rule in rules]
        weighted.append(numbers(title, rates, percent, over)._replace(look=look))
    reading = (
        "Each cell has the share of rows misclassified, then their count and a 95% Wilson interval. The "
        "apparent error tests a rule on the rows that it was fitted to; do not quote it as the rule's error."
    )
    if "loo" in schemes and not analysis.config["discriminant"]["refit_loo"]:
        refitted = any((rule, "loo") not in found for rule in rules)
        reading += " Where leave-one-out needs refitting, set `discriminant.refit_loo` to get it." * refitted
    if analysis.stages["clean"].details["block"]:
        reading += " The intervals treat rows as independent, so with blocks they are too narrow."
    yield Table("Overall error rates", reading, labels + overall, [errors])
    yield from picture(
        stage,
        "errors",
        "Error rates with 95% intervals",
        "All rules share the same folds. A hollow mark far left of the others shows a rule that overfits.",
    )
    yield Table(
        "Error rates weighted by the priors",
        "Each group's rate counts in proportion to its prior, not its size. The baseline is the weighted "
        "rate of always choosing the group with the largest prior; a useful rule is well below it.",
        [*labels, *weighted, numbers("Baseline", [about[rule]["baseline"] for rule in rules], percent)],
        [errors],
        folded=all(percent(row["rate"]) == percent(row["weighted_rate"]) for row in errors),
    )
    scheme = preferred_scheme(schemes)
    by_group = stage.sheet("errors_by_group", None).where(scheme=scheme)
    titles = {(rule,): capital(rule_name(rule)) for rule in rules if (rule, scheme) in found}
    yield errors_by_group(f"{schemes[scheme]} error by group", by_group, ["rule"], titles, error_look(scheme))
    yield from picture(
        stage,
        "confusion",
        "Confusion matrices",
        "Counts of rows by actual and predicted group, under the scheme that each title names."
        + " With this many groups, only the two best rules are drawn."
        * (len(analysis.summary["groups"]) > 8 and len(titles) > 2),
    )
    yield Paragraph("The confusion matrix of every rule and scheme:", stage.links("confusion.csv"))


def errors_by_group(title: str, sheet: Sheet, keys: list[str], titles: dict[Any, str], look: str = "number") -> Table:
    """A line for each group, and a column for each of `titles`, which are by the values of the `keys`."""
    groups, found = list(dict.fromkeys(sheet["group"])), sheet.by(*keys, "group")
    columns = [
        Column(name, [error_cell(found.get((*key, group))) for group in groups], look=look)
        for key, name in titles.items()
    ]
    return Table(
        title,
        "The share of each actual group that is misclassified, with its count and 95% Wilson interval.",
        [text("Group", groups), *columns[:SHOWN_RULES]],
        [sheet],
        partial=len(columns) > SHOWN_RULES,
        folded=len(groups) > 8,
    )


def _fitted_tables(stage: Stage, rules: dict[str, Any]) -> Iterator[Table]:
    """Each rule's tables, with its robust version beside it. A table that rules share is shown once."""
    tables: dict[tuple[str, str], dict[str, Sheet]] = {}
    for rule, about in rules.items():
        plain = rule.removeprefix("robust_")
        for name in about["tables"]:
            fit = "classical" if rule == plain else "robust"
            if sheet := stage.sheet(f"{rule}/{name}"):
                tables.setdefault((plain, name), {})[fit] = sheet
    seen: list[object] = []
    for (rule, name), fits in sorted(tables.items(), key=lambda item: item[0][0] != "logistic"):
        if any(sheet.rows not in seen for sheet in fits.values()):
            seen += [sheet.rows for sheet in fits.values()]
            is_main = (rule, name) in (("logistic", "coefficients"), ("lda", "scaling"))
            title = capital(rule_name(rule)) + " (Firth's fit)" * rules.get(rule, {}).get("firth", False)
            yield from fitted_table(title, name, dict(sorted(fits.items())), not is_main)
