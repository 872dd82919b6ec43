"""Categories as sets of indicators. Which levels get one is learned from the training rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import counted, quoted
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.data import Table
from mvflow.stats.core.diagnosis import check_width, dependencies
from mvflow.stats.core.limits import check_limit
from mvflow.stats.core.moments import Moments, moments
from mvflow.stats.core.sample import Sample

LEAST_ROWS = 5  # a level with fewer training rows is rare
MAX_LEVELS = 200  # that are not rare
POOL = "(rare)"


@dataclass(frozen=True, eq=False)
class Category:
    name: Hashable
    levels: list[str]  # those of the training rows
    classes: list[str]  # the levels that are not rare, and perhaps the pool; the first is the reference
    fallback: int  # the class of every other level: the pool, or else the commonest level
    indicated: list[int]  # the classes that have an indicator

    @classmethod
    def learn(cls, name: Hashable, levels: list[str], counts: np.ndarray) -> Category:
        common = counts >= LEAST_ROWS
        remedy = "Merge some of them, or leave the category out."
        check_limit(int(common.sum()), MAX_LEVELS, f"levels of '{name}'", remedy)
        classes = [levels[i] for i in np.flatnonzero(common)]
        if counts[~common].sum() >= LEAST_ROWS or not classes:
            classes.append(POOL)
            fallback = len(classes) - 1
        else:
            fallback = int(counts[common].argmax())
        seen = [levels[i] for i in np.flatnonzero(counts)]
        return cls(name, seen, classes, fallback, list(range(1, len(classes))))

    @property
    def columns(self) -> list[Hashable]:
        return [f"{self.name}={self.classes[i]}" for i in self.indicated]

    def indicators(self, table: Table) -> np.ndarray:
        """Indicators × rows. A gap is NaN in all of them."""
        number_of = {level: i for i, level in enumerate(self.classes)}
        class_of = [number_of.get(level, self.fallback) for level in table.levels[self.name]]
        by_level = np.equal.outer(self.indicated, class_of)
        with_gap = np.column_stack([by_level, np.full(len(by_level), np.nan)])
        return with_gap.take(_level_numbers(table, self.name), axis=1)

    def likeliest(self, indicators: np.ndarray) -> list[str]:
        """The level that each row of filled indicators points to."""
        chances = np.column_stack([1 - indicators.sum(axis=1), indicators])
        return [self.classes[i] for i in np.array([0, *self.indicated])[chances.argmax(axis=1)]]

    def remarks(self) -> list[str]:
        if len(self.classes) == 1:
            return [f"'{self.name}' has no effect, since it lacks two levels with {LEAST_ROWS} rows or more."]
        remarks = []
        if rare := [level for level in self.levels if level not in self.classes]:
            remarks.append(f"In '{self.name}', the levels with under {LEAST_ROWS} rows {self.fate}: {quoted(rare)}.")
        if implied := [self.classes[i] for i in range(1, len(self.classes)) if i not in self.indicated]:
            remarks.append(f"In '{self.name}', other categories imply {quoted(implied)}, so no indicator is needed.")
        return remarks

    @property
    def fate(self) -> str:
        """What becomes of rare levels and new ones."""
        target = self.classes[self.fallback]
        return f"are pooled as '{POOL}'" if target == POOL else f"count as the commonest level, '{target}'"


@dataclass(frozen=True, eq=False)
class Coding:
    """What `Categories` learns."""

    categories: list[Category]

    def apply(self, table: Table) -> Table:
        """Each category's indicators take its place."""
        if not self.categories:
            return table
        by_name = {category.name: category for category in self.categories}
        parts: list[np.ndarray] = []
        names: list[Hashable] = []
        for j, name in enumerate(table.names):
            parts.append(by_name[name].indicators(table) if name in by_name else table.x.T[j : j + 1])
            names += by_name[name].columns if name in by_name else [name]
        columns = pd.Index(names)
        if not columns.is_unique:
            raise InputError(f"{quoted(columns[columns.duplicated()])} is also the name of an indicator. Rename it.")
        indicators = {column: category.name for category in self.categories for column in category.columns}
        return Table(np.concatenate(parts).T, columns, table.index, indicators=indicators)

    def unseen(self, table: Table) -> list[str]:
        """A sentence for each category in which the table has levels that the training rows lacked."""
        sentences = []
        for category in self.categories:
            levels, counts = table.levels[category.name], _counts(table, category.name)
            known = set(category.levels)
            if new := [i for i in np.flatnonzero(counts) if levels[i] not in known]:
                sentences.append(
                    f"No training row had {quoted(levels[i] for i in new)} in '{category.name}' "
                    f"({counted(counts[new].sum(), 'new row')}). Unseen levels {category.fate}."
                )
        return sentences

    def remarks(self) -> list[str]:
        return [remark for category in self.categories for remark in category.remarks()]


