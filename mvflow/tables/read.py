"""The one way in for a user's table, whatever its format."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mvflow.errors import InputError
from mvflow.tables.formats.delimited import read_delimited
from mvflow.tables.formats.r_files import read_r
from mvflow.tables.formats.sheets import read_sheet
from mvflow.tables.formats.typed import STATISTICAL, read_arff, read_parquet, read_statistical
from mvflow.tables.raw import RawTable, ReadOptions
from mvflow.tables.transpose import transposed

# A file with any other ending is delimited text.
READERS: dict[str, Callable[[Path, ReadOptions], RawTable]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_sheet),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys(STATISTICAL, read_statistical),
    **dict.fromkeys([".rds", ".rdata", ".rda"], read_r),
    ".arff": read_arff,
}
NOT_READ = {".json", ".jsonl", ".html", ".xml", ".pdf", ".docx", ".numbers", ".zip", ".mat"}


def read_table(path: str | Path, options: ReadOptions | None = None) -> RawTable:
    """The cases and named columns of a file."""
    path, options = Path(path), options or ReadOptions()
    with _reading(path):
        table = READERS.get(path.suffix.lower(), read_delimited)(path, options)
        if not len(table):
            raise InputError("It has column names but no rows.")
        return transposed(table) if options.layout == "columns" else table


def read_samples(path: str | Path, reading: Mapping[str, Any] | None) -> RawTable:
    """A samples sheet, by the settings in `samples_reading`."""
    return read_table(path, ReadOptions.of(reading or {}))


def preview(path: str | Path, settings: Mapping[str, Any], samples: str | Path | None = None) -> RawTable:
    """Enough of a table to `find` its columns and those of its samples sheet. Of plain text, the start is enough."""
    path, options = Path(path), ReadOptions.of(settings)
    if path.suffix.lower() in READERS or options.layout == "columns":
        table = read_table(path, options)
    else:
        with _reading(path):
            table = read_delimited(path, options, whole=False)
    if samples is not None:
        table.columns = table.columns | read_samples(samples, settings.get("samples_reading")).columns
    return table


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
    except ImportError, MemoryError:
        raise
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise InputError(
            f"Cannot read '{path.name}': {error}. Check that the file is whole and that its ending "
            "matches its format, or save it as CSV."
        ) from error
