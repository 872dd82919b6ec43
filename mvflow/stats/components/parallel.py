"""Horn's parallel analysis: which eigenvalues of a correlation matrix stand above those of noise."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
import pandas as pd

from mvflow.citations import Citation
from mvflow.stats.core.axes import axis_names
from mvflow.stats.core.blocks import column_squares, one_blas_thread, stream_in_threads

LEVEL = 0.95
SEED = 1
FEWEST_DRAWS, MOST_DRAWS = 10, 500
CELLS_TO_DRAW = 1_000_000

HORN_1965 = Citation(
    "Horn, 1965",
    "Horn, J. L. (1965). A rationale and test for the number of factors in factor analysis. Psychometrika, 30, "
    "179–185.",
)


def parallel_analysis(eigenvalues: np.ndarray, rows: int, variables: int, kept_share: float) -> pd.DataFrame:
    """Each eigenvalue that can be positive, with its threshold.

    The `rows` are `kept_share` of all. A robust fit chose them to suit its own chance shape, so their correlations
    vary as those of fewer rows would.
    """
    df = rows - 1
    thresholds = _thresholds(max(round(df * max(kept_share**2, 0.5)), min(df, variables)), variables)
    table = {"eigenvalue": eigenvalues[: len(thresholds)], "threshold": thresholds}
    return pd.DataFrame(table, axis_names("PC", len(thresholds)))


@lru_cache(maxsize=16)
@one_blas_thread()
def _thresholds(df: int, variables: int) -> np.ndarray:
    """The eigenvalues of a large matrix barely vary, so it gets few draws, and a normal quantile in their place."""
    random = np.random.default_rng(SEED)
    draws = int(np.clip(CELLS_TO_DRAW // (min(df, variables) * variables), FEWEST_DRAWS, MOST_DRAWS))
    triangles = (_noise(df, variables, random) for _ in range(draws))
    is_large = draws == FEWEST_DRAWS
    noise = np.array(list(stream_in_threads(_eigenvalues, triangles, pays=is_large)))
    if draws >= 100:
        thresholds = np.quantile(noise, LEVEL, axis=0)
    else:
        thresholds = noise.mean(axis=0) + NormalDist().inv_cdf(LEVEL) * noise.std(axis=0, ddof=1) * (1 + 2 / draws)
    return thresholds * (1 + 1e-9)  # a lone eigenvalue always equals that of noise, whatever the rounding


def _noise(df: int, variables: int, random: np.random.Generator) -> np.ndarray:
    """Independent normal variables. Bartlett's triangle stands for any number of rows."""
    rank = min(df, variables)
    triangle = np.triu(random.standard_normal((rank, variables)))
    np.fill_diagonal(triangle, np.sqrt(random.chisquare(df - np.arange(rank))))
    return triangle


def _eigenvalues(triangle: np.ndarray) -> np.ndarray:
    """Of the correlations."""
    triangle /= np.sqrt(column_squares(triangle))
    return np.linalg.eigvalsh(triangle @ triangle.T)[::-1]
