"""The robust estimators and the outlier screen. Each table has a tenth of outliers, or is real."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.covariance import MinCovDet

import mvflow
from benchmarks.library.case import Case, Peer, in_r, shape
from benchmarks.tables import contaminated, is_planted
from tests.datasets import from_r


def rmvn(scale: float) -> Iterator[Case]:
    def same_center(ours: np.ndarray, theirs: np.ndarray) -> bool:
        """The estimators differ, but both must ignore the outliers, which move the mean by 1."""
        return np.allclose(ours, theirs, atol=0.02 / np.sqrt(scale))

    x = contaminated(int(1_000_000 * scale), 20)
    peer = Peer("`robustbase::covMcd`", 6, in_r("mcd_center", x))
    yield Case(f"RMVN, {shape(x)}", lambda: mvflow.estimate(x).center, [peer], same_center)
    x = contaminated(int(100_000 * scale), 20)
    peer = Peer("scikit-learn `MinCovDet`", 100, lambda: MinCovDet(random_state=0).fit(x).location_)
    yield Case(f"RMVN, {shape(x)}", lambda: mvflow.estimate(x).center, [peer], same_center)


def outliers(scale: float) -> Iterator[Case]:
    def both_find_the_planted(ours: np.ndarray, theirs: np.ndarray) -> bool:
        planted = is_planted(len(x))
        return all(flags[planted].all() and flags[~planted].mean() < 0.05 for flags in (ours, theirs))

    x = contaminated(int(1_000_000 * scale), 20)
    peer = Peer("`robustbase::covMcd`", 5, in_r("mcd_flags", x))
    yield Case(f"outliers, {shape(x)}", lambda: mvflow.outliers(x).flagged, [peer], both_find_the_planted)


def mcd(scale: float) -> Iterator[Case]:
    x = contaminated(int(100_000 * scale), 20)
    peer = Peer("deterministic `covMcd`", 10, in_r("deterministic_mcd", x))
    yield Case(f"MCD, {shape(x)}", lambda: mvflow.estimate(x, "mcd").covariance, [peer])


def ogk(scale: float) -> Iterator[Case]:
    x = contaminated(int(20_000 * scale), 20)
    peer = Peer("`robustbase::covOGK`", 10, in_r("ogk", x))
    yield Case(f"OGK, {shape(x)}", lambda: mvflow.estimate(x, "ogk").covariance, [peer])


def mrcd(scale: float) -> Iterator[Case]:
    def subset(x: pd.DataFrame) -> np.ndarray:
        return np.flatnonzero(mvflow.estimate(x, "mrcd").support) + 1

    octane, seeded = from_r("rrcov", "octane").drop(columns="y"), contaminated(1_000, 50)
    for name, x in {"octane": octane, shape(seeded): seeded}.items():
        yield Case(f"MRCD, {name}", partial(subset, x), [Peer("`rrcov::CovMrcd`", 20, in_r("mrcd", x))], np.array_equal)