@dataclass(frozen=True)
class Categories:
    """The step that turns categories into indicators."""

    def fit(self, sample: Sample) -> Coding:
        found = full_coding(sample).categories
        return Coding(_without_implied(found, sample) if len(found) > 1 else found)

    def pivotal_rows(self, sample: Sample) -> np.ndarray:
        """The rows without which a level or the pool would become rare, or another level the commonest.

        A row that alone keeps one indicator from implying another is not among them, since its leverage reveals it.
        """
        pivotal = np.zeros(len(sample.rows), bool)
        for name in sample.table.levels:
            counts = _counts(sample.table, name, sample.rows)
            rare = counts < LEAST_ROWS
            pooled = counts[rare].sum()
            decisive = (counts == LEAST_ROWS) | (rare & (pooled == LEAST_ROWS))
            if 0 < pooled < LEAST_ROWS and np.count_nonzero(counts >= counts.max() - 1) > 1:
                decisive[counts.argmax()] = True  # another level could become the commonest
            pivotal |= decisive[_level_numbers(sample.table, name)[sample.rows]]
        return sample.rows[pivotal]


def full_coding(sample: Sample) -> Coding:
    """With every indicator, even one that other categories imply."""
    table = sample.table
    return Coding(
        [Category.learn(name, table.levels[name], _counts(table, name, sample.rows)) for name in table.levels]
    )


def indicator_moments(indicators: np.ndarray) -> Moments:
    """A gap counts as its level's share, so that it hides no relation between categories that share their gaps."""
    check_width(indicators.shape[1])
    return moments(np.where(np.isnan(indicators), np.nanmean(indicators, axis=0), indicators))


def implied_indicators(among: Moments) -> list[int]:
    """Those that earlier ones determine, as counties determine their state. With few rows, chance would imply some."""
    return list(dependencies(among)) if len(among.mean) < among.rows else []


def _level_numbers(table: Table, name: Hashable) -> np.ndarray:
    """A gap is numbered after the last level."""
    return np.nan_to_num(table.x[:, table.names.get_loc(name)], nan=len(table.levels[name])).astype(int)


def _counts(table: Table, name: Hashable, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    return np.bincount(_level_numbers(table, name)[rows], minlength=len(table.levels[name]) + 1)[:-1]


def _without_implied(categories: list[Category], sample: Sample) -> list[Category]:
    """An implied indicator would add nothing but a singular matrix. The category with more levels gives it up."""
    ordered = sorted(categories, key=lambda category: (len(category.classes), str(category.name)))
    owners = [(category.name, i) for category in ordered for i in category.indicated]
    if len(owners) < 2:
        return categories
    x = take_rows(np.concatenate([category.indicators(sample.table) for category in ordered]).T, sample.rows)
    implied = {owners[j] for j in implied_indicators(indicator_moments(x))}
    return [
        replace(category, indicated=[i for i in category.indicated if (category.name, i) not in implied])
        for category in categories
    ]
