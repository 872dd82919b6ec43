"""Every column's role, from the settings or else inferred, and the values of those that are used."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.stats.core.limits import MAX_VARIABLES
from mvflow.tables.cells.labels import read_category
from mvflow.tables.cells.numbers import NumberReader
from mvflow.tables.cleaning.ids import numbers_subjects
from mvflow.tables.cleaning.roles import SUBJECTS, Role, holds_levels, infer_role

LISTED = Role("variable", "listed in `variables`", is_set=True)
LISTED_TEXT = Role("category", "text listed in `variables`", is_set=True)
CATEGORY = Role("category", "listed in `categories`", is_set=True)
EXCLUDED = Role("excluded", "listed in `exclude`", is_set=True)
UNLISTED = Role("excluded", "not in `variables`", is_set=True)
FROM_SAMPLES = Role("excluded", "in the samples sheet")


@dataclass(eq=False)
class Assignment:
    roles: dict[str, Role] = field(default_factory=dict)
    values: dict[str, np.ndarray] = field(default_factory=dict)  # in the order of `variables`, or of the file
    categories: dict[str, pd.Categorical] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)


def assign_roles(
    reader: NumberReader, named: Mapping[str, str], groups: pd.Categorical | None, settings: Mapping[str, Any]
) -> Assignment:
    """`named` has the columns that are set as the group, the ID and the block."""
    table, result = reader.table, Assignment()
    listed = None if settings.get("variables") is None else table.find_all(settings["variables"])
    given = _given_roles(reader, named, listed or [], settings)
    for name in table.columns:
        role, numbers = (given[name], None) if name in given else infer_role(reader, name)
        if role == LISTED and holds_levels(reader, name, numbers := reader.read(name)):
            role = LISTED_TEXT
        elif name not in given and listed is not None:
            role = UNLISTED if role.role == "variable" else replace(role, doubt="")
        elif name not in given and name in table.joined and role.role == "variable":
            role = FROM_SAMPLES

        if role.role == "category":
            result.categories[name], doubts = read_category(table, name, reader.missing, settings.get("label_case"))
            result.doubts += doubts
        elif role.role == "variable":
            values = reader.variable(name, numbers)
            is_inferred = not role.is_set
            if is_inferred and groups is not None and numbers_subjects(values, groups.codes, reader.coded_values(name)):
                role = SUBJECTS
            else:
                result.values[name] = values
        result.roles[name] = role
    if len(result.values) > MAX_VARIABLES:
        raise InputError(
            f"{len(result.values):,} variables are past the limit of {MAX_VARIABLES:,}. List fewer in `variables`."
        )
    if listed is not None:
        result.values = {name: result.values[name] for name in listed if name in result.values}
    return result


def _given_roles(
    reader: NumberReader, named: Mapping[str, str], listed: list[str], settings: Mapping[str, Any]
) -> dict[str, Role]:
    """`exclude` wins over `categories`, and that over `variables`."""
    given = dict.fromkeys(listed, LISTED)
    given |= dict.fromkeys(reader.table.find_all(settings.get("categories") or []), CATEGORY)
    given |= dict.fromkeys(reader.table.find_all(settings.get("exclude") or []), EXCLUDED)
    for key, name in named.items():
        if given.get(name) in (LISTED, CATEGORY):
            setting = "variables" if given[name] == LISTED else "categories"
            raise InputError(f"Column '{name}' is the `{key}`, so it cannot be among the `{setting}` too.")
        given[name] = Role(key, f"set as `{key}`", is_set=True)
    return given
