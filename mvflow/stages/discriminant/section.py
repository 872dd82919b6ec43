"""The report's account of the rules: one answer, and then what a paper needs beside it."""

from collections.abc import Iterator, Mapping

from mvflow.report.parts import Cell, Column, Paragraph, Part, Picture, Table, numbers, text
from mvflow.report.section import Section
from mvflow.stages.classify import Published
from mvflow.stages.discriminant import findings, methods
from mvflow.stages.discriminant.validate import Validation
from mvflow.stages.error_rates import auc_cell, by_group_table, overall_column, rate_cell, weighted_column
from mvflow.stages.inputs import shown_names
from mvflow.stages.new_data import NewData
from mvflow.stages.rule_parts import classified_rows, fitted_tables
from mvflow.stages.training import Training
from mvflow.stats.validation.result import ErrorRate
from mvflow.words import ABSENT, capital, clip, percent, rule_phrase, scheme_name, spell_priors

MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
}
TERMS = {
    "cross-validation": "each row is classified by a rule that was fitted without it",
    "leave-one-out": "cross-validation that leaves out one row at a time",
    "holdout": "a test on rows that were set aside once",
    "AUC": "the area under the ROC curve, from 0.5 for guessing to 1 for a perfect ranking of the rows",
    "prior": "how common a group is taken to be",
    "sensitivity": "the share of the positive group that is found",
    "specificity": "the share of the other group that is cleared",
    "predictive value": "the share of positive, or negative, calls that are right",
    "posterior": "a row's probability of belonging to a group",
}


def section(
    training: Training, published: Mapping[str, Published], validation: Validation, new: NewData | None
) -> Section:
    found = Section("Classification", leads=True, terms=dict(TERMS))
    if not published:
        return found
    answer = validation.answer
    quoted = published[answer.rule.name] if answer else next(iter(published.values()))
    found.findings = [findings.answer(answer, training, validation.folds) if answer else findings.no_answer(quoted)]
    if new:
        found.findings.append(" ".join(findings.new_rows(quoted, new, training)))
    for rule in published.values():
        found.terms |= rule.fit.rule.terms
    found.parts = list(_parts(training, published, validation))
    found.methods = list(methods.sentences(found, training, published, validation))
    return found


def _parts(training: Training, published: Mapping[str, Published], validation: Validation) -> Iterator[Part]:
    answer, two_groups = validation.answer, len(training.sample.groups) == 2
    if answer and two_groups:
        yield _as_a_test(answer, published[answer.rule.name].test, validation.folds)
    if validation.rates:
        yield _compared(training, published, validation)
    if answer:
        errors = {capital(error.rule.title): error for error in validation.under(answer.scheme).values()}
        yield by_group_table("Error by group", errors, "errors_by_group.csv")
    yield from _pictures(validation, two_groups)
    by_title = {capital(rule.fit.rule.title): rule for rule in published.values()}
    yield from fitted_tables(by_title, shown_names(training.clean))
    yield from classified_rows(by_title, training.clean.source.id)
    files = [f"{name}/predictions.csv" for name in published]
    yield Paragraph("Every row's predicted group:", [*files, "confusion.csv", "imputed.csv"], folded=True)


def _as_a_test(answer: ErrorRate, test: ErrorRate | None, folds: int) -> Table:
    columns = [text("Measure", [*MEASURES.values(), "AUC"])]
    for title, error in {"Left-out rows": answer, "Test set": test}.items():
        if error and (measures := error.diagnostics) is not None:
            cells = [rate_cell(row.estimate, (row.low, row.high)) for row in measures.loc[list(MEASURES)].itertuples()]
            columns.append(Column(title, [*cells, auc_cell(error)]))
    rows = answer.by_group["rows"]
    return Table(
        f"{capital(rule_phrase(answer.rule.title))} as a test for {clip(str(answer.positive))}",
        f"With 95% intervals, by {findings.how_tested(answer, folds)}. The predictive values hold where the positive "
        f"group is as common as here ({percent(rows[answer.positive] / rows.sum())}). To make the other group the "
        "positive one, set `discriminant.positive`.",
        columns,
        ["diagnostics.csv"],
    )


def _compared(training: Training, published: Mapping[str, Published], validation: Validation) -> Table:
    def under(scheme: str) -> list[ErrorRate | None]:
        return [validation.rates.get((name, scheme)) for name in published]

    def title(scheme: str) -> str:
        return capital(scheme_name(scheme, validation.folds))

    answer, schemes = validation.answer, [scheme for scheme in training.settings["schemes"] if any(under(scheme))]
    rules = [
        Cell(capital(rule.fit.rule.title), strong=bool(answer and name == answer.rule.name))
        for name, rule in published.items()
    ]
    columns = [Column("Rule", rules, look="text")]
    priors = spell_priors(training.settings["priors"])
    reading = f"Shares of the rows misclassified, with 95% intervals. The priors are {priors}."
    if answer:
        main, over = under(answer.scheme), title(answer.scheme)
        columns.append(overall_column("Error", main, over))
        if any(error and percent(error.rate) != percent(error.weighted_rate) for error in main):
            columns.append(weighted_column(main, over))
            reading += " The weighted error counts each group by its prior, in the same way for every rule."
        columns.append(Column("AUC", [auc_cell(error) for error in main], over))
        reading += " Quote the rule in bold, which was fixed beforehand. The lowest of several errors is partly luck."
        schemes.remove(answer.scheme)
    if any(rule.test for rule in published.values()):
        columns.append(overall_column("Test set", [rule.test for rule in published.values()]))
    for scheme in sorted(schemes, key=lambda scheme: scheme == "apparent"):
        column = numbers(title(scheme), [error.rate if error else None for error in under(scheme)], percent)
        if scheme == "apparent":
            column.look = "optimistic"
            reading += " The apparent error is on the fitted rows, and too low."
        columns.append(column)
    shown = [column for column in columns if any(cell.text != ABSENT for cell in column.cells)]
    return Table("The rules compared", reading, shown, ["errors.csv"])


def _pictures(validation: Validation, two_groups: bool) -> Iterator[Picture]:
    quoted = validation.answer
    averaged = " With repeated folds they are rounded means." if quoted and quoted.repeats > 1 else ""
    yield Picture(
        "roc",
        "ROC curves",
        "What each threshold on the posterior gains in sensitivity and costs in specificity, on left-out rows.",
        folded=not two_groups,
    )
    rows = "left-out" if quoted else "fitted"
    reading = f"Counts of {rows} rows by actual and predicted group.{averaged}"
    yield Picture("confusion", "Confusion matrix", reading, folded=two_groups)
    yield Picture(
        "axes",
        "Discriminant axes",
        "The rows in the directions that best separate the groups. These are the fitted rows, so new ones will overlap "
        "more. A percentage is an axis's share of the separation.",
        folded=two_groups,
    )
    yield Picture(
        "errors",
        "Error rates with 95% intervals",
        "A hollow mark far left of the others shows a rule that overfits.",
        folded=True,
    )
    yield Picture(
        "densities",
        "Group densities of one variable",
        "Kernel densities times the priors. A rule on this variable alone picks the highest curve. To choose the "
        "variable, set `discriminant.density_variable`.",
        folded=True,
    )
    yield Picture(
        "response",
        "Logistic response plot",
        "The model fits if the steps, the observed shares of Y = 1 in slices of the rows, stay near the curve.",
        folded=True,
    )
