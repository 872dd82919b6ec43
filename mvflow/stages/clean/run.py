"""Read and clean the user's table, and record what became of every column and row."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.stages.clean import notes
from mvflow.stages.clean.section import section
from mvflow.stages.results import Results
from mvflow.tables.cleaning.clean import Cleaned, clean
from mvflow.tables.cleaning.compositions import find_compositions
from mvflow.tables.cleaning.gaps import NOTABLE_LOSS
from mvflow.tables.cleaning.unused import left_out_categories, small_codes
from mvflow.tables.raw import ReadOptions
from mvflow.tables.read import read_samples, read_table
from mvflow.tables.samples import join_samples
from mvflow.tables.store import TABLE_FILE, Rows, save_clean


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    raw = read_table(inputs["data"], ReadOptions.of(settings))
    if "samples" in inputs:
        sheet = read_samples(inputs["samples"], settings.get("samples_reading"))
        settings = {**settings, "id": join_samples(raw, sheet, settings.get("id"))}
    try:
        cleaned = clean(raw, settings)
    except InputError as error:  # a line that was skipped or misjudged may be the cause
        raise InputError(" ".join([str(error), *raw.notes[:2]])) from None
    table = cleaned.table
    save_clean(table, out.path(TABLE_FILE))
    tables = _tables(cleaned)
    for name, content in tables.items():
        out.table(name, content)

    left_out = left_out_categories(raw, cleaned, settings.get("label_case"))
    codes = small_codes(cleaned)
    compositions = find_compositions(table.values[[name for name in table.variables if name not in table.transforms]])
    out.summary["rows"] = _count_rows(cleaned)
    out.summary["variables"] = table.variables
    out.summary["groups"] = tables["groups"]["used"].loc[lambda used: used > 0].to_dict() if "groups" in tables else {}
    out.summary["categories"] = {"used": table.categories, "left_out": list(map(asdict, left_out)), "codes": codes}
    out.details |= {
        "input": _fingerprint(inputs["data"]),
        "samples": _fingerprint(inputs["samples"]) if "samples" in inputs else None,
        "id": table.source.id,
        "group": table.source.group,
        "block": None if table.all_blocks is None else table.all_blocks.name,
        "transforms": table.transforms,
    }

    for message in raw.notes:
        out.note("info", "Reading", message)
    notes.on_columns(cleaned, out)
    notes.on_categories(out.summary["categories"], out)
    notes.on_compositions(compositions, out)
    notes.on_rows(cleaned, out)
    notes.on_repeats(cleaned, out)
    out.section = section(cleaned, out.summary, tables)


def _fingerprint(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        return {"name": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def _columns(cleaned: Cleaned) -> pd.DataFrame:
    transforms, gaps = cleaned.table.transforms, cleaned.gap_counts
    rows = [
        (name, role.role, role.reason, transforms.get(name), gaps.get(name)) for name, role in cleaned.roles.items()
    ]
    return pd.DataFrame(rows, columns=["column", "role", "reason", "transform", "gaps"])


def _tables(cleaned: Cleaned) -> dict[str, pd.DataFrame]:
    gaps, values = cleaned.gaps, cleaned.table.values
    tables = {
        "columns": _columns(cleaned),
        "dropped": pd.DataFrame({"reason": gaps.reasons()}, cleaned.index[gaps.incomplete], dtype=str),
    }
    if cleaned.groups is not None:
        read, dropped = cleaned.groups.value_counts(), cleaned.groups[gaps.incomplete].value_counts()
        tables["groups"] = pd.DataFrame({"read": read, "dropped": dropped, "used": read - dropped}).rename_axis("group")
    if cleaned.table.impute:
        rows, columns = np.nonzero(values.isna().to_numpy())
        tables["imputed"] = pd.DataFrame({"column": values.columns[columns]}, values.index[rows])
    return tables


def _count_rows(cleaned: Cleaned) -> dict[str, Any]:
    """The rows as the rules see them. A stage with fewer variables may use some of those dropped."""
    gaps, used = cleaned.gaps, cleaned.table.for_rules()
    rows: dict[str, Any] = {
        "read": len(cleaned.index),
        "used": len(used.x),
        "dropped": len(gaps.pattern),
        "unlabelled": len(used.unlabelled),
        "duplicates": _count_duplicates(used),
    }
    columns, restored = gaps.costliest()
    if gaps.loss > NOTABLE_LOSS and restored:
        rows["restore"] = {"exclude": columns, "rows": restored}
    if cleaned.table.impute:
        by_row = used.x.isna().sum(axis=1)
        rows |= {"incomplete": int(np.count_nonzero(by_row)), "imputed_cells": int(by_row.sum())}
    return rows


def _count_duplicates(rows: Rows) -> int:
    """Rows that repeat an earlier row's values and group."""
    mixed = np.zeros(len(rows.x), np.uint64) if rows.groups is None else rows.groups.cat.codes.to_numpy(np.uint64)
    levels = [column.cat.codes.to_numpy(float) for _, column in rows.x.select_dtypes("category").items()]
    for column in [*rows.x.select_dtypes("number").to_numpy().T, *levels]:
        mixed = pd.util.hash_array(mixed ^ (column + 0.0).view(np.uint64))  # + 0.0 turns -0.0 into 0.0
    return len(mixed) - len(pd.unique(mixed))
