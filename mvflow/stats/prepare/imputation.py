"""Gaps filled with their conditional means, under a normal model that never sees the groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mvflow.phrases import counted
from mvflow.stats.core.blocks import column_squares, in_threads, one_blas_thread, spans, take_rows
from mvflow.stats.core.data import Table
from mvflow.stats.core.draws import fixed_draw
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import is_noise
from mvflow.stats.prepare.categories import Coding
from mvflow.stats.prepare.normal import Normal

MOST_ROWS = 20_000  # more would hardly change the model
# A value is gross beyond this many times the distance from the median that holds 80% of its variable's other values.
# That is 6.4 standard deviations of a normal variable.
GROSS = 5
USUAL_SHARE = 0.8


class _Gaps(NamedTuple):
    z: np.ndarray  # some incomplete rows, standardised
    rows: np.ndarray  # of each gap in `z`
    columns: np.ndarray
    table_rows: np.ndarray


@dataclass(frozen=True, eq=False)
class Imputer:
    """What `Imputation` learns. A gross value stays in the table, but the model takes it for a gap."""

    center: np.ndarray
    scale: np.ndarray  # 0 for a column with only one value
    reach: np.ndarray  # values further from the centre are gross
    model: Normal  # of the standardised columns
    cells: int  # how many gaps the training rows had
    rows: int  # and how many of those rows had any

    def apply(self, table: Table) -> Table:
        if not table.has_gaps:
            return table
        return self._filled(table, _incomplete(table), partial(self._gaps, table), self.model.filled)

    def filler(self, table: Table) -> Callable[[np.ndarray], Table]:
        """A function like `apply`, in which only the columns that it is given help to fill the gaps."""
        blocks = [self._gaps(table, rows) for rows in _incomplete(table)]  # found once, as a search fills them often
        return lambda known: self._filled(table, blocks, lambda gaps: gaps, partial(self.model.given, known=known))

    def remarks(self) -> list[str]:
        filled = f"{counted(self.cells, 'gap')} in {counted(self.rows, 'training row')}"
        return [f"Imputation filled {filled}; `imputed` lists them."] if self.cells else []

    def _gaps(self, table: Table, incomplete: np.ndarray) -> _Gaps:
        block = take_rows(table.x, incomplete)
        # As `np.nonzero(np.isnan(block.T))`, which is slower on two axes.
        columns, rows = np.divmod(np.flatnonzero(np.isnan(block.T)), len(block))
        return _Gaps(_standardised(block, self.center, self.scale, self.reach), rows, columns, incomplete[rows])

    @one_blas_thread()
    def _filled[Block](
        self,
        table: Table,
        blocks: list[Block],
        gaps_of: Callable[[Block], _Gaps],
        means: Callable[[np.ndarray], np.ndarray],
    ) -> Table:
        x, is_share = table.x.copy(order="F"), table.names.isin(list(table.indicators))

        def fill(block: Block) -> None:
            z, rows, columns, table_rows = gaps_of(block)
            guesses = self.center[columns] + self.scale[columns] * means(z)[rows, columns]
            x[table_rows, columns] = np.where(is_share[columns], guesses.clip(0, 1), guesses)

        in_threads(fill, blocks, x.size)
        return replace(table, x=x)


def _incomplete(table: Table) -> list[np.ndarray]:
    """The numbers of the rows with gaps, in blocks."""
    rows = np.flatnonzero(np.isnan(table.x).any(axis=1))
    return [rows[span] for span in spans(len(rows), table.x.shape[1] / 2)]


@dataclass(frozen=True)
class Imputation:
    """The step that fills gaps."""

    @one_blas_thread()
    def fit(self, sample: Sample) -> Imputer:
        table, rows = sample.table, np.sort(sample.rows)  # in the table's order, which owes nothing to the groups
        x = take_rows(table.x, rows[fixed_draw(len(rows), MOST_ROWS)])
        center, scale, reach = _usual_values(x)
        model = Normal.fit(_standardised(x, center, scale, reach))
        gaps = _gaps_per_row(table)[rows]
        return Imputer(center, scale, reach, model, int(gaps.sum()), int(np.count_nonzero(gaps)))

    def pivotal_rows(self, sample: Sample) -> np.ndarray:
        return sample.rows if sample.table.has_gaps else sample.rows[:0]


def _gaps_per_row(table: Table) -> np.ndarray:
    """A gap in a category counts once, however many indicators it has."""
    one_each = {category: column for column, category in table.indicators.items()}
    return np.isnan(table.x)[:, table.measured + table.positions(one_each.values())].sum(axis=1)


def _usual_values(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean and standard deviation of each column's values that are not gross, and how far those can lie."""
    center = _quantiles(x, 0.5)
    distances = np.abs(x - center)
    reach = GROSS * _quantiles(np.where(is_noise(distances, center), np.nan, distances), USUAL_SHARE)
    usual = distances <= reach
    counts = np.maximum(usual.sum(axis=0), 1)
    deviations = np.where(usual, x - center, 0)
    mean = deviations.sum(axis=0) / counts
    return center + mean, np.sqrt(column_squares((deviations - mean) * usual) / counts), reach


def _quantiles(x: np.ndarray, share: float) -> np.ndarray:
    """Of each column's values, or 0 if it has none. `np.nanquantile` would loop over the columns."""
    counts = np.count_nonzero(~np.isnan(x), axis=0)
    places = (share * np.maximum(counts - 1, 0)).astype(int)
    return np.nan_to_num(np.sort(x, axis=0)[places, np.arange(x.shape[1])])


def _standardised(x: np.ndarray, center: np.ndarray, scale: np.ndarray, reach: np.ndarray) -> np.ndarray:
    deviations = x - center
    deviations[np.abs(deviations) > reach] = np.nan
    return np.divide(deviations, np.where(scale > 0, scale, 1), out=deviations)


def imputed_cells(given: Table, ready: Table, coding: Coding) -> pd.DataFrame:
    """The `variable` and `value` of each gap in `given`, row by row. `ready` is that table once it is prepared."""
    rows, columns = np.nonzero(np.isnan(given.x))
    values = np.empty(len(rows), object if given.levels else float)
    places = ready.names.get_indexer(given.names)[columns]
    measured = places >= 0
    values[measured] = ready.x[rows[measured], places[measured]]
    for category in coding.categories:
        own = columns == given.names.get_loc(category.name)
        values[own] = category.likeliest(ready.x[np.ix_(rows[own], ready.positions(category.columns))])
    return pd.DataFrame({"variable": given.names[columns], "value": values}, given.index[rows])
