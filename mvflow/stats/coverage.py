"""How often regions hold rows that they were not fitted to."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError, unknown
from mvflow.progress import tracked
from mvflow.stats.core.arguments import check_whole
from mvflow.stats.core.blocks import folds_share_threads, stream_in_threads, take_rows
from mvflow.stats.core.diagnosis import within
from mvflow.stats.core.distributions import wilson_interval
from mvflow.stats.core.sample import Sample, as_sample
from mvflow.stats.covariance.base import Estimator, EstimatorLike, as_estimator
from mvflow.stats.regions import KINDS, group_region
from mvflow.stats.validation.folds import Scheme, Split

# Each turns standard normal rows into rows of that distribution.
DISTRIBUTIONS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "normal": lambda z, random: z,
    "t": lambda z, random: z / np.sqrt(random.chisquare(3, (len(z), 1)) / 3),
    "lognormal": lambda z, random: np.exp(z),
    "contaminated": lambda z, random: z * np.where(random.random((len(z), 1)) < 0.1, 5, 1),
}


def held_out_coverage(
    sample: Sample, j: int, kinds: Sequence[str], alpha: float, estimator: Estimator, seed: int
) -> tuple[pd.DataFrame, dict[str, UnavailableError]]:
    """For each kind, the share of group j's rows inside the region fitted without their fold; and the failures."""
    group = sample.group(j)
    inside = dict.fromkeys(kinds, 0)
    failures: dict[str, UnavailableError] = {}

    def test(split: Split) -> dict[str, int | UnavailableError]:
        future = take_rows(sample.table.x, split.test.rows)
        counts: dict[str, int | UnavailableError] = {}
        for kind in list(inside):
            try:
                with sample.in_group(j), within(split.place):
                    counts[kind] = _count_inside(split.train, future, kind, alpha, estimator)
            except UnavailableError as error:
                counts[kind] = error
        return counts

    rows, splits = len(group.rows), Scheme("kfold", seed=seed).splits(group)
    for counts in stream_in_threads(test, splits, folds_share_threads(rows * len(sample.table.names))):
        for kind in list(inside):
            if isinstance(found := counts[kind], UnavailableError):
                failures[kind] = found
                del inside[kind]
            else:
                inside[kind] += found
    return _verdicts({kind: count / rows for kind, count in inside.items()}, rows, alpha), failures


def simulate_coverage(
    rows: int,
    variables: int,
    distribution: str = "normal",
    alpha: float = 0.1,
    *,
    samples: int = 500,
    future_rows: int = 300,
    estimator: EstimatorLike = "rmvn",
    seed: int = 1,
) -> pd.DataFrame:
    """Simulate how often each kind of prediction region holds a future row.

    Parameters
    ----------
    rows, variables : int
        The size of each sample that the regions are fitted to.
    distribution : str, default "normal"
        `normal`, `t` (3 degrees of freedom), `lognormal`, or `contaminated` (a tenth of the rows 5 times as wide).
    alpha : float, default 0.1
    samples : int, default 500
    future_rows : int, default 300
        How many new rows test each sample's regions.
    estimator : str or mapping, default "rmvn"
        It serves the semiparametric and parametric kinds.
    seed : int, default 1

    Returns
    -------
    pandas.DataFrame
        For each kind, the `coverage`, its 95% interval from `low` to `high`, and a `verdict`. The interval counts each
        sample as one trial, since its future rows share one region. A kind is left out when some sample cannot be
        fitted; if all are, the cause is raised.

    Examples
    --------
    >>> import mvflow
    >>> mvflow.simulate_coverage(30, 10, samples=40).loc[["classical", "jackknife"], "verdict"].tolist()
    ['liberal', 'consistent']
    """
    if distribution not in DISTRIBUTIONS:
        raise unknown("distribution", distribution, DISTRIBUTIONS)
    check_whole(1, rows=rows, variables=variables, samples=samples, future_rows=future_rows)
    random = np.random.default_rng(seed)
    inside = dict.fromkeys(KINDS, 0)
    for _ in tracked(range(samples), f"samples of {distribution} data"):
        x = DISTRIBUTIONS[distribution](random.standard_normal((rows + future_rows, variables)), random)
        train = as_sample(x[:rows], None)
        for kind in list(inside):
            try:
                inside[kind] += _count_inside(train, x[rows:], kind, alpha, as_estimator(estimator, train))
            except UnavailableError:
                del inside[kind]
                if not inside:
                    raise
    return _verdicts({kind: count / (samples * future_rows) for kind, count in inside.items()}, samples, alpha)


def _count_inside(train: Sample, future: np.ndarray, kind: str, alpha: float, estimator: Estimator) -> int:
    region = group_region(train, 0, kind, alpha, estimator)
    return int(np.count_nonzero(region.holds(region.scatter.squared_distances(future))))


def _verdicts(coverage: dict[str, float], trials: int, alpha: float) -> pd.DataFrame:
    shares = np.array(list(coverage.values()))
    low, high = wilson_interval(shares, trials)
    verdict = np.select([high < 1 - alpha, low > 1 - alpha], ["liberal", "conservative"], "consistent")
    table = {"trials": trials, "coverage": shares, "low": low, "high": high, "verdict": verdict}
    return pd.DataFrame(table, pd.Index(list(coverage), name="kind"))
