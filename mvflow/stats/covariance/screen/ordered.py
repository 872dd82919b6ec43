"""Each variable's values in order, and what can be read from them."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from mvflow.stats.core.scatter import is_constant

NORMAL_QUARTILE = NormalDist().inv_cdf(0.75)
CORE_SHARE = 0.6  # so many of the rows are taken to be good
BEYOND_TIES = 0.3  # or so many more than share one value, since those alone have no spread


@dataclass(frozen=True, eq=False)
class Ordered:
    values: np.ndarray  # each column ascends

    @classmethod
    def of(cls, x: np.ndarray) -> Ordered:
        return cls(np.sort(x, axis=0))

    @cached_property
    def median(self) -> np.ndarray:
        n = len(self.values)
        return (self.values[(n - 1) // 2] + self.values[n // 2]) / 2

    @cached_property
    def _rises(self) -> np.ndarray:
        """Whether each value but the first is above the one before, by more than rounding."""
        return ~is_constant(self.values[:-1], self.values[1:])

    @property
    def distinct(self) -> np.ndarray:
        return 1 + np.count_nonzero(self._rises, axis=0)

    @cached_property
    def ties(self) -> np.ndarray:
        """How many rows have the commonest value."""
        if self._rises.all():
            return np.ones(self.values.shape[1], int)
        places = np.arange(1, len(self.values))[:, None]
        run_starts = np.maximum.accumulate(places * self._rises, axis=0)
        return 1 + (places - run_starts).max(axis=0)

    @property
    def is_tied(self) -> np.ndarray:
        """Whether one value fills half the rows."""
        return 2 * self.ties >= len(self.values)

    @property
    def core_share(self) -> np.ndarray:
        """The least share of the rows from which each variable's spread may be judged."""
        return np.maximum(CORE_SHARE, self.ties / len(self.values) + BEYOND_TIES)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        places = levels * (len(self.values) - 1)
        below = places.astype(int)
        return self.values[below] + (places - below)[:, None] * (self.values[below + 1] - self.values[below])
