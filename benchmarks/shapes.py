"""Tables that take under 5 MB as CSV, in the shapes and with the settings that are slowest to analyse."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.tables import grouped
from tests.datasets import load_xy


class Analysis(NamedTuple):
    x: pd.DataFrame
    groups: pd.Series
    settings: dict[str, Any]


def plain(rows: int, variables: int, groups: int) -> Analysis:
    x, g = grouped(rows, variables, groups)
    return Analysis(x.round(3), g, {})


def digits(rows: int, variables: int, groups: int) -> Analysis:
    x, g = grouped(rows, variables, groups)
    return Analysis((1.5 * x + 4.5).round().clip(0, 9).astype(int), g, {})


def separable(rows: int, variables: int) -> Analysis:
    x, g, _ = plain(rows, variables, 2)
    return Analysis(x.assign(v0=x["v0"] + 20 * (g == g[0])), g, {})


def with_categories() -> Analysis:
    x, g, _ = plain(20_000, 20, 2)
    random = np.random.default_rng(0)
    categories = {f"c{levels}": random.choice(list("abcdefghijkl")[:levels], len(x)) for levels in range(3, 13)}
    return Analysis(x.assign(**categories), g, {"categories": list(categories)})


def with_gaps() -> Analysis:
    x, g, _ = plain(10_000, 60, 3)
    return Analysis(x.mask(np.random.default_rng(0).random(x.shape) < 0.05), g, {"gaps": "impute"})


def with_blocks() -> Analysis:
    x, g, _ = plain(10_000, 60, 3)
    return Analysis(x.assign(subject=np.arange(len(x)) // 20), g, {"block": "subject"})


def with_cca() -> Analysis:
    x, g, _ = plain(6_000, 120, 2)
    return Analysis(x, g, {"cca": {"x": x.columns[:60].tolist(), "y": x.columns[60:].tolist()}})


SHAPES: dict[str, Callable[[], Analysis]] = {
    "1,000 × 400, 2 groups": partial(plain, 1_000, 400, 2),
    "1,000 × 400, 4 groups": partial(plain, 1_000, 400, 4),
    "Landsat, 6,435 × 36, 6 groups": lambda: Analysis(*load_xy("satellite"), {}),
    "200 × 2,000, 2 groups": partial(plain, 200, 2_000, 2),
    "6,000 × 100, 200 groups": partial(plain, 6_000, 100, 200),
    "50 × 10,000, 2 groups": partial(plain, 50, 10_000, 2),
    "2,000 × 250, 3 groups": partial(plain, 2_000, 250, 3),
    "10,000 × 55, 30 groups": partial(plain, 10_000, 55, 30),
    "100,000 × 5, 3 groups": partial(plain, 100_000, 5, 3),
    "8,000 × 300 digits, 3 groups": partial(digits, 8_000, 300, 3),
    "38,000 × 60 digits, 4 groups": partial(digits, 38_000, 60, 4),
    "6,000 × 400 digits, 2 groups": partial(digits, 6_000, 400, 2),
    "2,400 × 1,000 digits, 3 groups": partial(digits, 2_400, 1_000, 3),
    "250 × 9,000 digits, 2 groups": partial(digits, 250, 9_000, 2),
    "40,000 × 55 digits, 200 groups": partial(digits, 40_000, 55, 200),
    "2,000 × 300, 2 separable groups": partial(separable, 2_000, 300),
    "20,000 × 30, 2 separable groups": partial(separable, 20_000, 30),
    "20,000 × 20 and 10 categories, 2 groups": with_categories,
    "10,000 × 60 with 5% imputed, 3 groups": with_gaps,
    "10,000 × 60 in 500 blocks, 3 groups": with_blocks,
    "6,000 × 120 with CCA, 2 groups": with_cca,
}
