"""How far the groups' covariance matrices are shrunk, and the values that tuning tries."""

from typing import NamedTuple, Self

# In order of preference, since the first of equally good candidates wins.
DIAGONALS = (0.2, 0.05, 0.5, 0.01, 0.8, 0.001, 1.0, 0.00001)
OWNS = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)


class Shrinkage(NamedTuple):
    """C_j = (1 − own) T + own S_j, with the target T = (1 − diagonal) S_pool + diagonal diag(S_pool).

    It is the rule's (1 − γ)((1 − a) S_pool + a S_j) + γ diag(S_pool), written so that all groups share T.
    """

    diagonal: float
    own: float

    @classmethod
    def of(cls, a: float, gamma: float) -> Self:
        own = (1 - gamma) * a
        return cls(min(gamma / (1 - own), 1) if gamma else 0, own)

    @property
    def gamma(self) -> float:
        return (1 - self.own) * self.diagonal

    @property
    def a(self) -> float:
        return min(self.own / (1 - self.gamma), 1) if self.own else 0.0


def candidates(a: float | None, gamma: float | None, wide: bool = False) -> list[Shrinkage]:
    """What is left to choose from, given any of the two parameters."""
    # Slight shrinkage serves near dependencies, and on a wide table those are chance.
    diagonals = [diagonal for diagonal in DIAGONALS if diagonal >= 0.01 or not wide]
    if a is None and gamma is None:
        return [Shrinkage(diagonal, own) for own in OWNS for diagonal in diagonals]
    return [
        Shrinkage.of(one_a, one_gamma)
        for one_a in (OWNS if a is None else [a])
        for one_gamma in (diagonals if gamma is None else [gamma])
    ]
