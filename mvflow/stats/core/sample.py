"""Rows sorted into groups, and the estimates that every rule starts from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mvflow.errors import InputError, UnavailableError, unknown
from mvflow.phrases import quoted
from mvflow.stats.core.blocks import in_threads, take_rows
from mvflow.stats.core.data import Data, Table, as_table, check_same_rows
from mvflow.stats.core.diagnosis import (
    check_size,
    check_width,
    dependencies,
    dependent,
    gross_outliers,
    ordinary_rows,
    within,
)
from mvflow.stats.core.labels import sorted_labels
from mvflow.stats.core.limits import MAX_GROUPS, check_limit
from mvflow.stats.core.moments import Moments, moments
from mvflow.stats.core.scatter import Scatter, Singular, is_noise
from mvflow.stats.covariance.concentration import Fit
from mvflow.stats.covariance.estimate import classical_scatter, fit_estimator

Labels: TypeAlias = pd.Series | pd.Categorical | np.ndarray | Sequence[Any] | str

_ALL_ROWS = pd.Index(["all"], name="group")


@dataclass(frozen=True, eq=False)
class Sample:
    """Leaving rows out changes only `members`, so no fold copies the table."""

    table: Table
    groups: pd.Index
    members: list[np.ndarray]  # each group's row numbers, ascending
    blocks: np.ndarray | None = None  # a code for each row of the table
    fits: dict[tuple[str, int], Fit] = field(default_factory=dict)  # by estimator and group

    @cached_property
    def counts(self) -> np.ndarray:
        return np.array([len(rows) for rows in self.members])

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate(self.members)

    def only(self, members: list[np.ndarray]) -> "Sample":
        return replace(self, members=members, fits={})

    def columns(self, positions: Sequence[int]) -> "Sample":
        table = self.table.columns(positions)
        return self if table is self.table else replace(self, table=table, fits={})

    def in_group(self, j: int) -> AbstractContextManager[None]:
        return within(f"In group '{self.groups[j]}'", self.groups[j]) if len(self.groups) > 1 else nullcontext()

    @cached_property
    def moments(self) -> list[Moments]:
        check_width(len(self.table.names))
        return [moments(self.table.x, rows) for rows in self.members]

    def fit(self, estimator: str, j: int) -> Fit:
        """Group j's fit. It is kept, since several rules and regions use the same one."""
        if (estimator, j) not in self.fits:
            with self.in_group(j):
                self.fits[estimator, j] = fit_estimator(self.table, estimator, self.members[j])
        return self.fits[estimator, j]

    def support(self, estimator: str) -> "Sample":
        """The rows in each group's support."""
        if estimator == "classical":
            return self
        self.scatters(estimator)
        return self.only([rows[self.fit(estimator, j).support] for j, rows in enumerate(self.members)])

    def scatters(self, estimator: str) -> list[Scatter]:
        """Each group's own centre and covariance."""

        def scatter(j: int) -> Scatter:
            if estimator != "classical":
                return self.fit(estimator, j).scatter
            with self.in_group(j):
                check_size(self.counts[j], len(self.table.names), spare=1)
                return classical_scatter(self.table, self.members[j], self.moments[j])

        try:
            even = estimator != "classical" and 3 * self.counts.max() < 2 * self.counts.sum()
            return in_threads(scatter, range(len(self.groups)), self.table.x.size if even else 0)
        except UnavailableError:
            if self.counts.sum() > len(self.groups) + len(self.table.names):
                self._refuse_label_copies()
            raise

    def pooled(self, estimator: str) -> tuple[np.ndarray, Scatter]:
        """The groups' centres, and their pooled covariance."""
        n, k, p = self.counts.sum(), len(self.groups), len(self.table.names)
        check_size(n, p, spare=k)
        if estimator == "classical":
            centers = np.array([group.mean for group in self.moments])
            products = sum(group.products for group in self.moments)
        else:
            scatters = self.scatters(estimator)
            centers = np.array([scatter.center for scatter in scatters])
            products = sum((n_j - 1) * s.covariance for n_j, s in zip(self.counts, scatters, strict=True))
        try:
            scatter = Scatter.factor(np.abs(centers).max(axis=0), products / (n - k))  # noise is relative to these
        except Singular:
            raise self._singular_pool() from None
        if estimator == "classical":
            scatter = scatter.refined(self.table.x, zip(self.members, centers, strict=True), n - k)
        else:  # rows whose cross-products are the pooled ones
            roots = [np.linalg.inv(s.whitener).T * np.sqrt(m - 1) for m, s in zip(self.counts, scatters, strict=True)]
            scatter = scatter.refined(np.vstack(roots), [(None, np.zeros(p))], n - k)
        return centers, replace(scatter, center=self.counts @ centers / n)

    def _refuse_label_copies(self) -> None:
        means = np.array([group.mean for group in self.moments])
        sd = np.sqrt([group.products.diagonal() / group.rows for group in self.moments])
        copies = is_noise(sd, means).all(axis=0) & ~is_noise(means.std(axis=0), means[0])
        if copies.any():
            raise UnavailableError(
                f"{quoted(self.table.names[copies])} is constant within every group, so it is a copy of the "
                "label. Leave it out (setting `exclude`)."
            ) from None

    def _singular_pool(self) -> UnavailableError:
        self._refuse_label_copies()
        ordinary = self.only([rows[ordinary_rows(take_rows(self.table.x, rows))] for rows in self.members])
        sizes = np.abs([group.mean for group in ordinary.moments]).max(axis=0)
        products = np.sum([group.products for group in ordinary.moments], axis=0)
        found = dependencies(Moments(len(ordinary.rows), sizes, products))
        if not found and len(ordinary.rows) < len(self.rows):
            return gross_outliers(len(self.rows) - len(ordinary.rows))
        return dependent(found, self.table.names, " within the groups")


