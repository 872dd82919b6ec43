"""The quadratic discriminant rule: a normal density for each group."""

from dataclasses import dataclass
from typing import ClassVar

from mvflow.stats.discriminant.gaussian import JOHNSON_1988, SeparateRule


@dataclass(frozen=True)
class QDA(SeparateRule):
    name = "qda"
    label = "QDA"
    description = "quadratic discriminant analysis, QDA"
    citations = (JOHNSON_1988,)
    terms: ClassVar = {"QDA": "quadratic discriminant analysis, which gives each group its own spread"}
