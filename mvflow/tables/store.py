"""The clean table, and its files: what every later stage starts from."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mvflow.tables.source import Source

TABLE_FILE = "table.parquet"


@dataclass(frozen=True, eq=False)
class CleanTable:
    x: pd.DataFrame  # the transformed variables of the complete, labelled rows, indexed by ID or row number
    groups: pd.Series | None
    blocks: pd.Series | None
    unlabelled: pd.DataFrame  # complete rows with no group
    transforms: dict[str, str]
    source: Source


def save_clean(table: CleanTable, path: Path) -> None:
    """One Parquet file: the IDs, the labels and the variables, with the unlabelled rows last."""
    index = table.x.index.append(table.unlabelled.index) if len(table.unlabelled) else table.x.index
    spare = len(table.unlabelled)
    labels = {role: column for role, column in [("group", table.groups), ("block", table.blocks)] if column is not None}
    columns = [pa.array(index)]
    for column in labels.values():
        text = pa.array(column.array).cast(pa.string())
        columns.append(pa.chunked_array([text, pa.nulls(spare, pa.string())]))
    columns += [
        pa.chunked_array(parts) for parts in zip(table.x.to_numpy().T, table.unlabelled.to_numpy().T, strict=True)
    ]
    about = {
        "index": table.x.index.name,
        "labels": {role: [column.name, column.cat.categories.tolist()] for role, column in labels.items()},
        "unlabelled": spare,
        "transforms": table.transforms,
        "source": asdict(table.source),
    }
    names = ["(id)", *(f"({role})" for role in labels), *table.x.columns]
    content = pa.table(columns, names, metadata={"mvflow": json.dumps(about)})
    pq.write_table(content, path, compression="none", use_dictionary=False, write_statistics=False)


def load_clean(folder: Path) -> CleanTable:
    with pq.ParquetFile(Path(folder) / TABLE_FILE, pre_buffer=False) as file:
        schema = file.schema_arrow
        about = json.loads(schema.metadata[b"mvflow"])
        first = 1 + len(about["labels"])
        variables = pd.Index(schema.names[first:])
        rows = file.metadata.num_rows - about["unlabelled"]
        x = np.empty((len(variables), rows))
        unlabelled = np.empty((len(variables), about["unlabelled"]))
        for place in range(len(variables)):
            values = file.reader.read_column(first + place).to_numpy()
            x[place], unlabelled[place] = values[:rows], values[rows:]
        index = pd.Index(file.reader.read_column(0).to_pandas(), name=about["index"])
        used = index[:rows]
        labels = {}
        for place, (role, (name, categories)) in enumerate(about["labels"].items(), 1):
            codes = pc.index_in(file.reader.read_column(place)[:rows], pa.array(categories, pa.string()))
            labels[role] = pd.Series(pd.Categorical.from_codes(codes.to_numpy(), categories), used, name=name)
    return CleanTable(
        pd.DataFrame(x.T, used, variables, copy=False),
        labels.get("group"),
        labels.get("block"),
        pd.DataFrame(unlabelled.T, index[rows:], variables, copy=False),
        about["transforms"],
        Source(**about["source"]),
    )
