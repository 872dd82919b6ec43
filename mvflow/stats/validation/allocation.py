"""Where a rule allocates the rows that a scheme leaves out. Nothing is learned from a left-out row."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.progress import tracked
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.blocks import (
    folds_share_threads,
    in_threads,
    one_blas_thread,
    spans,
    stream_in_threads,
    take_rows,
)
from mvflow.stats.core.diagnosis import check_size, within
from mvflow.stats.core.limits import check_refits
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.discriminant.gaussian import SAFE_REMAINDER, GaussianFit, GaussianRule
from mvflow.stats.validation.folds import Scheme, Split, too_small_to_split
from mvflow.stats.validation.outcomes import Allocation


def _is_closed_form(rule: Rule, sample: Sample) -> bool:
    """Whether leave-one-out needs no refitting. Filling gaps always does, and so do categories with blocks."""
    return rule.has_closed_form and not (sample.steps and (sample.table.has_gaps or sample.blocks is not None))


def allocate(rule: Rule, sample: Sample, scheme: Scheme, keep_costs: bool = False) -> Allocation:
    (outcome,) = allocate_all([rule], sample, scheme, [rule] if keep_costs else [])
    if isinstance(outcome, UnavailableError):
        raise outcome
    return outcome


@one_blas_thread()
def allocate_all(
    rules: Sequence[Rule],
    sample: Sample,
    scheme: Scheme,
    with_costs: Sequence[Rule] = (),
    unrepeated: Sequence[Rule] = (),
    progress: bool = False,
) -> list[Allocation | UnavailableError]:
    """Each rule's allocation, or why it has none. They share the folds, and each fold's estimates.

    The `unrepeated` rules are tested in the first round alone.
    """
    allocations: dict[int, Allocation] = {}
    failures: dict[int, UnavailableError] = {}
    refitted = []
    for i, rule in enumerate(rules):
        try:
            rounds = 1 if rule in unrepeated else scheme.rounds(sample)
            allocations[i] = Allocation.empty(sample, rounds, rule in with_costs and rule.has_posterior)
            if scheme.name == "loo" and _is_closed_form(rule, sample):
                (_leave_rows_out if sample.blocks is None else _leave_blocks_out)(rule, sample, allocations[i])
            else:
                check_refits(scheme.count(sample), len(sample.rows), "Use the scheme `kfold`.")
                refitted.append(i)
        except UnavailableError as error:
            failures[i] = error

    def test(split: Split) -> dict[int, UnavailableError]:
        failed = {}
        for i in refitted:
            try:
                if split.round < len(allocations[i].codes):
                    allocate_split(rules[i], split, allocations[i])
            except UnavailableError as error:
                failed[i] = error
        return failed

    try:
        count, splits = (scheme.count(sample), scheme.splits(sample)) if refitted else (0, iter(()))
        splits = tracked(splits, f"{scheme.name} error rates", count) if progress else splits
        for done, failed in enumerate(stream_in_threads(test, splits, count > 1 and _threads_pay(rules, sample)), 1):
            failures = failed | failures  # the earliest split gives the cause
            first_round_is_over = done * scheme.repeats >= count
            finished = unrepeated if first_round_is_over else ()
            refitted = [i for i in refitted if i not in failed and rules[i] not in finished]
            if not refitted:
                break
    except UnavailableError as error:  # the rows cannot be split
        failures |= dict.fromkeys(refitted, error)
    return [failures.get(i) or allocations[i] for i in range(len(rules))]


def _threads_pay(rules: Sequence[Rule], sample: Sample) -> bool:
    """Whether to fit several folds at once. Another library's rule may not be safe on threads."""
    are_ours = all(rule.name in RULES.names for rule in rules)
    return are_ours and folds_share_threads(sample.table.x.size, len(sample.groups))


def allocate_split(rule: Rule, split: Split, allocation: Allocation) -> None:
    """Fit the rule, and all that comes before it, to the training rows, and allocate the test rows."""
    with within(split.place):
        fitted = rule.fit(split.train)
        allocation.classify(fitted.decide, split.train.prepared().table.x, split.test.rows, split.round)


def check_leave_one_out(rule: Rule, sample: Sample, p: int) -> None:
    """Whether p variables can still be fitted with any one row gone."""
    smallest = int(sample.counts.argmin())
    if sample.counts[smallest] < 2:
        raise too_small_to_split(sample, smallest)
    with within("With one row left out"):
        if cast(GaussianRule, rule).pooled:
            check_size(sample.counts.sum() - 1, p, spare=len(sample.groups))
        else:
            with sample.in_group(smallest):
                check_size(sample.counts[smallest] - 1, p, spare=1)


def _leave_rows_out(rule: Rule, sample: Sample, allocation: Allocation) -> None:
    fitted = cast(GaussianFit, rule.fit(sample))
    x = sample.prepared().table.x
    check_leave_one_out(rule, sample, x.shape[1])

    def close(task: tuple[int, np.ndarray]) -> np.ndarray:
        j, rows = task
        costs, left = fitted.left_out_costs(take_rows(x, rows), j, sample.counts)
        allocation.record(rows, fitted.allocate(costs), costs)
        return rows[left < SAFE_REMAINDER]

    tasks = [(j, rows[span]) for j, rows in enumerate(sample.members) for span in spans(len(rows), x.shape[1])]
    unsafe = in_threads(close, tasks, x.size)
    pivotal = [step.pivotal_rows(sample) for step in sample.steps]
    for row in np.unique(np.concatenate(unsafe + pivotal)):
        rest = sample.only([rows[rows != row] for rows in sample.members])
        with within(f"Without row {sample.table.index[row]}"):
            allocation.classify(rule.fit(rest).decide, rest.prepared().table.x, np.array([row]))


def _leave_blocks_out(rule: Rule, sample: Sample, allocation: Allocation) -> None:
    fitted, blocks = cast(GaussianFit, rule.fit(sample)), cast(np.ndarray, sample.blocks)
    by_block = sample.rows[np.argsort(blocks[sample.rows], kind="stable")]
    for rows in np.split(by_block, np.flatnonzero(np.diff(blocks[by_block])) + 1):
        costs = fitted.left_out_block_costs(take_rows(sample.table.x, rows), sample.codes[rows], sample.counts)
        if costs is not None:
            allocation.record(rows, fitted.allocate(costs), costs)
        else:
            is_held = [blocks[members] == blocks[rows[0]] for members in sample.members]
            allocate_split(rule, Scheme("loo").split(sample, is_held), allocation)
