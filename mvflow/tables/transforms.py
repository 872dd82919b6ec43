"""Per-column transforms, applied alike to the training rows and to new rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mvflow.errors import InputError, unknown

TRANSFORMS = {"log": np.log, "log10": np.log10, "sqrt": np.sqrt}


def apply_transforms(frame: pd.DataFrame, transforms: Mapping[str, str]) -> pd.DataFrame:
    """The frame with those of its columns that have a transform transformed. Gaps stay gaps."""
    present = [column for column in transforms if column in frame.columns]
    if not present:
        return frame
    result = frame.copy(deep=False)
    for column in present:
        result[column] = transformed(frame[column], transforms[column])
    return result


def transformed(column: pd.Series, transform: str) -> np.ndarray:
    if transform not in TRANSFORMS:
        raise unknown("transform", transform, TRANSFORMS)
    values = column.to_numpy(dtype=float)
    outside = np.flatnonzero(values < 0 if transform == "sqrt" else values <= 0)
    if len(outside):
        row = outside[0]
        domain = "0 or more" if transform == "sqrt" else "above 0"
        others = f", and {len(outside) - 1:,} more such values" if len(outside) > 1 else ""
        raise InputError(
            f"The {transform} of column '{column.name}' needs values {domain}, but it has {values[row]:g} in "
            f"row {column.index[row]}{others}. Correct it, list it under `missing`, or change `transforms`."
        )
    return TRANSFORMS[transform](values)
