"""What each row got right and wrong over the rounds, and the rates that follow, with their intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mvflow.stats.core.distributions import wilson_interval
from mvflow.stats.core.sample import Sample
from mvflow.stats.validation.intervals import effective_rows, share_interval, weighted_interval
from mvflow.stats.validation.outcomes import Allocation


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts are means over the rounds. Repeating the folds adds no rows, so it must not shorten an interval."""

    sample: Sample
    allocation: Allocation
    cross_validated: bool  # each tested row also helped to train the rules that tested the others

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

    @property
    def is_plain(self) -> bool:
        """Whether there is one round on independent rows. That gets the textbook's intervals."""
        return self.sample.blocks is None and len(self.allocation.codes) == 1

    def per_round(self, total: np.ndarray) -> np.ndarray:
        rounds = len(self.allocation.codes)
        return total if rounds == 1 else total / rounds

    def over_tested(self, weights: np.ndarray) -> np.ndarray:
        """The groups' weights, shared out among the groups that were tested."""
        return weights if self.rows.all() else np.where(self.rows > 0, weights, 0) / weights[self.rows > 0].sum()

    def interval(self) -> tuple[float, float]:
        """For the share of all rows that are wrong."""
        rows = self.rows.sum()
        if not self.is_plain:
            rows = effective_rows(self._wrong, self._tests, self.sample.blocks, rows)
            rows /= np.average(self.inflation, weights=self.rows)
        low, high = wilson_interval(self.errors.sum() / self.rows.sum(), rows)
        return float(low), float(high)

    def weighted_interval(self, weights: np.ndarray) -> tuple[float, float]:
        """For the groups' rates under weights that leave out untested groups."""
        tested = self.rows > 0
        variances = weights**2 / np.where(tested, self.rows, 1)
        overall_rows = self._weighted_rows(weights) / np.average(self.inflation, weights=variances)
        group_rows = self.effective_rows / self.inflation
        return weighted_interval(self.rates[tested], weights[tested], group_rows[tested], overall_rows)

    @cached_property
    def lead_over_chance(self) -> float:
        """In standard errors. Under equal weights, any guess that ignores the variables errs on 1 − 1/k of the rows."""
        k = len(self.rows)
        if not self.rows.all():
            return 0
        chance, rows = 1 - 1 / k, self._weighted_rows(np.full(k, 1 / k))
        return float((chance - self.rates.mean()) * np.sqrt(rows / (chance * (1 - chance))))

    def _weighted_rows(self, weights: np.ndarray) -> float:
        """Kish's effective number of rows, lessened for blocks."""
        row_weights = weights / np.where(self.rows > 0, self.rows, 1)
        rows = 1 / (weights @ row_weights)
        if self.sample.blocks is None:
            return rows
        scale = row_weights[self.sample.codes]
        return effective_rows(scale * self._wrong, scale * self._tests, self.sample.blocks, rows)

    @cached_property
    def inflation(self) -> np.ndarray:
        """For each group, how much more its rate varies than a binomial one.

        In cross-validation two rows sway each other's verdicts alike, which doubles the variance when the rule is all
        noise. Noise makes up the rule as far as its variables outnumber a group's rows, or the evidence for it.
        """
        if not self.cross_validated:
            return np.ones(len(self.rows))
        variables = len(self.sample.table.names)
        evidence = np.clip(self.effective_rows - variables, 0, max(self.lead_over_chance, 0) ** 2)
        return 1 + variables / (variables + evidence)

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
        return self.per_round(np.sum(self.allocation.codes >= 0, axis=0))

    @cached_property
    def _wrong(self) -> np.ndarray:
        codes = self.allocation.codes
        return self.per_round(np.sum((codes >= 0) & (codes != self.sample.codes), axis=0))
