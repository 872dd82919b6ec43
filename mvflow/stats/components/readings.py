"""A component's loadings in words."""

import numpy as np
import pandas as pd

from mvflow.stats.core.scatter import TIE


def read(loading: np.ndarray, names: pd.Index) -> tuple[str, list[str], list[str]]:
    """An entry is large from half the largest; large entries are similar from three quarters of it."""
    sizes = np.abs(loading) * TIE / np.abs(loading).max()
    large = np.flatnonzero(sizes >= 0.5)
    large = large[np.argsort(-sizes[large], kind="stable")]
    positive, negative = names[large[loading[large] > 0]].tolist(), names[large[loading[large] < 0]].tolist()
    similar = sizes[large[-1]] >= 0.75
    if len(large) == 1:
        return "one variable", positive, negative
    if similar and not negative:
        return "average", positive, negative
    return "difference" if similar and len(large) == 2 else "combination", positive, negative
