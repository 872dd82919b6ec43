"""The files of other programs. Each column's declared type, format, value labels and missing codes decide."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet as pq
lazy import pyreadstat
lazy from scipy.io.arff import loadarff

from mvflow.errors import InputError
from mvflow.tables.cells.value_labels import declare_kinds
from mvflow.tables.columns import tidy
from mvflow.tables.formats.body import trimmed
from mvflow.tables.raw import Kind, RawTable, ReadOptions, checked_names

# The display formats of dates and times. pyreadstat converts only the commonest, and leaves the rest as numbers.
STATA_DATE = "%-?[td].*"
SPSS_DATE = "([AEJS]?DATE|DATETIME|[DM]?TIME|QYR|MOYR|WKYR|WKDAY|MONTH|YMDHMS)[0-9.]*"
SAS_DATE = (
    "(DATE|DAY|DOWNAME|DT|DDMMYY|MMDDYY|MMYY|YY|MON|YEAR|QTR|JUL|WEEK|WORDDAT|TIME|TOD|HHMM|HOUR|MMSS|MDYAMPM"
    "|[BE]8601|IS8601|NLDAT|NLTIM|EURDF|MINGUO|NENGO|HDATE|HEBDATE).*"
)
STATISTICAL = {
    ".dta": ("read_dta", STATA_DATE),
    ".sav": ("read_sav", SPSS_DATE),
    ".zsav": ("read_sav", SPSS_DATE),
    ".sas7bdat": ("read_sas7bdat", SAS_DATE),
    ".xpt": ("read_xport", SAS_DATE),
}


@dataclass(frozen=True, eq=False)
class Column:
    """A column's values, with what the file declares beyond their type."""

    values: Any  # anything that Arrow takes
    kind: Kind | None = None
    labels: Mapping[Any, str] = field(default_factory=dict)  # by code
    measure: str = ""  # SPSS's level of measurement


def read_parquet(path: Path, options: ReadOptions) -> RawTable:
    with pq.ParquetFile(path) as file:
        content = file.read()
    about = content.schema.pandas_metadata or {}
    kinds = {column["field_name"]: _pandas_kind(column) for column in about.get("columns", [])}
    index, named = [], list(zip(content.column_names, content.columns, strict=True))
    for level in about.get("index_columns", []):
        if isinstance(level, str):
            cells = named.pop([name for name, _ in named].index(level))[1]
            index.append(("" if level.startswith("__index_level_") else level, Column(cells, kinds.get(level))))
        elif level["name"]:  # pandas stores a range by its ends
            name = "" if level["name"] in kinds else level["name"]
            index.append((name, Column(range(level["start"], level["stop"], level["step"]))))
    return from_typed([*index, *((name, Column(cells, kinds.get(name))) for name, cells in named)])


def _pandas_kind(column: Mapping[str, Any]) -> Kind | None:
    """Parquet holds pandas' periods, and its categories that are numbers, as plain numbers."""
    if column["pandas_type"] == "categorical":
        return "category"
    return "date" if str(column["numpy_type"]).startswith("period") else None


def read_statistical(path: Path, options: ReadOptions) -> RawTable:
    """A file of SAS, Stata or SPSS. pyreadstat makes gaps of the codes that it declares missing."""
    reader, date_format = STATISTICAL[path.suffix.lower()]
    read = partial(getattr(pyreadstat, reader), path, encoding=options.encoding)
    try:
        frame, about = read()
    except OverflowError:  # a date past the year 9999, as a code for a gap can be
        frame, about = read(disable_datetime_conversion=True)
    columns = []
    for name, values in frame.items():
        is_date = re.fullmatch(date_format, about.original_variable_types.get(name) or "", re.IGNORECASE)
        labels, measure = about.variable_value_labels.get(name, {}), about.variable_measure.get(name, "")
        columns.append((name, Column(values, "date" if is_date else None, labels, measure)))
    return from_typed(columns)


def read_arff(path: Path, options: ReadOptions) -> RawTable:
    text = StringIO(path.read_text(options.encoding or "utf-8-sig"))
    try:
        rows, about = loadarff(text)
    except (NotImplementedError, ValueError) as error:
        raise InputError(
            f"SciPy's reader of ARFF stopped: {error}. It takes no string attributes, sparse rows or accents, and "
            "quotes only if the first row has some. Save the table as CSV."
        ) from None
    columns = []
    for name, declared in zip(about.names(), about.types(), strict=True):
        if declared == "nominal":
            levels = [None if level == b"?" else level.decode().strip("'\"") for level in rows[name]]
            columns.append((name, Column(levels, "category")))
        else:
            columns.append((name, Column(rows[name], "date" if declared == "date" else None)))
    return from_typed(columns)


def from_typed(columns: Sequence[tuple[str, Column]]) -> RawTable:
    names = checked_names([tidy(name) for name, _ in columns])
    table, measures = RawTable({}), {}
    in_arrow = [replace(column, values=_as_arrow(column.values)) for _, column in columns]
    for name, column in zip(names, _with_shared_scales(in_arrow), strict=True):
        cells = column.values
        if kind := column.kind or _kind_of(cells.type):
            table.kinds[name] = kind
        table.columns[name] = cells if _is_number(cells.type) else trimmed(_as_text(cells).fill_null(""))
        if column.labels:
            labels = column.labels.items()
            table.value_labels[name] = {str(code).removesuffix(".0"): tidy(label) for code, label in labels}
            measures[name] = column.measure
    declare_kinds(table, measures)
    return table


def _with_shared_scales(columns: Sequence[Column]) -> Iterator[Column]:
    """Ordered factors with the same levels are the items of a scale. They become labelled codes, as in SPSS."""
    scales = [_ordered_levels(column.values) for column in columns]
    sharers = Counter(scales)
    for column, levels in zip(columns, scales, strict=True):
        if len(levels) > 2 and sharers[levels] > 1:
            codes = pc.add(pc.index_in(column.values.cast(pa.string()), pa.array(levels)), 1)
            yield Column(codes, labels=dict(enumerate(levels, 1)), measure="ordinal")
        else:
            yield column


def _ordered_levels(cells: pa.ChunkedArray) -> tuple[str, ...]:
    if not pa.types.is_dictionary(cells.type) or not cells.type.ordered or not len(cells):
        return ()
    return tuple(cells.unify_dictionaries().chunk(0).dictionary.cast(pa.string()).to_pylist())


def _as_arrow(values: Any) -> pa.ChunkedArray:
    if not isinstance(values, pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except pa.ArrowException:  # such as complex numbers, or a list with entries of several types
            values = pa.array(list(map(str, values)), pa.string())
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _is_number(type_: pa.DataType) -> bool:
    return pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_decimal(type_)


def _kind_of(type_: pa.DataType) -> Kind | None:
    if pa.types.is_dictionary(type_):
        return "category"
    if pa.types.is_temporal(type_):
        return "date"
    return None if _is_number(type_) else "text"


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type) or cells.type in (pa.string(), pa.large_string(), pa.date32()):
        with suppress(pa.ArrowInvalid):  # levels that are bytes
            return cells.cast(pa.string())
    texts = [None if cell is None else str(cell) for cell in cells.to_pylist()]
    return pa.chunked_array([[text and text.removesuffix(" 00:00:00") for text in texts]], pa.string())
