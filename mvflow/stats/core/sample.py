"""Rows sorted into groups: what every estimator and rule is fitted to."""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from mvflow.errors import InputError, unknown
from mvflow.stats.core.blocks import LEAST_THREADED_CELLS, in_threads
from mvflow.stats.core.data import Data, Table, as_pandas, as_table, check_same_rows
from mvflow.stats.core.diagnosis import check_width, within
from mvflow.stats.core.labels import group_number, sorted_labels
from mvflow.stats.core.limits import MAX_GROUPS, check_limit
from mvflow.stats.core.moments import Moments, moments
from mvflow.stats.core.priors import Priors, resolve_priors

type Labels = pd.Series | pd.Categorical | np.ndarray | Sequence[Any] | str


EXCERPT_ROWS = 6000
_ALL_ROWS = pd.Index(["all"], name="group")


class FittedStep(Protocol):
    def apply(self, table: Table) -> Table:
        """Any rows, prepared with what the training rows taught."""

    def remarks(self) -> list[str]:
        """What a reader of the rule must know."""


class Step(Protocol):
    """Something to learn before a rule is fitted. It sees only the rows of the sample that it is given."""

    def fit(self, sample: Sample) -> FittedStep: ...

    def pivotal_rows(self, sample: Sample) -> np.ndarray:
        """The rows without any one of which the step would prepare the table differently."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Leaving rows out changes only `members`, so no fold copies the table.

    `priors`, `proportions` and `positive` are fixed on all rows, and stay the same in every fold.
    """

    table: Table
    groups: pd.Index
    members: list[np.ndarray]  # each group's row numbers, ascending
    priors: np.ndarray  # also the weights of every weighted error rate
    proportions: np.ndarray  # each group's share of all rows
    positive: int  # of two groups, the one whose probability is modelled
    blocks: np.ndarray | None = None  # a code for each row of the table
    steps: tuple[Step, ...] = ()  # still to be learned
    applied: tuple[FittedStep, ...] = ()  # already learned, and applied to the table
    cache: dict[Hashable, Any] = field(default_factory=dict, init=False)  # a copy starts with an empty one

    @cached_property
    def counts(self) -> np.ndarray:
        return np.array([len(rows) for rows in self.members])

    @property
    def df(self) -> int:
        """The degrees of freedom within the groups."""
        return int(self.counts.sum()) - len(self.groups)

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate(self.members)

    @cached_property
    def codes(self) -> np.ndarray:
        """The group number of each row of the table, or −1 for a row outside the sample."""
        codes = np.full(len(self.table.x), -1, np.int16)
        for j, rows in enumerate(self.members):
            codes[rows] = j
        return codes

    @cached_property
    def moments(self) -> list[Moments]:
        check_width(len(self.table.names))
        return [moments(self.table.x, rows) for rows in self.members]

    def learned[Learned](self, key: Hashable, compute: Callable[[], Learned]) -> Learned:
        """`compute()`, done once for these rows, since several rules and regions want the same fits."""
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]

    def for_each_group[Learned](self, work: Callable[[int], Learned]) -> list[Learned]:
        """`work` on each group's number, side by side where that pays."""
        cells, k = int(self.counts.sum()) * len(self.table.names), len(self.groups)
        is_even = 3 * self.counts.max() < 2 * self.counts.sum()  # or else one thread would do most of the work
        return in_threads(work, range(k), cells if is_even and cells >= LEAST_THREADED_CELLS * k else 0)

    def prepared(self) -> Sample:
        """The sample once its steps are learned from its own rows, and applied to every row of the table."""
        return self.learned("prepared", self._learn_steps) if self.steps else self

    def _learn_steps(self) -> Sample:
        sample = replace(self, steps=())
        for step in self.steps:
            fitted = step.fit(sample)
            sample = replace(sample, table=fitted.apply(sample.table), applied=(*sample.applied, fitted))
        return sample

    def unless_all(self, rows: np.ndarray) -> np.ndarray | None:
        """These ascending rows, or None if they are the whole table, which is then used without a copy."""
        return None if len(rows) == len(self.table.x) else rows

    def only(self, members: list[np.ndarray]) -> Sample:
        return replace(self, members=members)

    def columns(self, positions: Sequence[int]) -> Sample:
        table = self.table.columns(positions)
        return self if table is self.table else replace(self, table=table)

    def measurements(self) -> Sample:
        """The same rows without categories or their indicators, which have no outliers. No column may be left."""
        if len(self.table.measured) == len(self.table.names):
            return self
        return self.learned("measurements", lambda: self.columns(self.table.measured))

    def rows_to_draw(self) -> list[np.ndarray]:
        """Evenly spaced rows of each group, enough for a figure."""
        most = max(EXCERPT_ROWS // len(self.groups), 1)
        return [rows[:: math.ceil(len(rows) / most)] for rows in self.members]

    def excerpt(self) -> Sample:
        """A copy of the rows to draw. A result keeps this, since the caller's table may be large, or may change."""
        return self.copy_of(self.rows_to_draw())

    def copy_of(self, kept: list[np.ndarray]) -> Sample:
        """These rows of each group in a table of their own, without their blocks."""
        ends = np.cumsum([len(rows) for rows in kept])
        members = np.split(np.arange(ends[-1]), ends[:-1])
        return replace(self, table=self.table.rows(np.concatenate(kept)), members=members, blocks=None)

    def group(self, j: int) -> Sample:
        """Group j on its own."""
        one = np.ones(1)
        return replace(
            self, groups=self.groups[[j]], members=[self.members[j]], priors=one, proportions=one, positive=0
        )

    def weighted(self, priors: Priors, positive: Hashable | None = None) -> Sample:
        """The same rows with these priors. The positive group is by default the last in sorted order."""
        modelled = len(self.groups) - 1 if positive is None else group_number(self.groups, positive)
        sample = replace(self, priors=resolve_priors(priors, self.groups, self.proportions), positive=modelled)
        if not self.steps:  # a prepared sample would keep the old priors
            sample.cache.update(self.cache)
        return sample

    def in_group(self, j: int) -> AbstractContextManager[None]:
        group = self.groups[j]
        return within(f"In group '{group}'", group) if len(self.groups) > 1 else nullcontext()


def as_sample(x: Data, groups: Labels | None, blocks: Labels | None = None) -> Sample:
    """Without `groups`, all rows are one group. `groups` and `blocks` may name columns of `x`."""
    frame, groups, blocks = split_off_labels(x, groups, blocks)
    return group_rows(as_table(frame), groups, blocks)


def split_off_labels(x: Data, groups: Labels | None, blocks: Labels | None = None) -> tuple[Any, Any, Any]:
    """The variables, the groups and the blocks, whether those are given as labels or as columns of `x`."""
    frame = as_pandas(x)
    named = [name for name in (groups, blocks) if isinstance(name, str)]
    for name in named:
        if name not in getattr(frame, "columns", ()):
            raise unknown("column", name, getattr(frame, "columns", ()))
    for labels, what in [(groups, "groups"), (blocks, "blocks")]:
        if not isinstance(labels, str):
            check_same_rows(x, labels, what)
    groups, blocks = (frame[labels] if isinstance(labels, str) else labels for labels in (groups, blocks))
    return frame.drop(columns=named) if named else frame, groups, blocks


def group_rows(table: Table, groups: Labels | None, blocks: Labels | None = None) -> Sample:
    """The sample of all the table's rows, with equal priors."""
    block_codes = None if blocks is None else encode_labels(blocks, table, "blocks")[0]
    labels, members = (_ALL_ROWS, [np.arange(len(table.x))]) if groups is None else _members(groups, table)
    k, counts = len(labels), np.array([len(rows) for rows in members])
    return Sample(table, labels, members, np.full(k, 1 / k), counts / counts.sum(), k - 1, block_codes)


def _members(groups: Labels, table: Table) -> tuple[pd.Index, list[np.ndarray]]:
    codes, found = encode_labels(groups, table, "groups")
    check_limit(len(found), MAX_GROUPS, "groups", "The group must be a label, not a measurement or an ID.")
    labels = sorted_labels(found)
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    members = np.split(order, np.cumsum(np.bincount(codes))[:-1])
    return pd.Index(labels, name="group"), [members[found.index(label)] for label in labels]


def encode_labels(labels: Any, table: Table, what: str) -> tuple[np.ndarray, list[Any]]:
    """A number for each row's label, and the labels in the order of their numbers."""
    labels = np.array(labels, dtype=object) if isinstance(labels, list | tuple | range) else as_pandas(labels)
    if np.ndim(labels) != 1:
        raise InputError(f"{what} must be one label for each row of x.")
    codes, found = pd.factorize(labels.array if isinstance(labels, pd.Series | pd.Index) else _array(labels))
    if codes.min(initial=0) < 0:
        raise InputError(f"Row {table.index[codes.argmin()]} has no label in {what}. Label it, or leave it out.")
    return codes, found.tolist()


def _array(labels: Any) -> Any:
    return labels if isinstance(labels, pd.api.extensions.ExtensionArray) else np.asarray(labels)
