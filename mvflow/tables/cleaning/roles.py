"""What each column is: a variable, an ID, or something else, and why."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.tables.cells.numbers import SAMPLE_ROWS, NumberReader, Numbers, is_whole
from mvflow.tables.raw import ROW_LABELS, UNNAMED, RawTable
from mvflow.tables.spelling import GAPS, NUMBER_LIKE

# What R and pandas call row labels that they have saved or read back.
ROW_LABEL_NAMES = {ROW_LABELS, "unnamed: 0", "...1", "row.names", "rownames", "rowname"}
# These match a name's words in lower case, so that Sample_ID is an ID and lipid is not.
ID_NAME = re.compile("(.* )?(id|ids|uuid|identifier)( .*)?|(u?subj|subject|sample|patient|case|user|row)id|index")
DIAMETER_NAME = re.compile("(.* )?id (mm|cm|[uμ]m|inch|inches)")
FEATURE_NAME = re.compile("id ?[0-9]+")  # the gene ID2, or the feature ID_0153, in a list of variables
CASES = "sample|specimen|patient|participant|respondent|animal"
COUNTER_NAME = re.compile(
    "(?!.*per )(.* )?(row|subject|subj)( (no|nr|num|number|code|index|label|name))?"
    f"|({CASES}|case|record|obs|observation|serial) (no|nr|num|number)|{CASES}"
)
# A first column of distinct whole numbers with such a name is a row count, though sorted or filtered since.
FIRST_COUNTER_NAMES = {"#", "Obs", "obs", "No", "No.", "no", "Nr", "Nr.", "nr", "Case", "case", "Record", "record"}
BAND = "^[0-9]+([+a-c]| ?[-–] ?[0-9]+| or (more|less))( .*)?$"  # 3+, 4a, 1-2 beds; but <5 is a measurement
MANY_ROWS = 20  # fewer whole numbers can look like a count by chance
DATE_NAME = re.compile("(.* )?(date|datum|timestamp)|date (of .*|time)")
DATE = "[0-9][-/.]([0-9]{1,2}|[A-Za-z]{3})[-/.][0-9]{2}|[0-9]{2}[A-Za-z]{3}[0-9]{2}|^[0-9]{1,2}:[0-9]{2}"


@dataclass(frozen=True)
class Role:
    role: str  # variable, category, group, id, block, identifier, constant, text, date, empty or excluded
    reason: str
    doubt: str = ""  # what the user should check, as a sentence about the column
    is_set: bool = False  # by a setting, not inferred


NAMED_ID = Role("identifier", "named like an ID")
ROW_NAMES = Role("identifier", "row labels")
COUNTER = Role("identifier", "numbers the rows")
SUBJECTS = Role("identifier", "numbers the subjects of each group")
PADDED = Role("identifier", "codes with leading zeros")
UNNAMED_ID = Role("identifier", "long whole numbers, taken for an identifier")
TEXT = Role("text", "text")
LEVELS = Role("text", "categories")
TEXT_NUMBERS = Role(
    "text", "numbers stored as text", "is not used: the file stores it as text. `variables` can list it."
)
ITEM = Role("variable", "codes of a rating scale")
DATES = Role("date", "dates or times")
TRUTH = Role("text", "yes or no")
EMPTY = Role("empty", "no values")
DECLARED: dict[str | None, Role] = {"category": LEVELS, "rating": LEVELS, "item": ITEM, "date": DATES}
# These can be read as numbers, if listed in `variables`.
OVERRIDABLE = NAMED_ID, UNNAMED_ID, COUNTER, SUBJECTS, PADDED, TRUTH


def infer_role(reader: NumberReader, name: str) -> tuple[Role, Numbers]:
    """The role of a column that no setting names, and its numbers."""
    numbers = reader.read(name)
    if not numbers.count and not len(numbers.strays):
        return EMPTY, numbers
    table, kind = reader.table, reader.table.kinds.get(name)
    if kind in DECLARED and name not in ROW_LABEL_NAMES and not ID_NAME.fullmatch(_words(name)):
        return DECLARED[kind], numbers
    role = _role_by_name(table, name, numbers) or _text_role(reader, name, numbers)
    role = role or _number_role(table, name, numbers)
    return TEXT_NUMBERS if kind == "text" and role.role == "variable" else role, numbers


def holds_levels(reader: NumberReader, name: str, numbers: Numbers) -> bool:
    """Whether a column that is listed in `variables` is a category. Numbers, ratings, and yes and no are not."""
    table = reader.table
    if name in table.value_labels:
        is_text = table.kinds.get(name) in ("category", "text")
    else:
        role = _text_role(reader, name, numbers)
        is_text = role == TEXT or (table.kinds.get(name) == "category" and len(numbers.strays) > 0)
    return is_text and reader.truth(name, numbers) is None


@lru_cache(maxsize=1)  # each column asks twice in a row
def _words(name: str) -> str:
    """Sample_ID, sampleId and SampleID all give 'sample id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=ID)(?=[A-Z][a-z]|[0-9])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def _role_by_name(table: RawTable, name: str, numbers: Numbers) -> Role | None:
    words = _words(name)
    if name.casefold() in ROW_LABEL_NAMES:
        return ROW_NAMES
    if name.startswith(UNNAMED):
        return Role("excluded", "no name", "is not used. If it is a variable, give it a name." if numbers.count else "")
    if DIAMETER_NAME.fullmatch(words) or (table.layout == "columns" and FEATURE_NAME.fullmatch(words)):
        return None
    if ID_NAME.fullmatch(words):
        decimals = 1 if words == "id" else 0  # a plain id may be 2.1 or 186.5
        if np.mean(np.abs(numbers.values - numbers.values.round(decimals)) > 1e-9) >= 0.25:
            doubt = "is used as a variable, since it has fractions. If it is an ID, set `id`."
            return Role("variable", "numbers", doubt)
        return NAMED_ID
    if COUNTER_NAME.fullmatch(words) and _could_number_cases(numbers):
        return NAMED_ID
    return DATES if DATE_NAME.fullmatch(words) else None


