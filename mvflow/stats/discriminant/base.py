"""What every fitted rule offers. A rule implements `fit` and `costs`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import per_row
from mvflow.stats.core.data import Data, new_rows
from mvflow.stats.core.sample import Sample

# Added to the costs in the groups' order, so that a tie goes to the first group whatever the rounding.
TIE_STEP = 1e-10


class Method(NamedTuple):
    """A rule with its settings. They are fixed on all rows, and stay the same in every fold."""

    rule: type["Rule"]
    estimator: str
    groups: pd.Index
    priors: np.ndarray  # also the weights of the weighted error rate
    positive: int  # the group that a two-group rule models

    @property
    def name(self) -> str:
        return self.rule.__module__.rpartition(".")[2]

    def fit(self, sample: Sample) -> "Rule":
        return self.rule.fit(self, sample)


@dataclass(frozen=True, eq=False, repr=False)
class Rule(ABC):
    """A subclass's own fields are what a saved model stores: numbers, arrays, and scatters or lists of them."""

    # Whether the rule weighs groups by the given priors, by the sample's proportions, or not at all.
    prior_source: ClassVar[Literal["given", "sample", "none"]] = "given"
    advised_rows: ClassVar[int] = 0  # per variable, in each group

    method: Method
    variables: pd.Index

    @classmethod
    @abstractmethod
    def fit(cls, method: Method, sample: Sample) -> Self: ...

    @abstractmethod
    def costs(self, block: np.ndarray) -> np.ndarray:
        """Groups × rows; the smallest wins. With priors, −2 log(prior × density), up to a constant per row."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """The fitted values that are worth reporting."""
        return {}

    def remarks(self) -> list[str]:
        """What a reader of these results must know."""
        return []

    def allocate(self, costs: np.ndarray) -> np.ndarray:
        """The number of each row's group."""
        return (costs.T + TIE_STEP * np.arange(len(costs))).argmin(axis=1)

    @property
    def groups(self) -> pd.Index:
        return self.method.groups

    @property
    def has_posterior(self) -> bool:
        return self.prior_source != "none"

    @property
    def priors(self) -> pd.Series | None:
        return pd.Series(self.method.priors, self.groups, name="prior") if self.has_posterior else None

    def predict(self, new: Data) -> pd.Series:
        table = new_rows(new, self.variables)
        codes = per_row(lambda block: self.allocate(self.costs(block)), table.x)
        return pd.Series(self.groups.array.take(codes), table.index, name="predicted", copy=False)

    def posterior(self, new: Data) -> pd.DataFrame:
        """Each row's probability of each group."""
        if not self.has_posterior:
            raise UnavailableError(f"The {self.method.name} rule has no posteriors. Use `predict`.")
        table = new_rows(new, self.variables)
        shares = per_row(lambda block: posteriors(self.costs(block)), table.x)
        return pd.DataFrame(shares.T, table.index, self.groups, copy=False)

    def by_group(self, values: np.ndarray | list[np.ndarray]) -> pd.DataFrame:
        """A table of groups × variables."""
        return pd.DataFrame(np.asarray(values), self.groups, self.variables)

    def __repr__(self) -> str:
        priors = "no priors" if self.priors is None else f"priors {self.priors.round(4).to_dict()}"
        head = f"{self.method.estimator} {self.method.name} rule in {len(self.variables)} variables, {priors}"
        tables = [f"{name}:\n{table}" for name, table in self.tables().items()]
        return "\n".join([head, *self.remarks(), *tables[:1]])


def posteriors(costs: np.ndarray) -> np.ndarray:
    weights = np.exp((costs.min(axis=0) - costs) / 2)
    return weights / weights.sum(axis=0)
