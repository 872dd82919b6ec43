"""The errors that mvflow raises. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class MvflowError(Exception):
    """Anything that mvflow cannot compute."""


class InputError(MvflowError, ValueError):
    """A table, argument or setting is wrong, so nothing can run until it is changed."""


class UnavailableError(MvflowError):
    """One method cannot apply to these data. Others still can."""


class LimitError(UnavailableError):
    """The data are past a stated limit."""


def quoted(names: Iterable[object], most: int = 8) -> str:
    """Names for a message: 'a', 'b' and 3 more."""
    shown = [f"'{name}'" for name in names]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def unknown(what: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    spelling = {str(choice).lower(): choice for choice in valid}
    nearest = get_close_matches(str(name).lower(), spelling, n=1)
    hint = f"Did you mean '{spelling[nearest[0]]}'?" if nearest else f"Choose from {quoted(spelling.values(), 12)}."
    return InputError(f"There is no {what} '{name}'. {hint}")
