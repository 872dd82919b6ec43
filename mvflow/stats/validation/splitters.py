"""Folds from a scikit-learn splitter."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from mvflow.errors import InputError, UnavailableError
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.validation.folds import Scheme, Split


@runtime_checkable
class Splitter(Protocol):
    def get_n_splits(self, x: Any, y: Any, groups: Any) -> int: ...

    def split(self, x: Any, y: Any, groups: Any) -> Iterable[tuple[np.ndarray, np.ndarray]]: ...


class _Fold(NamedTuple):
    train: np.ndarray  # row numbers in the table
    test: np.ndarray
    round: int


@dataclass(frozen=True, kw_only=True)
class SplitterScheme(Scheme):
    """The splitter is asked once for each set of rows, so even one with no seed gives all rules the same folds."""

    splitter: Splitter
    _folds: dict[bytes, list[_Fold]] = field(default_factory=dict, init=False, compare=False)

    def count(self, sample: Sample) -> int:
        return len(self._folds_of(sample))

    def rounds(self, sample: Sample) -> int:
        return self._folds_of(sample)[-1].round + 1

    def tested(self, sample: Sample) -> np.ndarray:
        return np.sum([split.test.counts for split in self.splits(sample)], axis=0)

    def splits(self, sample: Sample) -> Iterator[Split]:
        for number, fold in enumerate(self._folds_of(sample), 1):
            train, test = _only(sample, fold.train), _only(sample, fold.test)
            if not train.counts.all():
                raise UnavailableError(
                    f"{type(self.splitter).__name__} leaves no training row of group "
                    f"'{sample.groups[train.counts.argmin()]}' in fold {number}. "
                    "Use a splitter that is stratified, or that shuffles."
                )
            yield Split(f"Without fold {number}", train, test, fold.round)

    def _folds_of(self, sample: Sample) -> list[_Fold]:
        rows = np.sort(sample.rows)
        if (key := rows.tobytes()) not in self._folds:
            self._folds[key] = self._ask(sample, rows)
        return self._folds[key]

    def _ask(self, sample: Sample, rows: np.ndarray) -> list[_Fold]:
        blocks = None if sample.blocks is None else sample.blocks[rows]
        name = type(self.splitter).__name__
        try:
            splits = list(self.splitter.split(take_rows(sample.table.x, rows), sample.codes[rows], blocks))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{name} cannot split the rows: {str(error).rstrip('.')}. Give a splitter such as KFold(5), and "
                "`blocks` if it needs what scikit-learn calls groups."
            ) from None
        folds: list[_Fold] = []
        last_round, current = np.full(len(rows), -1), 0  # in which round each row was last tested
        for train, test in splits:
            if max(train.max(), test.max()) >= len(rows):
                raise InputError(f"{name} gives row numbers past the {len(rows)} rows that it was asked to split.")
            if blocks is not None and np.isin(blocks[test], blocks[train]).any():
                raise InputError(f"{name} splits a block between training and testing. Use a splitter like GroupKFold.")
            if (last_round[test] == current).any():
                current += 1
            last_round[test] = current
            folds.append(_Fold(rows[train], rows[test], current))
        if len(untested := np.setdiff1d(np.arange(len(sample.groups)), sample.codes[rows[last_round >= 0]])):
            raise UnavailableError(f"{name} tests no row of group '{sample.groups[untested[0]]}'. Use other folds.")
        return folds


def make_scheme(name: str, folds: int | Splitter, holdout: float, seed: int, repeats: int = 1) -> Scheme:
    if not isinstance(folds, Splitter):
        return Scheme(name, folds, holdout, seed, repeats)
    if name != "kfold" or repeats != 1:
        raise InputError("A splitter makes all the folds of `kfold`. Give no other scheme or `repeats` with it.")
    return SplitterScheme(name, splitter=folds)


def _only(sample: Sample, rows: np.ndarray) -> Sample:
    rows = np.sort(rows)
    return sample.only([rows[sample.codes[rows] == j] for j in range(len(sample.groups))])
