"""Which rows each scheme leaves out. The folds depend on the blocks, the seed and which rows share a group."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mvflow.errors import InputError, UnavailableError, unknown
from mvflow.stats.core.arguments import check_share, check_whole
from mvflow.stats.core.sample import Sample

SCHEMES = ("apparent", "loo", "kfold", "holdout")


class Split(NamedTuple):
    place: str  # for messages
    train: Sample
    test: Sample
    round: int = 0  # a round tests each row at most once


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int = 10
    holdout: float = 0.3
    seed: int = 1
    repeats: int = 1

    def __post_init__(self) -> None:
        if self.name not in SCHEMES:
            raise unknown("scheme", self.name, SCHEMES)
        check_whole(2, folds=self.folds)
        check_whole(0, seed=self.seed)
        check_whole(1, repeats=self.repeats)
        check_share(holdout=self.holdout)
        if self.repeats > 1 and self.name not in ("kfold", "holdout"):
            raise InputError(f"`{self.name}` gives the same error each time. Use `repeats` with `kfold` or `holdout`.")

    def count(self, sample: Sample) -> int:
        """How many splits there are in all."""
        return self.repeats * self._per_round(sample)

    def rounds(self, sample: Sample) -> int:
        return self.repeats

    def tested(self, sample: Sample) -> np.ndarray:
        """How many tests each group's rows get in all."""
        if self.name == "holdout":
            return np.sum([split.test.counts for split in self.splits(sample)], axis=0)
        return self.repeats * sample.counts

    def _per_round(self, sample: Sample) -> int:
        if self.name in ("apparent", "holdout"):
            return 1
        units = len(sample.rows if sample.blocks is None else np.unique(sample.blocks[sample.rows]))
        return units if self.name == "loo" else min(self.folds, units)

    def splits(self, sample: Sample) -> Iterator[Split]:
        if self.name == "apparent":
            yield Split("On all rows", sample, sample)
            return
        random = np.random.default_rng(self.seed)
        for round in range(self.repeats):
            yield from self._round(sample, round, random)

    def _round(self, sample: Sample, round: int, random: np.random.Generator) -> Iterator[Split]:
        count = self._per_round(sample)
        fold_of = self._assign(sample, count, random)
        for fold in range(count):
            yield self.split(sample, [of == fold for of in fold_of], fold, round)

    def split(self, sample: Sample, is_held: list[np.ndarray], fold: int = 0, round: int = 0) -> Split:
        """`is_held` says, for each group, which of its rows are left out."""
        test = sample.only([rows[held] for rows, held in zip(sample.members, is_held, strict=True)])
        train = sample.only([rows[~held] for rows, held in zip(sample.members, is_held, strict=True)])
        absent = (train.counts == 0) | ((test.counts == 0) & (self.name == "holdout"))
        if absent.any():
            raise too_small_to_split(sample, int(absent.argmax()))
        return Split(self._place(test, fold), train, test, round)

    def _assign(self, sample: Sample, count: int, random: np.random.Generator) -> list[np.ndarray]:
        """For each group, the fold in which each of its rows is left out, or −1."""
        unit_of, strata = _units(sample)
        fold = np.arange(sum(map(len, strata)))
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
    by_first_row = np.argsort([rows[0] for rows in sample.members])  # so that the groups' names do not matter
    return unit_of, [np.flatnonzero(stratum == j) for j in [*by_first_row, k]]
