"""The errors that mvflow raises. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches

from mvflow.phrases import quoted


class MvflowError(Exception):
    """Anything that mvflow cannot compute."""


class InputError(MvflowError, ValueError):
    """A table, argument or setting is wrong, so nothing can run until it is changed."""


class UnavailableError(MvflowError):
    """One method cannot apply to these data. Others still can."""

    group: object = None  # where the cause lies, if in one group


class TooFewRowsError(UnavailableError):
    """The sample is too small for the method."""


class LimitError(UnavailableError):
    """The data are past a stated limit."""


def unknown(what: str, name: object, valid: Iterable[object]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    spelling = {str(choice).lower(): choice for choice in valid}
    nearest = get_close_matches(str(name).lower(), spelling, n=1)
    hint = f"Did you mean '{spelling[nearest[0]]}'?" if nearest else f"Choose from {quoted(spelling.values(), 12)}."
    return InputError(f"There is no {what} '{name}'. {hint}")
