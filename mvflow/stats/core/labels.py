"""The one order in which groups are listed."""

from collections.abc import Hashable, Iterable


def sorted_labels(labels: Iterable[Hashable]) -> list[Hashable]:
    """Numbers by value, also when they are written as text (1, 2, 10); other labels as text."""
    as_text = sorted(labels, key=str)
    try:
        return sorted(as_text, key=float)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return as_text
