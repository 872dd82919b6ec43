"""The few quantiles and tail areas that mvflow needs. SciPy is imported on first use: many jobs need none."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
lazy from scipy.special import fdtrc, gammaincinv, ndtr

Z_95 = NormalDist().inv_cdf(0.975)


@lru_cache(maxsize=1024)
def chi2_quantile(u: float, df: int) -> float:
    return 2 * float(gammaincinv(df / 2, u))


def f_tail(f: np.ndarray | float, df1: np.ndarray | float, df2: np.ndarray | float) -> np.ndarray:
    return fdtrc(df1, df2, f)


def two_sided_normal_tail(z: np.ndarray) -> np.ndarray:
    return 2 * ndtr(-np.abs(z))


def wilson_interval(rate: np.ndarray | float, count: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a share seen in `count` trials."""
    pull = Z_95**2 / count
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = (rate + pull / 2 - half) / (1 + pull), (rate + pull / 2 + half) / (1 + pull)
    return np.clip(low, 0, rate), np.clip(high, rate, 1)
