"""From the table in the file to the rows and columns that are analysed. Nothing is imputed or trimmed here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mvflow.errors import InputError
from mvflow.tables.cells.labels import read_groups, read_labels
from mvflow.tables.cells.missing import check_for_codes, resolve_missing
from mvflow.tables.cells.numbers import NumberReader
from mvflow.tables.cleaning.assignment import assign_roles
from mvflow.tables.cleaning.blocks import Repeats, find_repeats
from mvflow.tables.cleaning.constants import gaps_by_column, without_constants
from mvflow.tables.cleaning.gaps import Gaps
from mvflow.tables.cleaning.ids import choose_id, row_index
from mvflow.tables.cleaning.roles import Role
from mvflow.tables.cleaning.summaries import check_for_summaries
from mvflow.tables.columns import find_columns, lookalikes
from mvflow.tables.raw import RawTable
from mvflow.tables.source import Source
from mvflow.tables.store import CleanTable
from mvflow.tables.transforms import apply_transforms, outside_domain
from mvflow.tables.transpose import check_for_label_row


@dataclass(frozen=True, eq=False)
class Cleaned:
    """The clean table, and the account of how it came from the file."""

    table: CleanTable
    roles: dict[str, Role]
    index: pd.Index  # of every row read
    groups: pd.Categorical | None  # of every row read
    gaps: Gaps  # those that cost a row
    gap_counts: dict[str, int]  # of every variable and category
    doubts: list[str]  # about labels
    suspects: list[str]  # about values that may be codes for a gap
    repeats: Repeats | None  # unless `block` is set


def clean(raw: RawTable, settings: Mapping[str, Any]) -> Cleaned:
    """`settings` are the clean stage's. The variables are taken out of `raw`, to free their memory."""
    missing = resolve_missing(settings.get("missing"), raw)
    named = _named_columns(raw, settings)
    labels, doubts = {}, []
    for key, read in ("group", read_groups), ("block", read_labels):
        if key in named:
            labels[key], notes = read(raw, named[key], missing, settings.get("label_case"))
            doubts += notes
    groups = labels.get("group")
    reader = NumberReader(raw, missing, settings.get("decimal"))
    used = assign_roles(reader, named, groups, settings)
    roles = used.roles
    id_column = named.get("id") or choose_id(raw, roles)
    if id_column and "id" not in named:
        roles[id_column] = Role("id", roles[id_column].reason)
    index = row_index(raw, id_column)
    source = Source(id_column, named.get("group"), missing, reader.notable_decimal, reader.units, lookalikes(roles))
    repeats = None if "block" in named else find_repeats(raw, roles, groups)
    check_for_summaries(raw, used.values)
    suspects = check_for_codes(used.values, missing)
    for name in used.values:
        del raw.columns[name]
    pa.default_memory_pool().release_unused()

    transforms = _named_transforms(settings.get("transforms") or {}, roles)
    unlabelled = np.zeros(len(index), bool) if groups is None else groups.codes < 0
    no_block = {named["block"]: (labels["block"].codes < 0) & ~unlabelled} if "block" in named else {}
    impute = settings.get("gaps") == "impute" and groups is not None
    gaps = without_constants(used, no_block, unlabelled, impute, can_impute=groups is not None)
    transforms = {name: transform for name, transform in transforms.items() if name in used.values}
    for name, transform in transforms.items():  # a row that is dropped must not stop the run
        column = used.values[name]
        used.values[name] = np.where(gaps.incomplete & outside_domain(column, transform), np.nan, column)
    gap_counts = {name: int(np.count_nonzero(column)) for name, column in gaps_by_column(used).items()}

    if repeats and repeats.can_block and settings.get("infer_block", True):
        labels["block"], named["block"] = repeats.cases, repeats.column
    kept = ~np.logical_or.reduce([unlabelled, *no_block.values()])
    spare = apply_transforms(_frame(dict(used.values), used.categories, unlabelled, index), transforms)
    values = apply_transforms(_frame(used.values, used.categories, kept, index), transforms)
    series = {
        key: pd.Series(column[kept].remove_unused_categories(), values.index, name=named[key])
        for key, column in labels.items()
    }
    levels = {name: column.categories.tolist() for name, column in used.categories.items()}
    source = replace(source, layout=raw.layout, categories=levels)
    table = CleanTable(values, series.get("group"), series.get("block"), spare, transforms, source, impute)
    return Cleaned(table, roles, index, groups, gaps, gap_counts, doubts + used.doubts, suspects, repeats)


def _named_columns(raw: RawTable, settings: Mapping[str, Any]) -> dict[str, str]:
    named = {key: raw.find(settings[key]) for key in ("id", "block", "group") if settings.get(key) is not None}
    if raw.layout == "columns":
        named.setdefault("id", next(iter(raw.columns)))
    elif "group" not in named and settings.get("header") is None:
        check_for_label_row(raw)
    if "group" in named and named["group"] in (named.get("id"), named.get("block")):
        raise InputError(f"Column '{named['group']}' is the `group`, so it cannot be the `id` or the `block` too.")
    return named


def _named_transforms(transforms: Mapping[str, str], roles: Mapping[str, Role]) -> dict[str, str]:
    named = dict(zip(find_columns(transforms, roles), transforms.values(), strict=True))
    for name in named:
        if roles[name].role not in ("variable", "excluded"):
            raise InputError(
                f"`transforms` names '{name}', which is not a variable ({roles[name].reason}). "
                "Take it out, or make the column a numeric variable."
            )
    return named


def _frame(
    values: dict[str, np.ndarray], categories: Mapping[str, pd.Categorical], rows: np.ndarray, index: pd.Index
) -> pd.DataFrame:
    """The chosen rows, with the variables as one matrix. `values` is emptied, so that no column is held twice."""
    names = list(values)
    matrix = np.empty((len(names), np.count_nonzero(rows)))
    for place, name in enumerate(names):
        matrix[place] = values.pop(name)[rows]
    frame = pd.DataFrame(matrix.T, index[rows], names, copy=False)
    for name, column in categories.items():
        frame[name] = column[rows]
    return frame
