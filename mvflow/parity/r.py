"""Calls the R functions in this folder through rpy2."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mvflow.errors import MvflowError, UnavailableError

Answers = dict[str, np.ndarray]

PACKAGES = ("MASS", "logistf", "robustbase", "rrcov")


class MissingRError(MvflowError):
    """R, rpy2 or an R package is not installed."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"The comparison with R needs R with its packages {', '.join(PACKAGES)}, and rpy2 ({cause}). "
            "With conda installed, add `-- --sdm conda` to `mvflow run`, and Snakemake fetches them. "
            "In a checkout of mvflow, put `python envs/bootstrap.py run` before the command."
        )


class RefusedByRError(UnavailableError):
    """R cannot fit these data. The message is R's own."""


@cache
def session() -> Any:
    """An R environment that holds our functions. R starts on the first call."""
    try:
        from rpy2 import robjects
    except Exception as error:  # without a working R, rpy2 raises errors of many types
        raise MissingRError(error) from error
    for package in PACKAGES:
        if not robjects.r["system.file"](package=package)[0]:
            raise MissingRError(f"{package} is not installed")
    functions = robjects.r["new.env"]()
    for script in sorted(Path(__file__).parent.glob("*.R")):
        robjects.r["sys.source"](str(script), functions)
    return functions


def fit_in_r(function: str, **arguments: Any) -> Answers:
    """The answers of the R function fit_`function`, as float arrays with NaN for NA."""
    functions = session()
    from rpy2 import robjects

    def to_r(value: Any) -> Any:
        if isinstance(value, dict):
            return robjects.ListVector(value)
        if not isinstance(value, np.ndarray):
            return value
        vector = robjects.FloatVector(np.ravel(value, order="F").astype(float))
        return robjects.r["matrix"](vector, nrow=len(value)) if value.ndim == 2 else vector

    result = functions["attempt"](f"fit_{function}", **{name: to_r(value) for name, value in arguments.items()})
    if isinstance(result, robjects.StrVector):
        raise RefusedByRError(" ".join(result[0].split()))
    return {name: np.array(value) for name, value in result.items()}


def r_version() -> str:
    return session()["r_version"]()[0]
