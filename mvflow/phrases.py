"""Counts and lists in plain English, for messages and the report."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 12) -> str:
    """a, b and c; or a, b and 3 more."""
    shown = [str(item) for item in items]
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def quoted(names: Iterable[object], most: int = 8) -> str:
    return listed((f"'{name}'" for name in names), most)
