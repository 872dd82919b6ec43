"""Read and clean the user's table, and record what became of every column and row."""

import hashlib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.phrases import quoted
from mvflow.stages.results import Results
from mvflow.tables.cleaning import Cleaned, clean
from mvflow.tables.gaps import NOTABLE_LOSS
from mvflow.tables.raw import ROW_LABELS, UNNAMED, ReadOptions
from mvflow.tables.read import read_table
from mvflow.tables.roles import EMPTY, OVERRIDABLE, ROW_NAMES
from mvflow.tables.store import TABLE_FILE, CleanTable, save_clean

USUAL_CODES = [-9, -99, -999, -9999, -99999, 999, 9999, 99999]  # for a missing value


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    path = inputs["data"]
    raw = read_table(path, **{option.name: settings.get(option.name) for option in fields(ReadOptions)})
    cleaned = clean(raw, settings)
    table, gaps = cleaned.table, cleaned.gaps
    save_clean(table, out.path(TABLE_FILE))
    out.table("columns", _columns(cleaned))
    out.table("dropped", pd.DataFrame({"reason": gaps.reasons()}, cleaned.index[gaps.incomplete], dtype=str))

    duplicates = _count_duplicates(table)
    out.summary["rows"] = {
        "read": len(cleaned.index),
        "used": len(table.x),
        "dropped": len(gaps.pattern),
        "unlabelled": len(table.unlabelled),
        "duplicates": duplicates,
    }
    out.summary["variables"] = table.x.columns.tolist()
    out.summary["groups"] = {}
    if cleaned.groups is not None:
        counts = _group_counts(cleaned.groups, gaps.incomplete)
        out.table("groups", counts)
        out.summary["groups"] = counts.loc[counts["used"] > 0, "used"].to_dict()
        if len(gone := counts.index[counts["used"] == 0]):
            out.note(
                "advice",
                "Groups",
                f"Group {quoted(gone)} has no complete row and is left out. {gaps.advice()}",
            )
    with path.open("rb") as file:
        out.details["input"] = {"name": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
    out.details |= {
        "id": table.source.id,
        "group": None if table.groups is None else table.groups.name,
        "block": None if table.blocks is None else table.blocks.name,
        "transforms": table.transforms,
    }

    for message in raw.notes:
        out.note("info", "Reading", message)
    _note_columns(cleaned, out)
    _note_codes(table.x, out)
    _note_rows(cleaned, duplicates, out)


def _columns(cleaned: Cleaned) -> pd.DataFrame:
    transforms, gaps = cleaned.table.transforms, cleaned.gaps.columns
    rows = [
        (
            name,
            role.role,
            role.reason,
            transforms.get(name),
            gaps.get(name, 0) if role.role == "variable" else None,
        )
        for name, role in cleaned.roles.items()
    ]
    return pd.DataFrame(rows, columns=["column", "role", "reason", "transform", "gaps"])


def _group_counts(groups: pd.Categorical, incomplete: np.ndarray) -> pd.DataFrame:
    read, dropped = groups.value_counts(), groups[incomplete].value_counts()
    return pd.DataFrame({"read": read, "dropped": dropped, "used": read - dropped}).rename_axis("group")


def _count_duplicates(table: CleanTable) -> int:
    """Rows that repeat an earlier row's values and group."""
    mixed = np.zeros(len(table.x), np.uint64) if table.groups is None else table.groups.cat.codes.to_numpy(np.uint64)
    for column in table.x.to_numpy().T:
        mixed = pd.util.hash_array(mixed ^ (column + 0.0).view(np.uint64))  # + 0.0 turns -0.0 into 0.0
    return len(mixed) - len(pd.unique(mixed))


def _note_columns(cleaned: Cleaned, out: Results) -> None:
    unused: dict[str, list[str]] = {}
    for name, role in cleaned.roles.items():
        is_blank = role is EMPTY and name.startswith((UNNAMED, ROW_LABELS))
        if role.doubt:
            out.note("advice", "Columns", f"Column '{name}' {role.doubt}")
        elif name == ROW_LABELS and role.reason == ROW_NAMES.reason:
            out.note("info", "Columns", "The unnamed first column labels the rows.")
        elif role.role != "variable" and not role.is_set and not is_blank:
            unused.setdefault(role.reason, []).append(name)
    if unused:
        listed = "; ".join(f"{quoted(names)} ({reason})" for reason, names in unused.items())
        can_choose = unused.keys() & {role.reason for role in OVERRIDABLE}
        remedy = " To choose, set `variables`." if can_choose else ""
        out.note("info", "Columns", f"Not used as variables: {listed}.{remedy}")


def _note_codes(x: pd.DataFrame, out: Results) -> None:
    """Values such as -999 that stand far from the rest of their column."""
    values = x.to_numpy()
    suspects: dict[int, list[str]] = {}
    for extremes in values.min(axis=0), values.max(axis=0):
        for place in np.flatnonzero(np.isin(extremes, USUAL_CODES)):
            code = int(extremes[place])
            others = values[values[:, place] != code, place]
            if np.all(others / code < 0.1):
                suspects.setdefault(code, []).append(x.columns[place])
    for code, names in suspects.items():
        found = f"In {quoted(names)}, {code} is far from every other value."
        out.note("advice", "Columns", f"{found} If it marks a gap, set `missing: [{code}]`.")


def _note_rows(cleaned: Cleaned, duplicates: int, out: Results) -> None:
    gaps, table = cleaned.gaps, cleaned.table
    if gaps.loss > NOTABLE_LOSS:
        columns, restored = gaps.costliest()
        out.summary["rows"]["restore"] = {"exclude": columns, "rows": restored}
        out.note(
            "advice",
            "Incomplete rows",
            f"{gaps.loss:.0%} of the rows are incomplete and were dropped. {gaps.advice()}",
        )
    for message in cleaned.doubts:
        out.note("advice", "Labels", message)
    if spare := len(table.unlabelled):
        message = f"Rows with no group ({spare:,}) are classified, not trained on."
        out.note("advice" if spare > len(table.x) else "info", "Labels", message)
    if duplicates:
        out.note("info", "Duplicates", f"Rows that repeat an earlier row ({duplicates:,}) are kept.")
    if cleaned.repeating_id:
        out.note(
            "advice",
            "IDs",
            f"Some IDs in '{cleaned.repeating_id}' occur more than once. If such rows belong to one case, "
            "validation is too optimistic until you set `block` to this column.",
        )
