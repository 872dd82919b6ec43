"""The caller's table as a sample for the rules, with the steps that its categories and gaps need."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import InputError, unknown
from mvflow.phrases import quoted
from mvflow.stats.core.data import Data, as_pandas, as_table
from mvflow.stats.core.sample import Labels, Sample, Step, group_rows, split_off_labels
from mvflow.stats.prepare.categories import Categories, Coding
from mvflow.stats.prepare.imputation import Imputation, Imputer

GAPS = ("refuse", "drop", "impute")

# What a saved model calls each learned step.
FITTED_STEPS: dict[str, type] = {"categories": Coding, "imputation": Imputer}


def training_sample(x: Data, groups: Labels | None, blocks: Labels | None = None, gaps: str = "refuse") -> Sample:
    """As `as_sample`, for a table that may have categorical columns, and gaps."""
    if gaps not in GAPS:
        raise unknown("way to treat gaps", gaps, GAPS)
    frame, groups, blocks = split_off_labels(x, groups, blocks)
    table = as_table(frame, categories=True, gaps=gaps != "refuse")
    if gaps != "refuse" and len(empty := table.names[np.isnan(table.x).all(axis=0)]):
        raise InputError(f"There is no value at all in {quoted(empty)}. Pass only the other columns.")
    if gaps == "drop" and table.has_gaps:
        complete = np.flatnonzero(~np.isnan(table.x).any(axis=1))
        if not len(complete):
            raise InputError('Every row has a gap. Use `gaps="impute"`, or leave out the columns with most gaps.')
        table, groups, blocks = table.rows(complete), _take(groups, complete), _take(blocks, complete)
    steps: list[Step] = []
    if table.levels:
        steps.append(Categories())
    if gaps == "impute":  # last, so that categories and measurements help to fill each other's gaps
        steps.append(Imputation())
    return replace(group_rows(table, groups, blocks), steps=tuple(steps))


def _take(labels: Any, rows: np.ndarray) -> Any:
    return None if labels is None else pd.Series(as_pandas(labels)).iloc[rows]
