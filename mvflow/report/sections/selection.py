"""Variable selection and the nested errors."""

from collections.abc import Iterator
from functools import partial

from mvflow.phrases import counted
from mvflow.report.parts import Cell, Column, Paragraph, Part, Table, error_cell, numbers, picture, text
from mvflow.report.sections.discriminant import errors_by_group
from mvflow.report.sections.rules import classified_rows, fitted_table
from mvflow.report.sheets import Analysis, Sheet, Stage
from mvflow.words import fixed, names, p_value, percent, priors_name, scheme_name, search_name, whole

TITLE = "Variable selection"
SEARCHED, NESTED = "In the search: optimistic", "Nested: fair to quote"


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    searches = {
        (rule, direction): search
        for rule, directions in stage.summary.get("selection", {}).items()
        for direction, search in directions.items()
    }
    if not searches:
        return
    titles = {key: search_name(*key) for key in searches}
    paths, nested = stage.sheet("paths", None), stage.sheet("nested")
    chosen, found = paths.where(chosen="true").by("rule", "direction"), nested.by("rule", "direction")
    folds = analysis.stages["discriminant"].details["folds"]
    schemes = stage.details["schemes"]
    about = [
        Cell(titles[key], [*_criterion(search["criterion"], schemes[key[0]], folds), priors_name(search["priors"])])
        for key, search in searches.items()
    ]
    kept = [Cell(counted(len(s["selected"]), "variable"), [names(s["selected"], 30)]) for s in searches.values()]
    columns = [
        Column("Search", about, look="text whole"),
        Column("Selected", kept, look="text"),
    ]
    if nested:
        columns.append(Column("Overall", [error_cell(found.get(key)) for key in searches], NESTED))
        for title, name in ("Weighted", "weighted_rate"), ("Baseline", "baseline"):
            columns.append(numbers(title, [found.get(key, {}).get(name) for key in searches], percent, NESTED))
    columns.append(_searched("Overall", [chosen[key]["rate"] for key in searches]))
    yield Table(
        "Selected variables and their errors",
        "The error that a search saw is optimistic, because the subset was picked to do well on those rows. "
        + (
            f"The nested error repeats the whole search inside each of {folds} folds, and is the one to publish. "
            "The baseline goes with the rate weighted by the priors."
            if nested
            else "Do not publish it: the nested error (setting `selection.nested`) is the fair one."
        ),
        columns,
        [paths, nested],
    )
    yield from picture(
        stage,
        "paths",
        "Selection paths",
        "The error of each subset that a search visited. "
        + (
            "The search went by Wilks' Λ, and ended at the chosen subset."
            if analysis.config["selection"]["criterion"] == "wilks"
            else "The chosen one is the smallest within one standard error of the best."
        )
        + " The nested error is drawn at the chosen size." * bool(nested),
    )
    yield from picture(
        stage,
        "frequency",
        "Selection frequencies",
        "How often each variable was chosen when the search was repeated in the folds. One that is chosen only "
        "now and then is not a stable finding.",
    )
    if by_group := stage.sheet("nested_by_group", None):
        validated = {key: title for key, title in titles.items() if key in found}
        yield errors_by_group("Nested error by group", by_group, ["rule", "direction"], validated)
    for (rule, direction), title in titles.items():
        yield _path(title, paths.where(rule=rule, direction=direction))
        if coefficients := stage.sheet(f"{rule}_{direction}/coefficients"):
            fit = "robust" if rule.startswith("robust_") else "classical"
            yield from fitted_table(title, "coefficients", {fit: coefficients})
    yield from classified_rows(stage, {"_".join(key): title for key, title in titles.items()})
    if links := stage.links("frequency.csv", "nested_confusion.csv"):
        yield Paragraph("The frequencies, and the nested confusion matrices:", links)


def _criterion(criterion: str, scheme: str, folds: int) -> list[str]:
    error = f"{scheme_name(scheme, folds)} error"
    return ["by Wilks' Λ", f"path with {error}s"] if criterion == "wilks" else [f"by {error}"]


def _searched(title: str, rates: list[str]) -> Column:
    return numbers(title, rates, percent, SEARCHED)._replace(look="number optimistic")


def _path(title: str, path: Sheet) -> Table:
    steps = text("Step", [change or "start" for change in path["change"]])
    marked = [cell._replace(strong=row["chosen"] == "true") for cell, row in zip(steps.cells, path, strict=True)]
    columns = [
        steps._replace(cells=marked),
        numbers("Variables", path["size"], whole),
        numbers("Errors", path["errors"], whole, SEARCHED)._replace(look="number optimistic"),
        _searched("Overall", path["rate"]),
        _searched("Weighted", path["weighted_rate"]),
        numbers("Wilks' Λ", path["wilks_lambda"]),
    ]
    if "f" in path.header:
        columns += [
            numbers("F", path["f"], partial(fixed, decimals=2)),
            numbers("p", path["p_value"], p_value),
        ]
    reading = "The subsets in the order visited. Bold marks the step that gave the chosen one."
    return Table(f"Path of {title}", reading, columns, [path], folded=True)
