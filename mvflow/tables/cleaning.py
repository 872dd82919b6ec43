"""From the table in the file to the rows and variables that are analysed. Nothing is imputed or trimmed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stats.core.limits import MAX_VARIABLES
from mvflow.stats.core.scatter import is_constant
from mvflow.tables.columns import find_column, find_columns, lookalikes
from mvflow.tables.gaps import Gaps
from mvflow.tables.labels import as_text, read_groups, read_labels, row_index
from mvflow.tables.missing import resolve_missing
from mvflow.tables.numbers import NumberReader
from mvflow.tables.raw import RawTable
from mvflow.tables.roles import NAMED_ID, SUBJECTS, Role, choose_id, infer_role, numbers_subjects
from mvflow.tables.source import Source
from mvflow.tables.store import CleanTable
from mvflow.tables.summaries import check_for_summaries
from mvflow.tables.transforms import apply_transforms


@dataclass(frozen=True, eq=False)
class Cleaned:
    """The clean table, and the account of how it came from the file."""

    table: CleanTable
    roles: dict[str, Role]
    index: pd.Index  # of every row read
    groups: pd.Categorical | None  # of every row read
    gaps: Gaps
    doubts: list[str]
    repeating_id: str | None  # a column that could be the block


def clean(raw: RawTable, settings: Mapping[str, Any]) -> Cleaned:
    """`settings` are the clean stage's. The variables are taken out of `raw`, to free their memory."""
    missing = resolve_missing(settings.get("missing"), raw)
    named = {
        key: find_column(settings[key], raw.columns)
        for key in ("id", "block", "group")
        if settings.get(key) is not None
    }
    if named.get("group", 0) in (named.get("id"), named.get("block")):
        raise InputError(f"Column '{named['group']}' is the `group`, so it cannot be the `id` or the `block` too.")
    labels, doubts = {}, []
    for key, read in ("group", read_groups), ("block", read_labels):
        if key in named:
            labels[key], notes = read(raw, named[key], missing, settings.get("label_case"))
            doubts += notes
    groups = labels.get("group")

    reader = NumberReader(raw, missing, settings.get("decimal"))
    roles, values = _assign_roles(reader, named, settings)
    if groups is not None and settings.get("variables") is None:
        for name in [
            name for name in values if numbers_subjects(values[name], groups.codes, reader.coded_values(name))
        ]:
            roles[name] = SUBJECTS
            del values[name]
    id_column = named.get("id") or choose_id(raw, roles)
    if id_column and "id" not in named:
        roles[id_column] = Role("id", roles[id_column].reason)
    index = row_index(raw, id_column)
    source = Source(id_column, named.get("group"), missing, reader.notable_decimal, reader.units, lookalikes(roles))
    repeating = _repeating_id(raw, roles) if "block" not in named else None
    check_for_summaries(raw, values)
    for name in values:
        del raw.columns[name]
    pa.default_memory_pool().release_unused()

    transforms = _named_transforms(settings.get("transforms") or {}, roles)
    unlabelled = np.zeros(len(index), bool) if groups is None else groups.codes < 0
    needed = {named["block"]: (labels["block"].codes < 0) & ~unlabelled} if "block" in named else {}
    gaps = _without_constants(values, roles, needed, unlabelled)
    if not values:
        raise InputError(_nothing_to_analyse(roles))
    transforms = {name: transform for name, transform in transforms.items() if name in values}
    complete = ~gaps.incomplete

    used = complete & ~unlabelled
    spare = apply_transforms(_frame(dict(values), complete & unlabelled, index), transforms)
    x = apply_transforms(_frame(values, used, index), transforms)
    kept = {
        key: pd.Series(column[used].remove_unused_categories(), x.index, name=named[key])
        for key, column in labels.items()
    }
    table = CleanTable(x, kept.get("group"), kept.get("block"), spare, transforms, source)
    return Cleaned(table, roles, index, groups, gaps, doubts, repeating)


