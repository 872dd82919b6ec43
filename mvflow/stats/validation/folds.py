"""Which rows each scheme leaves out. The folds depend only on the groups, the blocks and the seed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError, unknown
from mvflow.stats.core.data import check_share, check_whole
from mvflow.stats.core.sample import Sample

SCHEMES = ("apparent", "loo", "kfold", "holdout")


class Split(NamedTuple):
    place: str  # for messages
    train: Sample
    test: Sample


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int = 10
    holdout: float = 0.3
    seed: int = 1

    def __post_init__(self) -> None:
        if self.name not in SCHEMES:
            raise unknown("scheme", self.name, SCHEMES)
        check_whole(2, folds=self.folds)
        check_whole(0, seed=self.seed)
        check_share(holdout=self.holdout)

    def count(self, sample: Sample) -> int:
        """How many splits there are."""
        if self.name in ("apparent", "holdout"):
            return 1
        units = len(sample.rows if sample.blocks is None else np.unique(sample.blocks[sample.rows]))
        return units if self.name == "loo" else min(self.folds, units)

    def splits(self, sample: Sample) -> Iterator[Split]:
        if self.name == "apparent":
            yield Split("On all rows", sample, sample)
            return
        count = self.count(sample)
        fold_of = self._assign(sample, count)
        for fold in range(count):
            test = sample.only([rows[of == fold] for rows, of in zip(sample.members, fold_of, strict=True)])
            train = sample.only([rows[of != fold] for rows, of in zip(sample.members, fold_of, strict=True)])
            absent = (train.counts == 0) | ((test.counts == 0) & (self.name == "holdout"))
            if absent.any():
                raise too_small_to_split(sample, int(absent.argmax()))
            yield Split(self._place(test, fold), train, test)

    def _assign(self, sample: Sample, count: int) -> list[np.ndarray]:
        """For each group, the fold in which each of its rows is left out, or −1."""
        unit_of, strata = _units(sample)
        fold = np.arange(sum(map(len, strata)))
        random = np.random.default_rng(self.seed)
        if self.name == "kfold":
            fold[np.concatenate([random.permutation(units) for units in strata])] = fold % count
        elif self.name == "holdout":
            fold[:] = -1
            for units in strata:
                held = min(max(round(self.holdout * len(units)), 1), len(units) - 1)
                fold[random.permutation(units)[:held]] = 0
        return np.split(fold[unit_of], np.cumsum(sample.counts)[:-1])

    def _place(self, test: Sample, fold: int) -> str:
        if self.name == "loo":
            unit = "row" if test.blocks is None else "the block of row"
            return f"Without {unit} {test.table.index[test.rows[0]]}"
        return "Without the held-out rows" if self.name == "holdout" else f"Without fold {fold + 1}"


def too_small_to_split(sample: Sample, j: int) -> UnavailableError:
    unit = "rows" if sample.blocks is None else "blocks"
    return UnavailableError(
        f"Group '{sample.groups[j]}' has too few {unit} to leave some out and train on the rest. "
        f"Add {unit} to it, merge it with another group, or remove it from the table."
    )


def _units(sample: Sample) -> tuple[np.ndarray, list[np.ndarray]]:
    """The unit (itself, or its block) of each of `sample.rows`, and the units in each stratum."""
    k = len(sample.groups)
    group_of = np.repeat(np.arange(k), sample.counts)
    if sample.blocks is None:
        unit_of, stratum = np.arange(len(group_of)), group_of
    else:
        _, first, unit_of = np.unique(sample.blocks[sample.rows], return_index=True, return_inverse=True)
        stratum = group_of[first]
        stratum[unit_of[stratum[unit_of] != group_of]] = k  # blocks that span groups are a stratum of their own
    return unit_of, [np.flatnonzero(stratum == j) for j in range(k + 1)]
