"""A Yeo–Johnson transform of each variable that makes its central values symmetric, with unit spread."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

LEAST_DISTINCT = 5
TAILS = np.array([0.125, 0.1875, 0.25, 0.3125])
NORMAL_WIDTH = -2 * sum(NormalDist().inv_cdf(tail) for tail in TAILS)
LARGEST_SCORE = 1e6
NOISE = 1.0
GAIN = 2.3
EXPAND = 0.0


class Symmetry(NamedTuple):
    columns: np.ndarray  # the variables that enter the distance
    center: np.ndarray
    scale: np.ndarray
    bend: np.ndarray  # 1 − λ
    rescale: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        z = np.clip((x[:, self.columns] - self.center) / self.scale, -LARGEST_SCORE, LARGEST_SCORE)
        return np.clip(_yeo_johnson(z, self.bend) / self.rescale, -LARGEST_SCORE, LARGEST_SCORE)


def fit_symmetry(x: np.ndarray) -> Symmetry:
    n = len(x)
    ordered = np.sort(x, axis=0)
    half = (n + 1) // 2
    columns = np.flatnonzero(~(ordered[half - 1 :] == ordered[: n - half + 1]).any(axis=0))
    ordered = ordered[:, columns]
    center = sorted_median(ordered)
    low, high = np.split(_quantiles(ordered, np.concatenate([TAILS, 1 - TAILS])) - center, 2)
    width = (high - low).sum(axis=0)
    skewness = (high + low).sum(axis=0) / width
    bend = np.sign(skewness) * np.clip(
        GAIN
        * skewness**2
        / np.maximum(np.abs(skewness), 1e-9)
        * np.maximum(1 - NOISE / n / np.maximum(skewness**2, 1e-9), 0),
        0,
        1,
    )
    distinct = 1 + np.count_nonzero(ordered[1:] != ordered[:-1], axis=0)
    bend[distinct < LEAST_DISTINCT] = 0
    scale = width / NORMAL_WIDTH
    rescale = (_yeo_johnson(high / scale, bend) - _yeo_johnson(low / scale, bend)).sum(axis=0) / NORMAL_WIDTH
    return Symmetry(columns, center, scale, bend, rescale)


def sorted_median(ordered: np.ndarray) -> np.ndarray:
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def _quantiles(ordered: np.ndarray, levels: np.ndarray) -> np.ndarray:
    places = levels * (len(ordered) - 1)
    below = places.astype(int)
    return ordered[below] + (places - below)[:, None] * (ordered[below + 1] - ordered[below])


def _yeo_johnson(z: np.ndarray, bend: np.ndarray) -> np.ndarray:
    side = np.sign(z)
    power = np.clip(1 - side * bend, 1e-9, 1 + EXPAND)
    return side * np.expm1(power * np.log1p(np.abs(z))) / power
