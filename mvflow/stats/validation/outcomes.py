"""Where each tested row was allocated."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import in_threads, spans, take_rows
from mvflow.stats.core.sample import Sample

# A block of rows → the numbers of their groups, and their costs as groups × rows.
Decide = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Allocation(NamedTuple):
    """A round tests each row at most once. Repeated folds are several rounds."""

    codes: np.ndarray  # rounds × rows: the predicted group's number, or −1 if the row was not tested
    costs: np.ndarray | None  # rounds × groups × rows

    @classmethod
    def empty(cls, sample: Sample, rounds: int = 1, keep_costs: bool = False) -> Allocation:
        n = len(sample.table.x)
        costs = np.empty((rounds, len(sample.groups), n)) if keep_costs else None
        return cls(np.full((rounds, n), -1, np.int16), costs)

    def record(self, rows: np.ndarray, codes: np.ndarray, costs: np.ndarray, round: int = 0) -> None:
        self.codes[round, rows] = codes
        if self.costs is not None:
            self.costs[round][:, rows] = costs

    def classify(self, decide: Decide, x: np.ndarray, rows: np.ndarray, round: int = 0) -> None:
        def record_block(span: slice) -> None:
            self.record(rows[span], *decide(take_rows(x, rows[span])), round)

        in_threads(record_block, spans(len(rows), x.shape[1]))

    def confusion(self, sample: Sample) -> np.ndarray:
        """Counts of actual × predicted groups, summed over the rounds."""
        k = len(sample.groups)
        return np.array([np.bincount(self.codes[:, rows].ravel() + 1, minlength=k + 1)[1:] for rows in sample.members])

    def commonest(self) -> np.ndarray:
        """The group that each row got most often, the earliest among equals, or −1 if it was never tested."""
        votes = np.array([np.sum(self.codes == codes, axis=0, dtype=np.int32) * (codes >= 0) for codes in self.codes])
        return np.take_along_axis(self.codes, votes.argmax(axis=0)[None], axis=0)[0]

    def mean_posteriors(self) -> np.ndarray | None:
        """Groups × tested rows, over the rounds that tested each row."""
        if self.costs is None:
            return None
        is_tested = self.codes >= 0
        total = np.zeros(self.costs.shape[1:])
        for costs, tested in zip(self.costs, is_tested, strict=True):
            rows = slice(None) if tested.all() else tested
            total[:, rows] += posteriors(costs[:, rows])
        tests = is_tested.sum(axis=0)
        total /= np.maximum(tests, 1)
        return total if tests.all() else total[:, tests > 0]


def posteriors(costs: np.ndarray) -> np.ndarray:
    weights = np.exp((costs.min(axis=0) - costs) / 2)
    return weights / weights.sum(axis=0)


def log_odds(costs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Of each group against the rest, for these rows. They keep their order where posteriors round to 0 or 1."""
    odds = np.empty((len(costs), len(rows)))

    def fill(span: slice) -> None:
        logs = costs.take(rows[span], axis=1) / -2
        logs = np.maximum(logs - logs.max(axis=0), -np.finfo(float).max)  # a posterior of 0 has an infinite cost
        likeliest = logs.argmax(axis=0), np.arange(logs.shape[1])
        weights = np.exp(logs)
        weights[likeliest] = 0
        block = logs - np.log1p(weights.sum(axis=0) - weights)
        logs[likeliest] = -np.inf
        second = logs.max(axis=0)
        block[likeliest] = -second - np.log(np.exp(logs - second).sum(axis=0))
        odds[:, span] = block

    in_threads(fill, spans(len(rows), len(costs)))
    return odds
