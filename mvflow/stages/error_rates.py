"""Error rates as the discriminant and selection stages write them: in files, in the summary and on the page."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from mvflow.report.parts import SHOWN_COLUMNS, Cell, Column, Table, text
from mvflow.stages.results import Results
from mvflow.stats.validation.result import ErrorRate
from mvflow.words import ABSENT, capital, fixed, interval, percent

CLOSE = 0.01  # a weighted rate this near the overall one is left to the tables

Rates = Mapping[tuple[str, str], ErrorRate]


def error_numbers(error: ErrorRate) -> dict[str, Any]:
    """For a line of a CSV file, or for the summary. What the rule lacks is left out."""
    (low, high), (weighted_low, weighted_high) = error.interval, error.weighted_interval
    numbers: dict[str, Any] = {"rows": error.rows, "errors": error.errors, "rate": error.rate, "low": low, "high": high}
    numbers |= {"weighted_rate": error.weighted_rate, "baseline": error.baseline}
    numbers |= {"weighted_low": weighted_low, "weighted_high": weighted_high, "repeats": error.repeats}
    if error.auc_interval:
        numbers |= {"auc": error.auc, "auc_low": error.auc_interval[0], "auc_high": error.auc_interval[1]}
    shares = {"sensitivity": error.sensitivity, "specificity": error.specificity}
    return numbers | {name: share for name, share in shares.items() if share is not None}


def error_table(rates: Rates, keys: list[str]) -> pd.DataFrame:
    return pd.DataFrame(map(error_numbers, rates.values()), pd.MultiIndex.from_tuples(rates, names=keys))


def write_details(rates: Rates, keys: list[str], by_group: str, confusion: str, out: Results) -> None:
    """Each group's rate, and the confusion matrices with a line for each cell that has rows."""
    out.table(by_group, pd.concat({key: error.by_group for key, error in rates.items()}, names=keys))
    cells = {key: error.confusion.stack() for key, error in rates.items()}
    out.table(confusion, pd.concat({key: rows[rows > 0].to_frame("rows") for key, rows in cells.items()}, names=keys))


def with_interval(rate: float, limits: tuple[float, float]) -> str:
    return f"{percent(rate)} (95% interval {interval(*limits)})"


def against_chance(error: ErrorRate) -> list[str]:
    """Sentences that set an error beside guessing, on the weighted scale too where that tells another story."""
    rows = error.by_group["rows"]
    largest = 1 - rows.max() / rows.sum()
    sentences = []
    is_weighted_apart = abs(error.weighted_rate - error.rate) > CLOSE
    is_baseline_apart = error.rate >= largest and abs(error.baseline - largest) > CLOSE
    if is_weighted_apart or is_baseline_apart:
        how = capital(weighting(error))
        weighted = f"{percent(error.weighted_rate)} ({interval(*error.weighted_interval)})"
        sentences.append(f"{how}, the error is {weighted}, against {percent(error.baseline)} for guessing.")
    else:
        sentences.append(f"Always choosing the largest group would miss {percent(largest)}.")
    if not beats_chance(error):
        sentences.append("So the rule is not shown to do better than guessing.")
    return sentences


def weighting(error: ErrorRate) -> str:
    return "with the groups counted equally" if error.weights.nunique() == 1 else "weighted by the priors"


def beats_chance(error: ErrorRate) -> bool:
    return error.weighted_interval[1] < error.baseline


def rate_cell(rate: float, limits: Sequence[float]) -> Cell:
    return Cell(percent(rate), [f"({interval(*limits)})"]) if pd.notna(rate) else Cell(ABSENT)


def overall_column(title: str, errors: Iterable[ErrorRate | None], over: str = "") -> Column:
    return Column(title, [rate_cell(error.rate, error.interval) if error else Cell(ABSENT) for error in errors], over)


def weighted_column(errors: Iterable[ErrorRate | None], over: str = "") -> Column:
    cells = [rate_cell(error.weighted_rate, error.weighted_interval) if error else Cell(ABSENT) for error in errors]
    return Column("Weighted", cells, over)


def auc_cell(error: ErrorRate | None) -> Cell:
    if not (error and error.auc_interval):
        return Cell(ABSENT)
    return Cell(fixed(error.auc), [f"({'–'.join(map(fixed, error.auc_interval))})"])


def by_group_table(title: str, errors: Mapping[str, ErrorRate], file: str) -> Table:
    """A line for each group, and a column for each title."""
    columns = [
        Column(name, [rate_cell(row.rate, (row.low, row.high)) for row in error.by_group.itertuples()])
        for name, error in errors.items()
    ]
    groups = text("Group", next(iter(errors.values())).groups)
    reading = "The share of each actual group that is misclassified, with its 95% interval."
    shown = columns[: SHOWN_COLUMNS - 2]
    return Table(title, reading, [groups, *shown], [file], folded=True, partial=len(shown) < len(columns))
