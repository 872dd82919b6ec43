"""Where a rule allocates the rows that a scheme leaves out. Nothing is learned from a left-out row."""

import logging
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import in_threads, one_blas_thread, spans, take_rows
from mvflow.stats.core.diagnosis import check_size, within
from mvflow.stats.core.limits import check_refits
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Method, Rule
from mvflow.stats.discriminant.gaussian import SAFE_REMAINDER, GaussianRule, has_closed_form
from mvflow.stats.validation.folds import Scheme, too_small_to_split

log = logging.getLogger("mvflow")


class Allocation(NamedTuple):
    """For every row of the table: its predicted group's number, or −1 if it was not tested; and its costs."""

    codes: np.ndarray
    costs: np.ndarray | None

    @classmethod
    def empty(cls, sample: Sample, keep_costs: bool = False) -> "Allocation":
        n = len(sample.table.x)
        return cls(np.full(n, -1, np.int16), np.empty((len(sample.groups), n)) if keep_costs else None)

    def record(self, rule: Rule, rows: np.ndarray, costs: np.ndarray) -> None:
        self.codes[rows] = rule.allocate(costs)
        if self.costs is not None:
            self.costs[:, rows] = costs

    def classify(self, rule: Rule, x: np.ndarray, rows: np.ndarray) -> None:
        blocks = spans(len(rows), x.shape[1])
        in_threads(lambda span: self.record(rule, rows[span], rule.costs(take_rows(x, rows[span]))), blocks)

    def confusion(self, sample: Sample) -> np.ndarray:
        """Counts of actual × predicted groups."""
        k = len(sample.groups)
        return np.array([np.bincount(self.codes[rows] + 1, minlength=k + 1)[1:] for rows in sample.members])


def is_closed_form(method: Method, sample: Sample) -> bool:
    """Whether leave-one-out needs no refitting. Leaving out a block of rows always does."""
    return has_closed_form(method) and sample.blocks is None


def allocate(method: Method, sample: Sample, scheme: Scheme, keep_costs: bool = False) -> Allocation:
    (outcome,) = allocate_all([method], sample, scheme, keep_costs)
    if isinstance(outcome, UnavailableError):
        raise outcome
    return outcome


@one_blas_thread()
def allocate_all(
    methods: Sequence[Method],
    sample: Sample,
    scheme: Scheme,
    keep_costs: bool = False,
    progress: bool = False,
) -> list[Allocation | UnavailableError]:
    """Each method's allocation, or why it has none. They share the folds, and each fold's estimates."""
    outcomes: list[Allocation | UnavailableError] = [Allocation.empty(sample, keep_costs) for _ in methods]
    refitted = []
    for i, method in enumerate(methods):
        try:
            if scheme.name == "loo" and is_closed_form(method, sample):
                _leave_one_out(method, sample, cast(Allocation, outcomes[i]))
            else:
                check_refits(scheme.count(sample), len(sample.rows), "Use the scheme `kfold`.")
                refitted.append(i)
        except UnavailableError as error:
            outcomes[i] = error
    try:
        for fold, (place, train, test) in enumerate(scheme.splits(sample) if refitted else ()):
            if progress:
                log.info("%s error rates: fit %d of %d", scheme.name, fold + 1, scheme.count(sample))
            for i in list(refitted):
                try:
                    with within(place):
                        cast(Allocation, outcomes[i]).classify(methods[i].fit(train), sample.table.x, test.rows)
                except UnavailableError as error:
                    outcomes[i] = error
                    refitted.remove(i)
            if not refitted:
                break
    except UnavailableError as error:  # the rows cannot be split
        for i in refitted:
            outcomes[i] = error
    return outcomes


def check_leave_one_out(method: Method, sample: Sample, p: int) -> None:
    """Whether p variables can still be fitted with any one row gone."""
    smallest = int(sample.counts.argmin())
    if sample.counts[smallest] < 2:
        raise too_small_to_split(sample, smallest)
    with within("With one row left out"):
        if cast(type[GaussianRule], method.rule).pooled:
            check_size(sample.counts.sum() - 1, p, spare=len(sample.groups))
        else:
            with sample.in_group(smallest):
                check_size(sample.counts[smallest] - 1, p, spare=1)


def _leave_one_out(method: Method, sample: Sample, allocation: Allocation) -> None:
    rule = cast(GaussianRule, method.fit(sample))
    x = sample.table.x
    check_leave_one_out(method, sample, x.shape[1])

    def close(task: tuple[int, np.ndarray]) -> list[tuple[int, int]]:
        j, rows = task
        costs, left = rule.left_out_costs(take_rows(x, rows), j, sample.counts)
        allocation.record(rule, rows, costs)
        return [(j, row) for row in rows[left < SAFE_REMAINDER]]

    tasks = [(j, rows[span]) for j, rows in enumerate(sample.members) for span in spans(len(rows), x.shape[1])]
    for unsafe in in_threads(close, tasks, x.size):
        for j, row in unsafe:
            rest = sample.only([rows[rows != row] if g == j else rows for g, rows in enumerate(sample.members)])
            with within(f"Without row {sample.table.index[row]}"):
                allocation.classify(method.fit(rest), x, np.array([row]))
