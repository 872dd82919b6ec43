"""ROC curves and the area under them.

Each group is set against the others, which count equally whatever their sizes. The mean of those areas is Hand and
Till's, and for two groups the usual one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvflow.citations import Citation
from mvflow.stats.core.distributions import Z_95
from mvflow.stats.core.sample import Sample
from mvflow.stats.validation.intervals import last_accepted, t_95
from mvflow.stats.validation.outcomes import Allocation, log_odds

CURVE_POINTS = 500

DELONG_1988 = Citation(
    "DeLong et al., 1988",
    "DeLong, E. R., DeLong, D. M. and Clarke-Pearson, D. L. (1988). Comparing the areas under two or more correlated "
    "receiver operating characteristic curves: a nonparametric approach. Biometrics, 44, 837–845.",
)
HAND_2001 = Citation(
    "Hand and Till, 2001",
    "Hand, D. J. and Till, R. J. (2001). A simple generalisation of the area under the ROC curve for multiple class "
    "classification problems. Machine Learning, 45, 171–186.",
)


class Area(NamedTuple):
    value: float
    low: float
    high: float
    by_group: dict[int, float]


class _Contest(NamedTuple):
    """One group against the others in one round, with the rows in ascending order of that group's log odds."""

    group: int
    rows: np.ndarray
    scores: np.ndarray
    own: np.ndarray  # each row's share of the group; 0 for the others' rows
    others: np.ndarray  # each row's share of the others; 0 for the group's rows


def area_under_curves(allocation: Allocation, sample: Sample, inflation: np.ndarray) -> Area | None:
    """The mean over the rounds, or None if none tests two groups. Each group's variance is taken `inflation` times."""
    areas: dict[int, list[float]] = {}
    influence = np.zeros(len(sample.codes))  # how far each row moves the area
    for contest in _contests(allocation, sample):
        beaten, beating = _placements(contest)
        area = float(contest.own @ beaten)
        influence[contest.rows] += contest.own * (beaten - area) + contest.others * (beating - area)
        areas.setdefault(contest.group, []).append(min(area, 1))
    if not areas:
        return None
    by_group = {j: float(np.mean(values)) for j, values in sorted(areas.items())}
    value = float(np.mean(list(by_group.values())))
    influence *= np.sqrt(inflation)[sample.codes] / sum(map(len, areas.values()))
    was_tested = allocation.codes.max(axis=0) >= 0
    members = [tested for rows in sample.members if len(tested := rows[was_tested[rows]])]
    return Area(value, *_interval(value, influence, members, sample.blocks), by_group)


def curves(allocation: Allocation, sample: Sample) -> pd.DataFrame | None:
    """Each curve's points, averaged over the rounds at the first round's thresholds."""
    thresholds: dict[int, np.ndarray] = {}
    points: dict[int, list[np.ndarray]] = {}
    for contest in _contests(allocation, sample):
        if contest.group not in thresholds:
            thresholds[contest.group] = _thresholds(contest)
        below = np.searchsorted(contest.scores, thresholds[contest.group])
        missed, cleared = (_running_share(shares)[below] for shares in (contest.own, contest.others))
        points.setdefault(contest.group, []).append(np.array([1 - missed, cleared]))
    tables = []
    for j in sorted(points):
        sensitivity, specificity = np.mean(points[j], axis=0)
        posterior = np.exp(-np.logaddexp(0, -thresholds[j]))
        curve = {"threshold": posterior, "sensitivity": sensitivity, "specificity": specificity}
        tables.append(pd.DataFrame({"group": sample.groups[[j] * len(posterior)], **curve}))
    return pd.concat(tables, ignore_index=True) if tables else None


def _contests(allocation: Allocation, sample: Sample) -> Iterator[_Contest]:
    """One at a time, so that memory holds a single ordering of the rows."""
    if allocation.costs is None:
        return
    for codes, costs in zip(allocation.codes, allocation.costs, strict=True):
        tested = np.flatnonzero(codes >= 0)
        counts = np.bincount(sample.codes[tested], minlength=len(sample.groups))
        present = np.flatnonzero(counts).tolist()
        if len(present) < 2:
            continue
        odds = log_odds(costs, tested)
        for j in [sample.positive] if len(sample.groups) == 2 else present:
            order = np.argsort(odds[j])
            actual = sample.codes[tested[order]]
            shares = 1 / counts[actual]
            own = np.where(actual == j, shares, 0)
            yield _Contest(j, tested[order], odds[j, order], own, (shares - own) / (len(present) - 1))


def _running_share(shares: np.ndarray) -> np.ndarray:
    """The share that lies before each position, and then exactly 1."""
    running = np.append(0, shares.cumsum())
    return running / running[-1]


def _placements(contest: _Contest) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the share of the others below it, and the share of the group above it. A tie counts half."""
    edges = np.flatnonzero(np.r_[True, contest.scores[1:] != contest.scores[:-1], True])

    def share_below(shares: np.ndarray) -> np.ndarray:
        running = _running_share(shares)[edges]
        return np.repeat((running[:-1] + running[1:]) / 2, np.diff(edges))

    return share_below(contest.others), 1 - share_below(contest.own)


def _thresholds(contest: _Contest) -> np.ndarray:
    """Every score, or on a long table those that are evenly spaced along the curve."""
    scores = contest.scores
    if len(scores) > CURVE_POINTS:
        travelled = _running_share(contest.own + contest.others)[1:]
        scores = scores[np.searchsorted(travelled, np.linspace(0, 1, CURVE_POINTS))]
    return np.unique(np.r_[-np.inf, scores, np.inf])


def _interval(
    area: float, influence: np.ndarray, members: list[np.ndarray], blocks: np.ndarray | None
) -> tuple[float, float]:
    """DeLong's interval, with each block's rows summed as one."""
    units = np.array([len(rows if blocks is None else np.unique(blocks[rows])) for rows in members])
    for rows, count in zip(members, units.tolist(), strict=True):
        influence[rows] *= np.sqrt(count / max(count - 1, 1))
    if blocks is None:
        half = Z_95 * np.linalg.norm(influence)
    else:
        df = np.sum(1 / units) ** 2 / np.sum(1 / (units**2 * np.maximum(units - 1, 1.0)))  # Satterthwaite's
        half = t_95(df) * np.linalg.norm(np.bincount(blocks, influence))
    low, high = max(area - half, 0), min(area + half, 1)
    if 0 < low < high < 1 and units.min() > 1:
        return float(low), float(high)
    # At the edge the estimated variance fails: a perfect area would get no width at all.
    return min(float(low), _score_low(area, units)), max(float(high), 1 - _score_low(1 - area, units))


def _score_low(area: float, units: np.ndarray) -> float:
    """The lowest area within reach of the observed one, by Hanley and McNeil's variance at that lower area."""
    k, inverses = len(units), 1 / units
    per_pair = (inverses.sum() ** 2 - np.sum(inverses**2)) / (k * (k - 1))  # the mean of 1 / (n_i n_j)
    per_row = inverses.mean() - per_pair

    def is_accepted(true: float) -> bool:
        shared = (1 - true) / (2 - true) + true / (1 + true)
        return (area - true) ** 2 < Z_95**2 * true * (1 - true) * (per_pair + per_row * shared) * 2 / k

    return last_accepted(is_accepted, area, 0)
