"""Checks of the user's tables that come before any job."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from mvflow.config import FILE_KEYS, Analysis, analysis_schema, in_setting, named
from mvflow.errors import InputError
from mvflow.runs.analysis import STAGES, why_not
from mvflow.runs.ledger import Ledger

LAYOUT = ("sheet", "header", "separator", "encoding")


def check_tables(name: str, analysis: Analysis, made_by_a_rule: Callable[[str], bool] = lambda _: False) -> None:
    """The tables exist and have the columns that the settings name. One that a rule makes may yet change."""
    for key in FILE_KEYS:
        if analysis[key] and not os.path.isfile(analysis[key]) and not made_by_a_rule(analysis[key]):
            raise in_setting(key, name, InputError(f"There is no file {analysis[key]}."))
    if not made_by_a_rule(analysis["data"]):
        _check_columns(name, analysis)


def check_not_results(name: str, analysis: Analysis, folder: Path) -> None:
    for key in FILE_KEYS:
        path = analysis[key]
        if path and any(Ledger(folder.resolve(), stage).owns(Path(path).resolve()) for stage in STAGES):
            cause = f"{path} is a result of this analysis and would be replaced. Use a copy."
            raise in_setting(key, name, InputError(cause))


def columns_of(name: str, analysis: Analysis) -> list[str]:
    from mvflow.tables.read import column_names

    try:
        return column_names(analysis["data"], **{key: analysis[key] for key in LAYOUT})
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _check_columns(name: str, analysis: Analysis) -> None:
    in_use = {key: value for key, value in analysis.items() if key not in STAGES or not why_not(key, analysis)}
    wanted = list(named("column", in_use, analysis_schema()))
    # Opening the table properly costs the import of pandas. Names that are in its first line spare us that.
    with open(analysis["data"], "rb") as file:
        fields = set(re.split(rb'[,;\t"\r\n]', file.readline(1_000_000).lower()))
    if all(column.encode(errors="replace").lower() in fields for _, column in wanted):
        return

    from mvflow.tables.columns import find_column

    columns = columns_of(name, analysis)
    for setting, column in wanted:
        try:
            find_column(column, columns)
        except InputError as error:
            raise in_setting(setting, name, error) from None
