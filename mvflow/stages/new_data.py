"""The table of the setting `new_data`, read once for all the models of a stage."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import counted, listed, quoted
from mvflow.stages.results import Results
from mvflow.tables.new_rows import read_new_rows
from mvflow.tables.store import CleanTable
from mvflow.tables.transforms import apply_transforms, raw_columns
from mvflow.words import clip


@dataclass(frozen=True, eq=False)
class NewData:
    x: pd.DataFrame  # the transformed variables and the categories, with NaN at gaps
    groups: pd.Series | None  # if the table has the group column; missing where it names none of the known groups
    notes: list[str]  # what reading it assumed

    def tell(self, out: Results) -> None:
        for message in self.notes:
            out.note("advice", "New rows", message)

    def gaps(self, variables: Sequence[str]) -> pd.Series:
        """How many gaps each of the variables has, if it has any, the worst first."""
        counts = self.x[list(variables)].isna().sum()
        return counts[counts > 0].sort_values(ascending=False, kind="stable")

    def why_unclassified(self, variables: Sequence[str]) -> str:
        """The columns at fault, to follow a count of rows that got no result."""
        return f"gaps in {listed((f'{clip(name)} ({count:,})' for name, count in self.gaps(variables).items()), 10)}"


def read_new_data(
    inputs: Mapping[str, Path], settings: Mapping[str, Any], clean: CleanTable, variables: Sequence[str]
) -> NewData | None:
    """None if the analysis has no new rows."""
    if "new_data" not in inputs:
        return None
    options = settings["new_reading"] | {"encoding": settings["new_reading"]["encoding"] or settings["encoding"]}
    group, source = clean.source.group, clean.source
    notes: list[str] = []
    known = [] if clean.all_groups is None else clean.all_groups.cat.categories.tolist()
    try:
        frame = read_new_rows(
            inputs["new_data"],
            raw_columns(variables, clean.transforms),
            replace(source, categories={**source.categories, group: known}) if group else source,
            optional=[group] if group else [],
            say=lambda message: notes.append(_for_new_rows(message, options)),
            samples=inputs.get("samples"),
            samples_reading=settings["samples_reading"],
            **options,
        )
        groups = frame.pop(group) if group in frame else None
        x = apply_transforms(frame, clean.transforms)[list(variables)]
    except InputError as error:
        raise InputError(f"In 'new_data': {_for_new_rows(str(error), options)}") from None
    if groups is not None and len(strangers := groups[groups.notna() & ~groups.isin(known)]):
        notes.append(
            f"No training row is of the group {quoted(strangers.unique())}, so {counted(len(strangers), 'new row')} "
            "cannot be scored."
        )
    return NewData(x, None if groups is None else groups.cat.set_categories(known), notes)


def _for_new_rows(message: str, keys: Iterable[str]) -> str:
    """The reader's message, naming the settings that apply to new rows."""
    return re.sub(f"`(?=({'|'.join(keys)})[`:])", "`new_reading.", message)
