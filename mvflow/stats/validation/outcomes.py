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
    def empty(cls, sample: Sample, rounds: int = 1, keep_costs: bool = False) -> "Allocation":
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


def posteriors(costs: np.ndarray) -> np.ndarray:
    weights = np.exp((costs.min(axis=0) - costs) / 2)
    return weights / weights.sum(axis=0)
