"""Result tables as CSV: full precision, and no text that a spreadsheet would evaluate or a terminal obey."""

from collections.abc import Hashable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mvflow.stats.core.blocks import spans, stream_in_threads
from mvflow.tables.spelling import CONTROL, inert

FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r])"
SIGNED_NUMBER = r"^[-+][0-9]*[.]?[0-9]+([eE][-+]?[0-9]+)?$"


def write_csv(frame: pd.DataFrame, path: str | Path | BinaryIO) -> None:
    """A named index becomes the first columns, and an unnamed one is left out. Gaps are empty."""
    index = frame.index
    levels = [(name, index.get_level_values(i)) for i, name in enumerate(index.names) if name is not None]
    levels = [(_unlike(name, frame.columns), level) for name, level in levels]
    named = [*levels, *frame.items()]
    names = _inert(pa.array([_text(name, " ") for name, _ in named], pa.string())).to_pylist()
    table = pa.table([_cells(column) for _, column in named], names)

    def as_csv(span: slice) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        csv.write_csv(table[span], sink, csv.WriteOptions(include_header=span.start == 0))
        return sink.getvalue()

    blocks = spans(len(table), max(len(names), 1), least=200)
    with open(path, "wb") if isinstance(path, str | Path) else nullcontext(path) as file:
        file.writelines(stream_in_threads(as_csv, blocks, pays=len(blocks) > 1))


def _unlike(name: Hashable, taken: pd.Index) -> Hashable:
    """A name for the user's ID column that no column of results has."""
    while name in taken:
        name = f"{name}_id"
    return name


def _cells(column: pd.Series | pd.Index) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), _cells(column.dtype.categories))
    if column.dtype == object:
        gaps = pd.isna(column)
        texts = [None if gap else _text(cell, ", ") for cell, gap in zip(column, gaps, strict=True)]
        return _inert(pa.array(texts, pa.string()))
    cells = pa.array(column, from_pandas=True)
    return _inert(cells) if isinstance(column.dtype, pd.StringDtype) else cells


def _text(cell: object, joint: str) -> str:
    return joint.join(map(str, cell)) if isinstance(cell, tuple | list) else str(cell)


def _inert(texts: pa.Array) -> pa.Array:
    """An apostrophe before anything that could be a formula makes a spreadsheet show it as text."""
    live = pc.and_not(pc.match_substring_regex(texts, FORMULA), pc.match_substring_regex(texts, SIGNED_NUMBER))
    if pc.any(live).as_py():
        texts = pc.if_else(live, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
    if pc.any(pc.match_substring_regex(texts, CONTROL)).as_py():
        texts = pa.array([text and inert(text) for text in texts.to_pylist()], pa.string())
    return texts
