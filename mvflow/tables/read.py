"""The one way in for a user's table, whatever its format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mvflow.errors import InputError
from mvflow.tables.delimited import delimited_names, read_delimited
from mvflow.tables.formats import read_parquet, read_rds, read_sheet, read_statistical
from mvflow.tables.raw import RawTable, ReadOptions

# A file with any other ending is delimited text.
READERS: dict[str, Callable[[Path, ReadOptions], RawTable]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_sheet),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".sas7bdat", ".xpt", ".dta", ".sav", ".zsav"], read_statistical),
    ".rds": read_rds,
}
NOT_READ = {".json", ".jsonl", ".html", ".xml", ".pdf", ".docx", ".numbers", ".zip", ".rdata", ".rda", ".mat"}


def read_table(path: str | Path, **options: Any) -> RawTable:
    """The rows and named columns of a file. `options` are the fields of `ReadOptions`."""
    path, chosen = Path(path), ReadOptions(**options)
    with _reading(path):
        table = READERS.get(path.suffix.lower(), read_delimited)(path, chosen)
        if not len(table):
            raise InputError("It has column names but no rows.")
    return table


def column_names(path: str | Path, **options: Any) -> list[str]:
    """The names that `read_table` gives. Of a text file only the start is read."""
    path, chosen = Path(path), ReadOptions(**options)
    if path.suffix.lower() in READERS:
        return list(read_table(path, **options).columns)
    with _reading(path):
        return delimited_names(path, chosen)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"There is no file '{path}'.")
    if path.suffix.lower() in NOT_READ:
        raise InputError(f"Cannot read '{path.name}': mvflow reads no {path.suffix} files. Save the table as CSV.")
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read '{path.name}'. {error}") from None
    except UnicodeError as error:
        raise InputError(
            f"Cannot read '{path.name}': {error}. Save it as UTF-8, or set `encoding`, such as cp1252."
        ) from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise InputError(
            f"Cannot read '{path.name}': {error}. Check that the file is whole and that its ending "
            "matches its format, or save it as CSV."
        ) from error
