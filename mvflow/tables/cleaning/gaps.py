"""Which rows are incomplete, and what would bring them back."""

from dataclasses import dataclass

import numpy as np

from mvflow.errors import InputError
from mvflow.phrases import counted, quoted
from mvflow.tables.columns import as_setting

NOTABLE_LOSS = 0.1
LARGEST_LOSS = 0.5
MOST_SUGGESTED = 8


@dataclass(frozen=True, eq=False)
class Gaps:
    columns: dict[str, int]  # the needed columns that have gaps, and how many
    incomplete: np.ndarray  # a boolean per row
    pattern: np.ndarray  # incomplete rows × those columns
    optional: list[str]  # the variables and categories whose gaps count; the block cannot be left out
    can_impute: bool  # whether there are rules, which could take the incomplete rows

    @classmethod
    def of(cls, gaps: dict[str, np.ndarray], rows: int, optional: list[str], can_impute: bool) -> Gaps:
        counts = {name: count for name, column in gaps.items() if (count := int(np.count_nonzero(column)))}
        pattern = np.array([gaps[name] for name in counts], dtype=bool).reshape(len(counts), rows).T
        incomplete = np.logical_or.reduce(pattern, axis=1)
        return cls(counts, incomplete, pattern[incomplete], optional, can_impute)

    @property
    def loss(self) -> float:
        return float(self.incomplete.mean())

    def check(self) -> None:
        if self.loss > LARGEST_LOSS:
            lost = f"{len(self.pattern):,} of {len(self.incomplete):,} rows"
            raise InputError(f"{lost} are incomplete, so more than half would be lost. {self.advice()}")

    def reasons(self) -> list[str]:
        """Why each incomplete row is dropped."""
        names = np.array(list(self.columns), dtype=object)
        keys = [row.tobytes() for row in np.packbits(self.pattern, axis=1)]
        kinds = dict(zip(keys, self.pattern, strict=True))
        reasons = {key: f"no value for {quoted(names[row], 30)}" for key, row in kinds.items()}
        return [reasons[key] for key in keys]

    def costliest(self) -> tuple[list[str], int]:
        """A few columns whose exclusion restores most rows, and how many. No columns, if the run would still stop."""
        places = {name: place for place, name in enumerate(self.columns)}
        names = sorted((name for name in self.optional if name in places), key=lambda name: -self.columns[name])
        left = self.pattern.sum(axis=1)
        best: tuple[list[str], int] = [], 0
        for count, name in enumerate(names[: min(MOST_SUGGESTED, len(self.optional) // 2)], 1):
            left -= self.pattern[:, places[name]]
            restored = int(np.count_nonzero(left == 0))
            loss = (len(left) - restored) / len(self.incomplete)
            if restored > best[1] and loss <= LARGEST_LOSS:
                best = names[:count], restored
            if loss <= NOTABLE_LOSS:
                break
        return best

    def advice(self) -> str:
        """Only the remedies that let the run go on."""
        remedies = []
        columns, restored = self.costliest()
        if restored:
            remedies.append(f"Leaving out {quoted(columns)} with `exclude` would restore {counted(restored, 'row')}.")
        if block := self.columns.keys() - set(self.optional):
            remedies.append(f"Every row needs its block, so fill the gaps in {quoted(block)}.")
        if self.can_impute and len(block) < len(self.columns):
            remedies.append("With `gaps: impute`, the rules and the selection use the incomplete rows too.")
        if self.loss > LARGEST_LOSS and not restored and not block and (fullest := self._fullest()):
            remedies.append(f"With {as_setting('variables', fullest)}, most rows are complete.")
        return " ".join(remedies) or f"The gaps are in {quoted(self.columns)}."

    def _fullest(self) -> list[str]:
        """The columns with fewest gaps, as many as leave most rows complete."""
        places = {name: place for place, name in enumerate(self.columns)}
        lost, fullest = np.zeros(len(self.pattern), bool), []
        for name in sorted(self.optional, key=lambda name: self.columns.get(name, 0))[: 3 * MOST_SUGGESTED]:
            if name in places:
                lost |= self.pattern[:, places[name]]
            if np.count_nonzero(lost) >= LARGEST_LOSS * len(self.incomplete):
                break
            fullest.append(name)
        return fullest
