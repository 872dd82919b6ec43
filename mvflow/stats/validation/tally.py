"""What each row got right and wrong over the rounds, and the rates that follow, with their intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvflow.stats.core.sample import Sample
from mvflow.stats.validation.intervals import effective_rows, share_interval, weighted_interval
from mvflow.stats.validation.outcomes import Allocation


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts are means over the rounds. Repeating the folds adds no rows, so it must not shorten an interval."""

    sample: Sample
    allocation: Allocation

    @cached_property
    def confusion(self) -> np.ndarray:
        return self.per_round(self.allocation.confusion(self.sample))

    @cached_property
    def rows(self) -> np.ndarray:
        """Of each group."""
        return self.confusion.sum(axis=1)

    @cached_property
    def errors(self) -> np.ndarray:
        """Of each group."""
        return (self.confusion - np.diag(self.confusion.diagonal())).sum(axis=1)

    @cached_property
    def rates(self) -> np.ndarray:
        """Of each group; 0 for one that was not tested."""
        return self.errors / np.where(self.rows > 0, self.rows, 1)

    @cached_property
    def effective_rows(self) -> np.ndarray:
        """Of each group."""
        blocks = self.sample.blocks
        if blocks is None:
            return self.rows
        return np.array(
            [
                effective_rows(self._wrong[rows], self._tests[rows], blocks[rows], count) if count else 0
                for rows, count in zip(self.sample.members, self.rows, strict=True)
            ]
        )

    def per_round(self, total: np.ndarray) -> np.ndarray:
        rounds = len(self.allocation.codes)
        return total if rounds == 1 else total / rounds

    def over_tested(self, weights: np.ndarray) -> np.ndarray:
        """The groups' weights, shared out among the groups that were tested."""
        return weights if self.rows.all() else np.where(self.rows > 0, weights, 0) / weights[self.rows > 0].sum()

    def overall(self) -> tuple[float, float, float]:
        """The share of rows that are wrong, and its interval."""
        return share_interval(self._wrong, self._tests, self.sample.blocks)

    def weighted_interval(self, weights: np.ndarray) -> tuple[float, float]:
        """For the groups' rates under weights that leave out untested groups."""
        tested = self.rows > 0
        row_weights = weights / np.where(tested, self.rows, 1)
        rows = 1 / (weights @ row_weights)  # Kish's effective sample size
        if self.sample.blocks is not None:
            scale = row_weights[self.sample.codes]
            rows = effective_rows(scale * self._wrong, scale * self._tests, self.sample.blocks, rows)
        return weighted_interval(self.rates[tested], weights[tested], self.effective_rows[tested], rows)

    def is_worse_than_chance(self) -> bool:
        """Under equal weights, any guess that ignores the variables errs on 1 − 1/k of the rows."""
        k = len(self.rows)
        return bool(self.rows.all()) and self.weighted_interval(np.full(k, 1 / k))[0] > 1 - 1 / k

    def right_among_actual(self, j: int) -> tuple[float, float, float]:
        """The share of group j's rows that were put in it, and its interval."""
        tests = np.where(self.sample.codes == j, self._tests, 0)
        return share_interval(self._rightly_put_in(j), tests, self.sample.blocks)

    def right_among_predicted(self, j: int) -> tuple[float, float, float]:
        """The share of the rows put in group j that belong to it, and its interval."""
        return share_interval(self._rightly_put_in(j), self._put_in(j), self.sample.blocks)

    def _put_in(self, j: int) -> np.ndarray:
        return self.per_round(np.sum(self.allocation.codes == j, axis=0))

    def _rightly_put_in(self, j: int) -> np.ndarray:
        return np.where(self.sample.codes == j, self._put_in(j), 0)

    @cached_property
    def _tests(self) -> np.ndarray:
        return self.per_round(np.sum(self.allocation.codes >= 0, axis=0, dtype=np.int32))

    @cached_property
    def _wrong(self) -> np.ndarray:
        codes = self.allocation.codes
        return self.per_round(np.sum((codes >= 0) & (codes != self.sample.codes), axis=0, dtype=np.int32))