def _text_role(reader: NumberReader, name: str, numbers: Numbers) -> Role | None:
    """None for a column of numbers, also if some are faulty: those must stop the run, not lose the column."""
    cells = reader.table.columns[name]
    if not len(numbers.strays) or cells.type != pa.string():
        return None
    strays = cells.take(numbers.strays[:: len(numbers.strays) // SAMPLE_ROWS + 1])
    numeric = numbers.count / (numbers.count + len(numbers.strays))

    def share(pattern: str) -> float:
        return (1 - numeric) * pc.mean(pc.match_substring_regex(strays, pattern)).as_py()

    if share(DATE) > 0.5:
        return DATES
    if share("(?i)^(true|false|yes|no|y|n)$") == 1:
        return TRUTH
    if reader.decimal and numeric + share("^[-+]?[0-9]*[.,][0-9]+$") > 0.9:  # in spite of the setting
        return None
    if _are_bands(cells, strays, numbers):
        return TEXT
    number_like = numeric + share(f"^{NUMBER_LIKE}$")
    is_codes = number_like < 0.9 and pc.count_distinct(strays).as_py() > 10  # such as ticket numbers
    if numeric and number_like >= 0.5 and not is_codes:
        return None
    if number_like > (0.1 if numeric else 0.9):
        remedy = "If it is a variable, correct the others or list them under `missing`."
        return Role("text", "text and numbers", f"is not used: only {numeric:.0%} of its values are numbers. {remedy}")
    return TEXT


def _are_bands(cells: pa.ChunkedArray, strays: pa.ChunkedArray, numbers: Numbers) -> bool:
    """Whether a column is a few repeated labels, of which some read as numbers: 0, 1, 2, 3+ or 1-2 beds, 3 beds."""
    levels = len(set(cells.unique()[:100].to_pylist()) - GAPS)
    if levels > min(10, len(cells) / 4):
        return False
    words = pc.count_distinct(strays).as_py()
    are_mostly_words = 2 * words > levels and 3 * len(numbers.strays) > numbers.count
    are_ranges = len(strays) > words and pc.all(pc.match_substring_regex(strays, BAND)).as_py()
    return are_mostly_words or (are_ranges and is_whole(numbers.values))


def _number_role(table: RawTable, name: str, numbers: Numbers) -> Role:
    rows = np.flatnonzero(~np.isnan(numbers.values))  # a counter's 99 is a gap where `missing` lists 99
    values = numbers.values[rows]
    offsets = values - rows  # all 0 or all 1 in a count of the rows
    if len(rows) > max(2, len(table) / 2) and offsets[0] in (0, 1) and np.all(offsets == offsets[0]):
        return COUNTER
    if _is_padded(table.columns[name]):
        return PADDED
    is_first = name == next(column for column in table.columns if column.casefold() not in ROW_LABEL_NAMES)
    if is_first and not table.has_names and _could_be_ids(values):
        return UNNAMED_ID
    if is_first and len(rows) > 0.9 * len(table) and is_whole(values) and np.all(np.diff(np.sort(values)) > 0):
        is_count = np.all(np.diff(values) > 0) or (values.min() >= 0 and values.max() < 2 * len(values))
        # R's read.csv gives the row labels of write.csv the name X.
        is_row_labels = name == "X" and len(values) > MANY_ROWS and not {"Y", "y"} & table.columns.keys()
        if is_count and (is_row_labels or name in FIRST_COUNTER_NAMES):
            return COUNTER
        if is_count and len(values) > MANY_ROWS:
            doubt = "is used as a variable, but its whole numbers look like a row count. If it is an ID, set `id`."
            return Role("variable", "numbers", doubt)
    return Role("variable", f"numbers in {numbers.unit}" if numbers.unit else "numbers")


def _could_be_ids(values: np.ndarray) -> bool:
    """Long whole numbers that hardly repeat, and are not rounded as prices and populations often are."""
    if not len(values) or not is_whole(values) or values.min() < 0 or np.median(values) < 10_000:
        return False
    return len(np.unique(values)) > 0.9 * len(values) and np.mean(values % 10 == 0) < 0.5


def _could_number_cases(numbers: Numbers) -> bool:
    """Text or whole numbers, but not just 0 and 1: those mark who is a patient."""
    return is_whole(numbers.values) and (not numbers.count or bool(np.any(numbers.values > 1)))


def _is_padded(cells: pa.ChunkedArray) -> bool:
    """Whether all cells are digits of one length, some with a leading zero, as 007 and postcodes are."""
    if cells.type != pa.string() or not cells[0].as_py().isdigit() or len(cells[0].as_py()) < 3:
        return False
    same_length = pc.match_substring_regex(cells, f"^[0-9]{{{len(cells[0].as_py())}}}$")
    return bool(pc.all(same_length).as_py() and pc.any(pc.starts_with(cells, "0")).as_py())
