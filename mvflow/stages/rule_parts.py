"""The page's account of fitted rules, and of the rows that they classify. A new rule needs nothing here."""

from collections.abc import Iterator, Mapping

import pandas as pd

from mvflow.report.parts import SHOWN_COLUMNS, Paragraph, Part, Table, numbers, text
from mvflow.stages.classify import Published
from mvflow.stats.discriminant.rules.logistic import LogisticFit
from mvflow.words import ABSENT, capital, clip, p_value, whole

OTHER_ROWS = {"new_data": "new rows", "unlabelled": "rows without a group"}
SHOWN_PREDICTIONS = 20
HEADINGS = {
    "set_aside": "set aside",
    "log_determinant": "log determinant",
    "singular_value": "singular value",
    "proportion_of_trace": "proportion of trace",
}


def fitted_tables(published: Mapping[str, Published], names: Mapping[str, str]) -> Iterator[Table]:
    """The tables of the rules, by title. A kind of table that several rules have is shown for the first."""
    shown: set[str] = set()
    odds_ratios_first = sorted(published.items(), key=lambda item: not isinstance(item[1].fit, LogisticFit))
    for title, rule in odds_ratios_first:
        if isinstance(rule.fit, LogisticFit):
            yield _odds_ratios(title, rule.fit, rule.folder, names)
            continue
        for name, table in rule.fit.tables().items():
            if name not in shown:
                shown.add(name)
                reading = (getattr(type(rule.fit), name).__doc__ or "").partition("\n")[0]
                yield _any_table(f"{title}: {name.replace('_', ' ')}", reading, table, f"{rule.folder}/{name}", names)


def _any_table(title: str, reading: str, table: pd.DataFrame, file: str, names: Mapping[str, str]) -> Table:
    columns = [text(capital(str(table.index.name or "")), (names.get(row, row) for row in table.index))]
    for name, values in table.iloc[:, :SHOWN_COLUMNS].items():
        heading, kind = str(names.get(name, HEADINGS.get(name, name))), values.dtype.kind
        columns.append(
            numbers(heading, values, whole if kind == "i" else None) if kind in "fi" else text(heading, values)
        )
    return Table(title, reading, columns, [f"{file}.csv"], folded=True, partial=table.shape[1] > SHOWN_COLUMNS)


def _odds_ratios(title: str, fit: LogisticFit, folder: str, names: Mapping[str, str]) -> Table:
    terms = fit.coefficients.join(fit.odds_ratios.drop(columns="p_value"))
    columns = [
        text("Term", (names.get(term, term) for term in terms.index)),
        numbers("Odds ratio", terms["odds_ratio"], _ratio),
        numbers("From", terms["low"], _ratio, "95% interval"),
        numbers("To", terms["high"], _ratio, "95% interval"),
        numbers("p", terms["p_value"], p_value),
        numbers("Estimate", terms["estimate"], over="Log odds"),
        numbers("Std. error", terms["std_error"], over="Log odds"),
    ]
    how = "from the profile likelihood" if fit.inference == "profile" else "Wald's"
    reading = (
        f"How many times the odds of {clip(str(fit.positive))} grow with one unit of a variable, the others held "
        f"fixed. The intervals and p-values are {how}."
    )
    files = [f"{folder}/odds_ratios.csv", f"{folder}/coefficients.csv"]
    return Table(f"{title}: odds ratios", reading, columns, files, folded=True)


def _ratio(value: float | None) -> str:
    return ABSENT if value is None or pd.isna(value) else f"{value:#.3g}".removesuffix(".").replace("inf", "∞")


def classified_rows(published: Mapping[str, Published], identifier: str | None) -> Iterator[Part]:
    """What the rules, by title, make of rows that they were not trained on, and where they are saved."""
    for name, what in OTHER_ROWS.items():
        tables = {title: rule.classified[name] for title, rule in published.items() if name in rule.classified}
        if all(table["incomplete"].all() for table in tables.values()):
            continue
        heads = {title: table.head(SHOWN_PREDICTIONS) for title, table in tables.items()}
        first = next(iter(heads.values()))
        classes = [text(title, head["predicted"].fillna(ABSENT), "Predicted by") for title, head in heads.items()]
        unusual = first["outside_all_regions"].map({True: "yes", False: "no"}).fillna(ABSENT)
        yield Table(
            f"Predicted groups of the {what}",
            "An unusual row lies outside the region of every group, and may belong to none. A dash marks a row with a "
            "gap. The files also have the posteriors.",
            [text(identifier or "Row", first.index), *classes[:SHOWN_COLUMNS], text("Unusual", unusual)],
            [f"{rule.folder}/{name}.csv" for rule in published.values()],
            folded=True,
            partial=len(first) < len(next(iter(tables.values()))),
        )
    models = [f"models/{rule.folder}.json" for rule in published.values()]
    yield Paragraph("The fitted rules, for “mvflow predict”:", models, folded=True)
