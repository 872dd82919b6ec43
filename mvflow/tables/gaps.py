"""Which rows are incomplete, and which columns cost the most rows."""

from dataclasses import dataclass

import numpy as np

from mvflow.errors import InputError
from mvflow.phrases import quoted

NOTABLE_LOSS = 0.1
LARGEST_LOSS = 0.5
MOST_SUGGESTED = 8


@dataclass(frozen=True, eq=False)
class Gaps:
    columns: dict[str, int]  # the needed columns that have gaps, and how many
    incomplete: np.ndarray  # a boolean per row
    pattern: np.ndarray  # incomplete rows × those columns
    needed: int  # columns, with or without gaps

    @classmethod
    def of(cls, gaps: dict[str, np.ndarray], rows: int) -> "Gaps":
        counts = {name: count for name, column in gaps.items() if (count := int(np.count_nonzero(column)))}
        pattern = np.array([gaps[name] for name in counts], dtype=bool).reshape(len(counts), rows).T
        incomplete = np.logical_or.reduce(pattern, axis=1)
        return cls(counts, incomplete, pattern[incomplete], len(gaps))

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
        """A few columns whose exclusion restores most rows, and the number of rows restored."""
        names = list(self.columns)
        order = np.argsort([-count for count in self.columns.values()], kind="stable")
        left = self.pattern.sum(axis=1)
        restored = []
        for column in order[: min(MOST_SUGGESTED, max(self.needed // 2, 1))]:
            left -= self.pattern[:, column]
            restored.append(int(np.count_nonzero(left == 0)))
            if len(left) - restored[-1] <= NOTABLE_LOSS * len(self.incomplete):
                break
        return [names[column] for column in order[: len(restored)]], max(restored, default=0)

    def advice(self) -> str:
        columns, restored = self.costliest()
        if restored:
            return f"Leaving out {quoted(columns)} with `exclude` would restore {restored:,} rows."
        return (
            f"The gaps are spread over {len(self.columns):,} columns, led by {quoted(columns)}. "
            "List the fullest columns in `variables`, or fill the gaps first."
        )
