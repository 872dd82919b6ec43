"""Transforms of variables, applied alike to the training rows and to new rows.

The columns marked `clr` are the parts of one composition, and those marked `alr` of another. The centred log-ratio
divides each part by the geometric mean of all. The additive one divides each by the last, which is then no variable.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from mvflow.errors import InputError, unknown

Transforms = Mapping[str, str]

FUNCTIONS = {"log": np.log, "log10": np.log10, "log1p": np.log1p, "sqrt": np.sqrt, "clr": np.log, "alr": np.log}
LOG_RATIOS = ("clr", "alr")


def apply_transforms(frame: pd.DataFrame, transforms: Transforms) -> pd.DataFrame:
    """The frame with those of its columns that have a transform transformed, under the same names. Gaps stay gaps."""
    present = [column for column in transforms if column in frame.columns]
    if not present:
        return frame
    result = frame.copy(deep=False)
    for column in present:
        result[column] = _transformed(frame[column], transforms[column])
    for ratio in LOG_RATIOS:
        parts = _parts(ratio, transforms)
        if not set(parts).intersection(present):
            continue
        if len(parts) < 2:
            raise InputError(
                f"A log-ratio needs two or more parts, but `transforms` gives {ratio} only to '{parts[0]}'."
            )
        logs = result[parts].to_numpy()
        result[parts] = logs - (logs.mean(axis=1, keepdims=True) if ratio == "clr" else logs[:, -1:])
        if ratio == "alr":
            del result[parts[-1]]
    return result


def without_last_clr(frame: pd.DataFrame, transforms: Transforms) -> pd.DataFrame:
    """Centred log-ratios sum to zero, so the last adds nothing to the others and would make a covariance singular."""
    return frame.drop(columns=_parts("clr", transforms)[-1:])


def transforms_for(variables: Iterable[str], transforms: Transforms) -> dict[str, str]:
    """The transforms that these variables need. A log-ratio needs every part of its composition."""
    used = set(variables)
    ratios = {transforms[name] for name in used if transforms.get(name) in LOG_RATIOS}
    return {name: transform for name, transform in transforms.items() if name in used or transform in ratios}


def raw_columns(variables: Iterable[str], transforms: Transforms) -> list[str]:
    """The columns that new rows must have for these variables: the variables, then the other parts of their ratios."""
    variables = list(variables)
    return list(dict.fromkeys([*variables, *transforms_for(variables, transforms)]))


def transformed_name(variable: str, transforms: Transforms) -> str:
    """The name to show for a variable: log(bili), clr(sand), log(sand/clay), or its own if it has no transform."""
    if variable not in transforms:
        return variable
    if transforms[variable] == "alr":
        return f"log({variable}/{_parts('alr', transforms)[-1]})"
    return f"{transforms[variable]}({variable})"


def outside_domain(values: np.ndarray, transform: str) -> np.ndarray:
    if transform not in FUNCTIONS:
        raise unknown("transform", transform, FUNCTIONS)
    if transform == "sqrt":
        return values < 0
    return values <= -1 if transform == "log1p" else values <= 0


def _parts(ratio: str, transforms: Transforms) -> list[str]:
    return [name for name, transform in transforms.items() if transform == ratio]


def _transformed(column: pd.Series, transform: str) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(f"`transforms` names '{column.name}', which is a category. Take it out.")
    values = column.to_numpy(dtype=float)
    if len(outside := np.flatnonzero(outside_domain(values, transform))):
        row = outside[0]
        domain = {"sqrt": "0 or more", "log1p": "above -1"}.get(transform, "above 0")
        others = f", and {len(outside) - 1:,} more such values" if len(outside) > 1 else ""
        takes_zeros = " to log1p, which takes zeros" if transform not in LOG_RATIOS and np.nanmin(values) == 0 else ""
        raise InputError(
            f"The {transform} of column '{column.name}' needs values {domain}, but it has {values[row]:g} in row "
            f"{column.index[row]}{others}. Correct it, list it under `missing`, or change `transforms`{takes_zeros}."
        )
    return FUNCTIONS[transform](values)
