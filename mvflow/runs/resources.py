"""The threads, memory and time that a job asks for, from the shape of its table."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy from pyarrow import ArrowException, parquet

from mvflow.config import FILE_KEYS
from mvflow.stages.declaration import Stage

CLUSTER_THREADS = 4
START_UP_MB = 600
# The cells that a byte of a file can hold, where its shape is unknown until it has been read.
CELLS_PER_BYTE_OF_TEXT = 0.5
CELLS_PER_PACKED_BYTE = 2
TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".data", ".tab", ".arff")


@dataclass(frozen=True)
class Shape:
    cells: float
    variables: int = 0
    groups: int = 1

    @property
    def table_mb(self) -> float:
        return 8e-6 * self.cells

    @property
    def covariances_mb(self) -> float:
        return 8e-6 * self.variables * min(self.variables * self.groups, self.cells / max(self.variables, 1))


def shape_of(input: Any) -> Shape:
    """Of a job's tables: as `clean` has counted it, and of those that the job reads itself."""
    files = [path for key, path in input.items() if key in FILE_KEYS and os.path.isfile(path)]
    cells = sum(_cells_in(Path(file)) for file in files)
    records = [path for path in input.upstream if path.endswith("/clean/stage.json")]
    try:
        summary = json.loads(Path(records[0]).read_bytes())["summary"]
    except IndexError, OSError, ValueError:  # yet to be made; Snakemake asks again before the job starts
        return Shape(cells)
    variables = len(summary["variables"])
    return Shape(cells + summary["rows"]["read"] * variables, variables, max(len(summary["groups"]), 1))


def threads(workflow: Any, stage: Stage, shape: Shape) -> int:
    """On a small table the time goes to figures, so jobs do better side by side."""
    if shape.table_mb < stage.parallel_from_mb or stage.name == "report":
        return 1
    return (workflow.resource_settings.cores or 1) if workflow.local_exec else CLUSTER_THREADS


def memory_mb(wildcards: Any, input: Any, attempt: int) -> int:
    shape = shape_of(input)
    return round(attempt * (START_UP_MB + 6 * shape.table_mb + 40 * shape.covariances_mb))


def minutes(wildcards: Any, input: Any, attempt: int) -> int:
    shape = shape_of(input)
    return round(attempt * (60 + shape.table_mb + shape.covariances_mb))


def _cells_in(file: Path) -> float:
    if file.suffix.lower() in (".parquet", ".pq"):
        try:
            metadata = parquet.read_metadata(file)
        except ArrowException, OSError:  # the job says what is wrong with it
            return 0
        return metadata.num_rows * metadata.num_columns
    is_text = file.suffix.lower() in TEXT_ENDINGS
    return file.stat().st_size * (CELLS_PER_BYTE_OF_TEXT if is_text else CELLS_PER_PACKED_BYTE)
