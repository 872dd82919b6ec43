"""One piece of work, as mvflow and its peers do it."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Peer(NamedTuple):
    name: str
    goal: float  # its time ÷ ours
    call: Callable[[], Any]


class Case(NamedTuple):
    work: str
    ours: Callable[[], Any]
    peers: list[Peer]
    agree: Callable[[Any, Any], bool] = lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-6)


def shape(x: pd.DataFrame) -> str:
    return f"{len(x):,} × {x.shape[1]:,}"


@cache
def r() -> Any:
    """R, with the functions of peers.R."""
    from rpy2 import robjects

    robjects.r["source"](str(Path(__file__).parents[1] / "peers.R"))
    return robjects.r


def in_r(function: str, *arguments: Any, frames: bool = False) -> Callable[[], Any]:
    """A call of a function in peers.R, with its arguments converted beforehand."""
    from rpy2.robjects import FloatVector, IntVector

    def convert(value: Any) -> Any:
        if isinstance(value, pd.Series):
            return r()["factor"](IntVector(pd.factorize(value, sort=True)[0]))
        if isinstance(value, pd.DataFrame):
            matrix = r()["matrix"](FloatVector(value.to_numpy().ravel("F")), nrow=len(value))
            return r()["as.data.frame"](matrix) if frames else matrix
        return value

    return partial(r()[function], *map(convert, arguments))
