"""Names and signs for the axes of PCA, CCA and LDA."""

from functools import lru_cache

import numpy as np
import pandas as pd

from mvflow.stats.core.scatter import TIE


def axis_names(prefix: str, count: int) -> pd.Index:
    return _axis_names(prefix, count).view()  # a view, so that renaming one result's index leaves the others


@lru_cache
def _axis_names(prefix: str, count: int) -> pd.Index:
    return pd.Index([f"{prefix}{i + 1}" for i in range(count)])


def signs(loadings: np.ndarray, names: pd.Index) -> np.ndarray:
    """±1 for each column, to make its largest entry positive; among equals, the first by variable name."""
    sizes = np.abs(loadings)
    largest = sizes * TIE >= sizes.max(axis=0)
    deciding = largest.argmax(axis=0)
    for column in np.flatnonzero(largest.sum(axis=0) > 1):
        deciding[column] = min(np.flatnonzero(largest[:, column]), key=lambda row: str(names[row]))
    return np.where(loadings[deciding, np.arange(len(deciding))] < 0, -1.0, 1.0)