def as_sample(x: Data, groups: Labels | None, blocks: Labels | None = None) -> Sample:
    """Without `groups`, all rows are one group. `groups` and `blocks` may name columns of `x`."""
    named = [name for name in (groups, blocks) if isinstance(name, str)]
    for name in named:
        if name not in getattr(x, "columns", ()):
            raise unknown("column", name, getattr(x, "columns", ()))
    groups, blocks = (x[labels] if isinstance(labels, str) else labels for labels in (groups, blocks))
    table = as_table(x.drop(columns=named) if named else x)  # type: ignore[union-attr]
    for labels, what in [(groups, "groups"), (blocks, "blocks")]:
        check_same_rows(x, labels, what)
    return group_rows(table, groups, blocks)


def group_rows(table: Table, groups: Labels | None, blocks: Labels | None = None) -> Sample:
    block_codes = None if blocks is None else _encode(blocks, table, "blocks")[0]
    if groups is None:
        return Sample(table, _ALL_ROWS, [np.arange(len(table.x))], block_codes)
    codes, found = _encode(groups, table, "groups")
    check_limit(len(found), MAX_GROUPS, "groups", "The group must be a label, not a measurement or an ID.")
    labels = sorted_labels(found)
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    members = np.split(order, np.cumsum(np.bincount(codes))[:-1])
    members = [members[found.index(label)] for label in labels]
    return Sample(table, pd.Index(labels, name="group"), members, block_codes)


def _encode(labels: Any, table: Table, what: str) -> tuple[np.ndarray, list[Any]]:
    if isinstance(labels, list | tuple | range):
        labels = np.array(labels, dtype=object)
    if np.ndim(labels) != 1:
        raise InputError(f"{what} must be one label for each row of x.")
    codes, found = pd.factorize(getattr(labels, "array", labels))
    if codes.min() < 0:
        raise InputError(f"Row {table.index[codes.argmin()]} has no label in {what}. Label it, or leave it out.")
    return codes, found.tolist()
