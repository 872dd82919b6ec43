"""Which rows are incomplete, and which columns cost the most rows."""

from dataclasses import dataclass

import numpy as np

from mvflow.errors import InputError, quoted

NOTABLE_LOSS = 0.1
LARGEST_LOSS = 0.5
MOST_SUGGESTED = 8


@dataclass(frozen=True, eq=False)
class Gaps:
    columns: dict[str, int]  # the needed columns that have gaps, and how many
    incomplete: np.ndarray  # a boolean per row
    pattern: np.ndarray  # incomplete rows × those columns

    @classmethod
    def of(cls, gaps: dict[str, np.ndarray], rows: int) -> "Gaps":
        counts = {name: count for name, column in gaps.items() if (count := int(np.count_nonzero(column)))}
        pattern = np.array([gaps[name] for name in counts], dtype=bool).reshape(len(counts), rows).T
        incomplete = pattern.any(axis=1)
        return cls(counts, incomplete, pattern[incomplete])

    @property
    def loss(self) -> float:
        return float(self.incomplete.mean())

    def check(self) -> None:
        if self.loss > LARGEST_LOSS:
            raise InputError(
                f"{len(self.pattern):,} of {len(self.incomplete):,} rows are incomplete: more than half would be "
                f"lost. {self.advice()}"
            )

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
        order = np.argsort([-count for count in self.columns.values()], kind="stable")[:MOST_SUGGESTED]
        left = self.pattern.sum(axis=1)
        restored = []
        for column in order:
            left -= self.pattern[:, column]
            restored.append(int(np.count_nonzero(left == 0)))
            if len(left) - restored[-1] <= NOTABLE_LOSS * len(self.incomplete):
                break
        return [names[column] for column in order[: len(restored)]], max(restored, default=0)

    def advice(self) -> str:
        columns, restored = self.costliest()
        return (
            f"Leaving out {quoted(columns)} with `exclude` would restore {restored:,} rows."
            if restored
            else f"The gaps are spread over {len(self.columns):,} columns, most of them in {quoted(columns)}. "
            "List the fullest columns in `variables`, or fill the gaps first."
        )
