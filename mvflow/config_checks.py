"""Checks an analysis's settings against its tables, before any job."""

import os
from collections.abc import Iterable

from mvflow.config import FILE_KEYS, Analysis, analysis_schema, in_setting, named
from mvflow.errors import InputError
from mvflow.stages.catalog import STAGES
lazy from mvflow.tables.raw import RawTable
lazy from mvflow.tables.read import READERS, preview

MOST_BYTES_PREVIEWED = 5_000_000  # of a table that must be read whole; a larger one is left to its jobs


def check_tables(name: str, analysis: Analysis, at_hand: Iterable[str] = FILE_KEYS) -> None:
    """The tables of the settings in `at_hand` exist, and have the columns that the other settings name."""
    keys = [key for key in at_hand if analysis[key]]
    for key in keys:
        if not os.path.isfile(analysis[key]):
            raise in_setting(key, name, InputError(f"There is no file {analysis[key]}."))
    if all(key in keys for key in STAGES["clean"].files if analysis[key]):
        _check_columns(name, analysis)


def preview_of(name: str, analysis: Analysis) -> RawTable:
    try:
        return preview(analysis["data"], analysis, analysis["samples"])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _check_columns(name: str, analysis: Analysis) -> None:
    in_use = {key: value for key, value in analysis.items() if key not in STAGES or not STAGES[key].why_not(analysis)}
    wanted = list(named("column", in_use, analysis_schema()))
    if not wanted or _is_slow_to_preview(analysis):
        return
    table = preview_of(name, analysis)
    for setting, column in wanted:
        try:
            table.find(column)
        except InputError as error:
            raise in_setting(setting, name, error) from None


def _is_slow_to_preview(analysis: Analysis) -> bool:
    is_read_whole = os.path.splitext(analysis["data"])[1].lower() in READERS or analysis["layout"] == "columns"
    return is_read_whole and os.path.getsize(analysis["data"]) > MOST_BYTES_PREVIEWED
