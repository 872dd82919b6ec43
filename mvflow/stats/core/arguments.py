"""Checks of the numbers that a caller gives, each under its parameter's name."""

from numbers import Real
from typing import Any

import numpy as np

from mvflow.errors import InputError


def check_whole(least: int, **numbers: Any) -> None:
    for name, number in numbers.items():
        if not isinstance(number, int | np.integer) or number < least:
            raise InputError(f"`{name}` is {number!r}. It must be a whole number, at least {least}.")


def check_share(**shares: Any) -> None:
    for name, share in shares.items():
        if not isinstance(share, Real) or not 0 < float(share) < 1:
            raise InputError(f"`{name}` is {share!r}. It must be a number between 0 and 1, such as 0.1.")
