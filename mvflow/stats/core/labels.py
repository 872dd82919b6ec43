"""The one order in which groups are listed."""

from collections.abc import Hashable, Iterable

from mvflow.errors import unknown


def sorted_labels(labels: Iterable[Hashable]) -> list[Hashable]:
    """Numbers by value, also when they are written as text (1, 2, 10); other labels as text."""
    as_text = sorted(labels, key=str)
    try:
        return sorted(as_text, key=float)  # type: ignore[arg-type]
    except TypeError, ValueError:
        return as_text


def group_number(groups: Iterable[Hashable], label: Hashable) -> int:
    """Labels are also compared as text, since a config's 1 means the table's "1"."""
    for j, group in enumerate(groups):
        if label == group or str(label) == str(group):
            return j
    raise unknown("group", label, groups)
