"""The `missing` setting: codes that stand for a gap, in every column or by column."""

from collections.abc import Mapping, Sequence

from mvflow.tables.columns import find_columns, tidy
from mvflow.tables.raw import RawTable

Missing = Sequence[object] | Mapping[str, Sequence[object]] | None


def resolve_missing(missing: Missing, table: RawTable) -> Missing:
    """The setting as it is stored: codes as text, under the columns' exact names."""
    if isinstance(missing, Mapping):
        codes = [list(map(str, given)) for given in missing.values()]
        return dict(zip(find_columns(missing, table.columns), codes, strict=True))
    return None if missing is None else list(map(str, missing))


def codes_in(table: RawTable, name: str, missing: Missing) -> list[str] | None:
    """One column's codes, with the value labels that its file has put in their place. None if none are set."""
    given = missing.get(name) if isinstance(missing, Mapping) else missing
    if given is None:
        return None
    codes, labels = [tidy(code) for code in given], table.value_labels.get(name, {})
    return codes + [labels[code] for code in codes if code in labels]
