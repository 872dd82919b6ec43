"""Variables that sum to a constant, as percentages do. Their correlations are forced, and log-ratios free them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SAMPLE_ROWS = 2_000
MOST_SEARCHED = 300  # variables; of more, only the sum of all is tried


@dataclass(frozen=True)
class Composition:
    parts: list[str]
    total: float
    has_zeros: bool  # and so no log-ratios


def find_compositions(x: pd.DataFrame) -> list[Composition]:
    """The sets of variables whose sum is the same in every row, to rounding."""
    least = x.min()
    sample = x.iloc[:: len(x) // SAMPLE_ROWS + 1].loc[:, least >= 0].dropna()
    # Indicators of a category sum to 1, but are no composition.
    sample = sample.loc[:, ~np.isin(sample, [0, 1]).all(axis=0) & (sample.std() > 0)]
    values = sample.to_numpy()
    if len(values) < 5 or values.shape[1] < 2:
        return []
    found, taken = [], np.zeros(values.shape[1], bool)
    for parts in [*_candidates(values), np.full(len(taken), True)]:
        if parts.sum() > 1 and not taken[parts].any() and _sums_to_constant(values[:, parts]):
            taken |= parts
            names = sample.columns[parts].tolist()
            total = float(f"{np.median(values[:, parts].sum(axis=1)):.3g}")
            found.append(Composition(names, total, bool((least[names] == 0).any())))
    return found


def _candidates(values: np.ndarray) -> list[np.ndarray]:
    """For each variable that the others nearly determine, itself and those whose coefficients are about -1."""
    rows, count = values.shape
    if count > MOST_SEARCHED or rows < count + 5:
        return []
    spread = values.std(axis=0)
    # The small ridge only makes exact sums invertible. No result rests on it.
    precision = np.linalg.inv(np.corrcoef(values, rowvar=False) + 1e-9 * np.eye(count))
    weights = precision / np.diag(precision)[:, None] * spread[:, None] / spread
    return [np.abs(weights[j] - 1) < 0.6 for j in np.argsort(-spread) if precision[j, j] > 50]


def _sums_to_constant(parts: np.ndarray) -> bool:
    sums = parts.sum(axis=1)
    return bool(sums.std() < 0.01 * sums.mean() and sums.var() < 0.01 * parts.var(axis=0).sum())
