"""What each column is: a variable, an ID, or something else, and why."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.tables.labels import as_text
from mvflow.tables.numbers import NumberReader, Numbers
from mvflow.tables.raw import ROW_LABELS, UNNAMED, RawTable

# What R, pandas, SAS and Stata call row labels that they have saved or read back.
ROW_LABEL_NAMES = {ROW_LABELS, "unnamed: 0", "...1", "row.names", "rownames", "rowname", "obs", "_n", "_n_"}
NUMBERING = r"( (no|nr|num|number|code|index|label|name|[0-9]+))?"
ID_NAME = re.compile(
    r"(.* )?(id|ids|uuid|identifier)( .*)?|(u?subj|subject|sample|patient|case|user|record|row)id"
)
COUNTER_NAME = re.compile(
    f"(?!.*per )(.* )?(row|subject|subj){NUMBERING}|index|(sample|patient|case) (no|nr|number)"
)
DATE = "[0-9]{1,4}[-/.]([0-9]{1,2}|[A-Za-z]{3})[-/.][0-9]{2}|[0-9]{2}[A-Za-z]{3}[0-9]{2}|^[0-9]{1,2}:[0-9]{2}"


@dataclass(frozen=True)
class Role:
    role: str  # variable, group, id, block, identifier, constant, text, date, empty or excluded
    reason: str
    doubt: str = ""  # why the user should check it


VARIABLE = Role("variable", "numbers")


def infer_role(reader: NumberReader, name: str) -> tuple[Role, Numbers | None]:
    """The role of a column that no setting names, and its numbers if it is a variable."""
    table = reader.table
    cells = table.columns[name]
    if name.casefold() in ROW_LABEL_NAMES and (name.casefold() != "obs" or _is_first(table, name)):
        return _unless_empty(reader, name, Role("identifier", "row labels")), None
    if ID_NAME.fullmatch(words := _words(name)):
        return Role("identifier", "named like an ID"), None
    if re.fullmatch(UNNAMED.replace("(", "[(]").replace(")", "[)]").format("[0-9]+"), name):
        return _unless_empty(reader, name, Role("excluded", "no name")), None
    if name in table.categories:
        return Role("text", "categories"), None

    numbers = reader.read(name)
    count, strays = numbers.count, len(numbers.strays)
    if not count and not strays:
        return Role("empty", "no values"), None
    if COUNTER_NAME.fullmatch(words) and (name.casefold() == "index" or not np.any(numbers.values % 1 > 0)):
        return Role("identifier", "named like an ID"), None
    if count < strays:
        return _text_role(as_text(cells), count, strays), None
    if _is_sequence(numbers.values):
        return Role("identifier", "numbers the rows in order"), None
    if _is_padded(cells):
        return Role("identifier", "codes with leading zeros"), None
    if (
        _is_first(table, name)
        and count > 20
        and np.all(np.diff(numbers.values) > 0)
        and not np.any(numbers.values % 1)
    ):
        return Role(
            "variable", "numbers", "it holds whole numbers that rise from row to row, as IDs do"
        ), numbers
    return (Role("variable", f"numbers in {numbers.unit}") if numbers.unit else VARIABLE), numbers


def choose_id(table: RawTable, roles: dict[str, Role]) -> str | None:
    """The column that best tells the rows apart: a named ID, then row labels, then names, then a counter."""

    def having(*reasons: str) -> Iterable[str]:
        return (name for name, role in roles.items() if role.reason in reasons)

    ranked = [
        *having("named like an ID"),
        *having("codes with leading zeros"),
        *(name for name in having("row labels") if not _counts_from_one(table.columns[name])),
        *(name for name in having("text") if name in list(roles)[:2]),
        *having("numbers the rows in order"),
    ]
    for name in ranked:
        if pc.count_distinct(table.columns[name]).as_py() > 0.9 * len(table):
            return name
    return None


def _words(name: str) -> str:
    """Sample_ID, sampleId and SampleID all give 'sample id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=ID)(?=[A-Z][a-z]|[0-9])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _is_first(table: RawTable, name: str) -> bool:
    return name == next(iter(table.columns))


def _unless_empty(reader: NumberReader, name: str, role: Role) -> Role:
    cells = reader.without_gaps(as_text(reader.table.columns[name]))
    return Role("empty", "no values") if cells.null_count == len(cells) else role


def _is_sequence(values: np.ndarray) -> bool:
    return len(values) > 2 and values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))


def _counts_from_one(cells: pa.ChunkedArray) -> bool:
    return as_text(cells).equals(as_text(pa.chunked_array([np.arange(1, len(cells) + 1)])))


def _is_padded(cells: pa.ChunkedArray) -> bool:
    """Whether all cells are digits of one length, some with a leading zero, as 007 and postcodes are."""
    if cells.type != pa.string() or not cells[0].as_py().isdigit() or len(cells[0].as_py()) < 3:
        return False
    same_length = pc.match_substring_regex(cells, f"^[0-9]{{{len(cells[0].as_py())}}}$")
    return bool(pc.all(same_length).as_py() and pc.any(pc.starts_with(cells, "0")).as_py())


def _text_role(cells: pa.ChunkedArray, numbers: int, strays: int) -> Role:
    def share(pattern: str) -> float:
        return pc.sum(pc.match_substring_regex(cells, pattern)).as_py() / (numbers + strays)

    if share(DATE) > 0.5:
        return Role("date", "dates or times")
    if share("(?i)^(true|false)$") == 1:
        return Role("text", "true or false")
    if share("^[-+<>≤≥~($€£ ]*[0-9]+([.,][0-9]|$| ?%)|^[<>≤≥]") > 0.1:
        return Role(
            "text",
            "text and numbers",
            f"only {numbers:,} of its {numbers + strays:,} values are plain numbers",
        )
    return Role("text", "text")
