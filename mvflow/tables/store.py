"""The clean table, and its file: what every later stage starts from."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mvflow.errors import UnavailableError
from mvflow.phrases import counted, quoted
from mvflow.tables.source import Source

TABLE_FILE = "table.parquet"


@dataclass(frozen=True, eq=False)
class Rows:
    """Some columns of the clean table, on the rows that one analysis can use."""

    x: pd.DataFrame  # indexed by ID or row number
    groups: pd.Series | None
    blocks: pd.Series | None
    unlabelled: pd.DataFrame  # the rows with no group, chosen in the same way
    positions: np.ndarray  # of the rows of `x` in the clean table's `values`, since IDs can repeat


@dataclass(frozen=True, eq=False)
class CleanTable:
    """Every row that some stage may use. `complete` and `for_rules` give the rows of one analysis."""

    values: pd.DataFrame  # the transformed variables, then the categories as categorical columns; NaN at gaps
    all_groups: pd.Series | None
    all_blocks: pd.Series | None
    all_unlabelled: pd.DataFrame  # as `values`, for the rows with no group
    transforms: dict[str, str]
    source: Source
    impute: bool = False  # whether the rules and the selection take rows with gaps

    @property
    def categories(self) -> list[str]:
        return list(self.source.categories)

    @property
    def variables(self) -> list[str]:
        return [name for name in self.values.columns if name not in self.source.categories]

    def complete(self, variables: Iterable[str] | None = None) -> Rows:
        """The rows with no gap in these variables, or in any variable. Categories are left out unless named."""
        rows = self._rows(self.variables if variables is None else list(variables), keep_gaps=False)
        if rows.x.columns.empty:
            raise UnavailableError("It needs numeric variables, and the table has only categories.")
        if len(rows.x) < len(self.values):
            _check_enough(rows.x)
        return rows

    def for_rules(self, columns: Iterable[str] | None = None) -> Rows:
        """The rows that all rules share, for these variables and categories or for all. To impute, gaps stay."""
        return self._rows(list(self.values.columns if columns is None else columns), keep_gaps=self.impute)

    @cached_property
    def numeric(self) -> Rows:
        """Every numeric variable, on the rows that are complete in them. Unlike `complete`, it refuses nothing."""
        return self._rows(self.variables, keep_gaps=False)

    def _rows(self, columns: list[str], keep_gaps: bool) -> Rows:
        x, unlabelled = self.values, self.all_unlabelled
        if columns != x.columns.tolist():
            x, unlabelled = x[columns], unlabelled[columns]
        kept = np.full(len(x), True) if keep_gaps else x.notna().all(axis=1).to_numpy()
        groups, blocks = self.all_groups, self.all_blocks
        if not kept.all():
            x, groups, blocks = x[kept], _on_rows(groups, kept), _on_rows(blocks, kept)
        return Rows(x, groups, blocks, unlabelled if keep_gaps else unlabelled.dropna(), np.flatnonzero(kept))


def _on_rows(labels: pd.Series | None, kept: np.ndarray) -> pd.Series | None:
    return None if labels is None else labels[kept].cat.remove_unused_categories()


def _check_enough(x: pd.DataFrame) -> None:
    remedy = "It takes no imputed values. Leave out the variables with most gaps, which clean/columns.csv counts."
    if len(x) < 2:
        raise UnavailableError(f"The table has {counted(len(x), 'complete row')}. {remedy}")
    if len(constant := x.columns[(x == x.iloc[0]).all()]):
        raise UnavailableError(f"On the {len(x):,} complete rows, {quoted(constant)} cannot vary. {remedy}")


def save_clean(table: CleanTable, path: Path) -> None:
    """One Parquet file: the IDs, the labels, the variables and the categories, with the unlabelled rows last."""
    values, spare = table.values, table.all_unlabelled
    index = values.index.append(spare.index) if len(spare) else values.index
    roles = {"group": table.all_groups, "block": table.all_blocks}
    labels = {role: column for role, column in roles.items() if column is not None}
    columns = [pa.array(index)]
    columns += [pa.chunked_array([_text(column), pa.nulls(len(spare), pa.string())]) for column in labels.values()]
    numbers = (frame[table.variables].to_numpy(float).T for frame in (values, spare))
    columns += [pa.chunked_array(parts) for parts in zip(*numbers, strict=True)]
    columns += [pa.chunked_array([_text(values[name]), _text(spare[name])]) for name in table.categories]
    about = {
        "index": values.index.name,
        "labels": {role: [column.name, column.cat.categories.tolist()] for role, column in labels.items()},
        "unlabelled": len(spare),
        "transforms": table.transforms,
        "source": asdict(table.source),
        "impute": table.impute,
    }
    names = ["(id)", *(f"({role})" for role in labels), *table.variables, *table.categories]
    content = pa.table(columns, names, metadata={"mvflow": json.dumps(about)})
    pq.write_table(content, path, compression="none", use_dictionary=False, write_statistics=False)


def load_clean(folder: Path) -> CleanTable:
    with pq.ParquetFile(Path(folder) / TABLE_FILE, pre_buffer=False) as file:
        names, read = file.schema_arrow.names, file.reader.read_column
        about = json.loads(file.schema_arrow.metadata[b"mvflow"])
        source = Source(**about["source"])
        first, end = 1 + len(about["labels"]), len(names) - len(source.categories)
        numbers = np.empty((end - first, file.metadata.num_rows))
        for place in range(first, end):
            numbers[place - first] = read(place).to_numpy()
        index = pd.Index(read(0).to_pandas(), name=about["index"])
        frame = pd.DataFrame(numbers.T, index, names[first:end], copy=False)
        for place, (name, levels) in enumerate(source.categories.items(), end):
            frame[name] = _categorical(read(place), levels)
        rows = len(frame) - about["unlabelled"]
        labels = {
            role: pd.Series(_categorical(read(place)[:rows], levels), index[:rows], name=name)
            for place, (role, (name, levels)) in enumerate(about["labels"].items(), 1)
        }
    return CleanTable(
        frame.iloc[:rows],
        labels.get("group"),
        labels.get("block"),
        frame.iloc[rows:],
        about["transforms"],
        source,
        about["impute"],
    )


def _text(labels: pd.Series) -> pa.Array:
    return pa.array(labels.array).cast(pa.string())


def _categorical(cells: pa.ChunkedArray, levels: list[str]) -> pd.Categorical:
    codes = pc.index_in(cells, pa.array(levels, pa.string())).fill_null(-1)
    return pd.Categorical.from_codes(codes.to_numpy(), levels)
