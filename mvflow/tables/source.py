"""What a saved model remembers of its training table, so that new rows are read alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Missing = Sequence[object] | Mapping[str, Sequence[object]] | None  # the `missing` setting


@dataclass(frozen=True)
class Source:
    id: str | None = None
    group: str | None = None
    missing: Missing = None
    decimal: str | None = None  # if it was set, or found to be a comma
    units: dict[str, str] = field(default_factory=dict)  # of the variables whose values carried one
    lookalikes: list[str] = field(default_factory=list)  # columns whose names differ only in case
    layout: str = "rows"  # or "columns", where each case was a column
    categories: dict[str, list[str]] = field(default_factory=dict)  # the levels of each column read as a category