def _assign_roles(
    reader: NumberReader, named: Mapping[str, str], settings: Mapping[str, Any]
) -> tuple[dict[str, Role], dict[str, np.ndarray]]:
    """Every column's role, and the values of the variables, in the order of `variables` or of the file."""
    columns = reader.table.columns
    listed = None if settings.get("variables") is None else find_columns(settings["variables"], columns)
    given = dict.fromkeys(listed or [], Role("variable", "listed in `variables`", is_set=True))
    excluded = find_columns(settings.get("exclude") or [], columns)
    given |= dict.fromkeys(excluded, Role("excluded", "listed in `exclude`", is_set=True))
    for key, name in named.items():
        if name in given and given[name].role == "variable":
            raise InputError(f"Column '{name}' is the `{key}`, so it cannot be among the `variables` too.")
        given[name] = Role(key, f"set as `{key}`", is_set=True)

    roles, values = {}, {}
    for name in columns:
        role, numbers = (given[name], None) if name in given else infer_role(reader, name)
        if listed is not None and name not in given:
            unlisted = Role("excluded", "not in `variables`", is_set=True)
            role = unlisted if role.role == "variable" else replace(role, doubt="")
        roles[name] = role
        if role.role == "variable":
            values[name] = reader.variable(name, numbers)
    if len(values) > MAX_VARIABLES:
        raise InputError(
            f"{len(values):,} variables are past the limit of {MAX_VARIABLES:,}. List fewer in `variables`."
        )
    return roles, values if listed is None else {name: values[name] for name in listed if name in values}


def _repeating_id(raw: RawTable, roles: Mapping[str, Role]) -> str | None:
    """An ID that several rows share. Validation that splits such rows is too optimistic."""
    for name, role in roles.items():
        if role.role == "id" or role in (NAMED_ID, SUBJECTS):
            ids = as_text(raw.columns[name])
            ids = ids.filter(pc.not_equal(ids, ""))
            if 1 < pc.count_distinct(ids).as_py() < len(ids):
                return name
    return None


def _named_transforms(transforms: Mapping[str, str], roles: Mapping[str, Role]) -> dict[str, str]:
    named = dict(zip(find_columns(transforms, roles), transforms.values(), strict=True))
    for name in named:
        if roles[name].role not in ("variable", "excluded"):
            raise InputError(
                f"`transforms` names '{name}', which is not a variable ({roles[name].reason}). "
                "Take it out, or list the column in `variables`."
            )
    return named


def _without_constants(
    values: dict[str, np.ndarray],
    roles: dict[str, Role],
    needed: dict[str, np.ndarray],
    unlabelled: np.ndarray,
) -> Gaps:
    """Take the constant columns out of `values`, and give the gaps of the rest.

    A gap in a column that is not used must not cost a row. So columns that are constant as read go first, and
    a column that is constant on the complete rows gives back the rows that only it lacked.
    """

    def set_aside(rows: np.ndarray, reason: str, among: list[str]) -> None:
        for name in among:
            column = values[name] if rows.all() else values[name][rows]
            low, high = np.fmin.reduce(column, initial=np.inf), np.fmax.reduce(column, initial=-np.inf)
            if low > high or is_constant(low, high):
                roles[name] = Role("empty", "no values") if low > high else Role("constant", reason)
                del values[name]

    def find_gaps() -> Gaps:
        return Gaps.of({name: np.isnan(column) for name, column in values.items()} | needed, len(unlabelled))

    if np.count_nonzero(~unlabelled) < 2:
        raise InputError("The table has only one row to analyse. Check the file, and the `header` setting.")
    set_aside(~unlabelled, "the same value in every row", list(values))
    gaps = find_gaps()
    gaps.check()
    while gaps.incomplete.any():
        rows = ~gaps.incomplete & ~unlabelled
        if np.count_nonzero(rows) < 2:
            raise InputError(f"Fewer than two rows are complete and have a group. {gaps.advice()}")
        before = len(values)
        # Columns with gaps go first: the rows that they give back can make the others vary.
        set_aside(rows, "the same value in every complete row", [name for name in values if name in gaps.columns])
        if len(values) == before:
            set_aside(rows, "the same value in every complete row", list(values))
            break
        gaps = find_gaps()
    return gaps


def _frame(values: dict[str, np.ndarray], rows: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """The chosen rows as one matrix. `values` is emptied on the way, so that no column is held twice."""
    names = list(values)
    matrix = np.empty((len(names), np.count_nonzero(rows)))
    for place, name in enumerate(names):
        matrix[place] = values.pop(name)[rows]
    return pd.DataFrame(matrix.T, index[rows], names, copy=False)


def _nothing_to_analyse(roles: Mapping[str, Role]) -> str:
    columns = quoted([f"{name}: {role.reason}" for name, role in roles.items()])
    return (
        f"No column is a numeric variable that varies. The columns are {columns}. If they were split or "
        "named wrongly, set `separator` or `header`. A column of categories is used if it is listed in "
        "`variables`, and they are numbers, yes and no, or true and false."
    )
