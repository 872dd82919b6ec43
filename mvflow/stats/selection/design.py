"""The columns that stand for a subset of the variables: one for a measurement, and its indicators for a category."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.data import Table
from mvflow.stats.core.sample import Sample
from mvflow.stats.prepare.categories import full_coding, implied_indicators, indicator_moments
from mvflow.stats.prepare.imputation import Imputation


class Batch(NamedTuple):
    """Candidates whose moves add, or remove, equally many columns."""

    places: np.ndarray  # among all the candidates
    columns: np.ndarray  # a row for each


def moved(subset: np.ndarray, candidate: int, adding: bool) -> np.ndarray:
    return np.append(subset, candidate) if adding else subset[subset != candidate]


def _filler(sample: Sample) -> Callable[[np.ndarray], Table]:
    return Imputation().fit(sample).filler(sample.table)


class Design:
    """The levels and the model for gaps are learned once, from all the rows of a search, and without their groups."""

    def __init__(self, sample: Sample) -> None:
        given, self.variables = sample.table, len(sample.table.names)
        table = full_coding(sample).apply(given)
        self._coded = replace(sample, table=table, steps=()) if sample.steps else sample
        self._fill = None
        if sample.steps and table.has_gaps:
            self._fill = sample.learned("filler", partial(_filler, self._coded))
        places = {name: place for place, name in enumerate(given.names.tolist())}
        owners = [places[table.indicators.get(name, name)] for name in table.names.tolist()]
        self._starts = np.searchsorted(owners, np.arange(len(given.names) + 1))  # each variable's first column
        self._is_category = np.array([name in given.levels for name in places], bool)
        self._entangled = np.array(table.positions(table.indicators) if len(given.levels) > 1 else [], int)
        if len(self._entangled):
            self._moments = indicator_moments(table.x[np.ix_(sample.rows, self._entangled)])
            if not implied_indicators(self._moments):
                self._entangled = np.empty(0, int)

    @property
    def imputes(self) -> bool:
        return self._fill is not None

    def sample(self, subset: np.ndarray) -> Sample:
        """All columns. Only the subset helps to fill gaps, since a rule on it will have no other variables."""
        if not self._fill:
            return self._coded
        return replace(self._coded, table=self._fill(self.columns(subset)))

    def all_columns(self, subset: np.ndarray) -> np.ndarray:
        return np.array([column for v in subset for column in range(self._starts[v], self._starts[v + 1])], int)

    def columns(self, subset: np.ndarray) -> np.ndarray:
        """In the subset's order, and without the indicators that earlier ones imply."""
        if not self._is_category.any():
            return subset
        columns = self.all_columns(subset)
        indicators = columns[np.isin(columns, self._entangled)]
        if not len(indicators):
            return columns
        places = np.searchsorted(self._entangled, indicators)
        _, mean, products = self._moments
        among = self._moments._replace(mean=mean[places], products=products[np.ix_(places, places)])
        return columns[~np.isin(columns, indicators[implied_indicators(among)])]

    def batches(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> list[Batch]:
        """A move is in none if it changes no column, or leaves none, or brings back indicators that it implied."""
        before = set(self.columns(subset).tolist())
        if not adding and len(before) == 1:
            return []
        measured = np.flatnonzero(~self._is_category[candidates])
        batches = [Batch(measured, self._starts[candidates[measured], None])] if len(measured) else []
        by_width: dict[int, dict[int, list[int]]] = {}
        for place in np.flatnonzero(self._is_category[candidates]).tolist():
            after = set(self.columns(moved(subset, candidates[place], adding)).tolist())
            if after > before or (after and after < before):
                by_width.setdefault(len(after ^ before), {})[place] = sorted(after ^ before)
        return batches + [Batch(np.array(list(alike)), np.array(list(alike.values()))) for alike in by_width.values()]

    def sizes_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        """How many columns there are after each move."""
        sizes = np.full(len(candidates), len(self.columns(subset)) + (1 if adding else -1))
        for place in np.flatnonzero(self._is_category[candidates]):
            sizes[place] = len(self.columns(moved(subset, candidates[place], adding)))
        return sizes
