"""Any scikit-learn classifier as a rule. It is used through its methods alone, so scikit-learn is not imported."""

from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd

from mvflow.errors import InputError, UnavailableError
from mvflow.phrases import counted
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule, Rule, Setup

SMALLEST_PROBABILITY = 1e-300  # stands for 0, whose cost would be infinite


@runtime_checkable
class Classifier(Protocol):
    def __sklearn_clone__(self) -> Self: ...

    def fit(self, x: Any, y: Any) -> Any: ...

    def predict(self, x: Any) -> Any: ...


@dataclass(frozen=True, eq=False, repr=False)
class ForeignFit(FittedRule):
    classifier: Any

    def decide(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The classifier's own choice stands, even where it has a threshold other than the largest probability."""
        costs = np.zeros((len(self.groups), len(block)))
        if not len(block):  # which scikit-learn would refuse
            return np.empty(0, int), costs
        rows, classes = _as_input(block, self.columns), pd.Index(_as_classes(self.groups))
        codes = classes.get_indexer(self.classifier.predict(rows))
        if (codes < 0).any():
            raise UnavailableError(f"{self.rule.title} predicts values that are not groups. Pass a classifier.")
        if self.has_posterior:
            probabilities = np.maximum(self.classifier.predict_proba(rows), SMALLEST_PROBABILITY)
            costs[classes.get_indexer(self.classifier.classes_)] = -2 * np.log(probabilities.T)
        return codes, costs

    def costs(self, block: np.ndarray) -> np.ndarray:
        return self.decide(block)[1]

    @property
    def priors(self) -> None:
        return None

    def headline(self) -> str:
        return f"{self.rule.title} in {counted(len(self.variables), 'variable')}, weighing the groups in its own way"

    def shown(self) -> dict[str, pd.DataFrame]:
        return {}


@dataclass(frozen=True)
class Foreign(Rule):
    """The classifier weighs the groups in its own way. The priors only weigh its errors."""

    name = "scikit-learn"
    label = description = "a scikit-learn classifier"
    fitted = ForeignFit

    classifier: Classifier

    def __post_init__(self) -> None:
        if isinstance(self.classifier, type):
            raise InputError(f"The rule is a class. Pass an instance of it, such as {self.classifier.__name__}().")

    @property
    def title(self) -> str:
        return type(self.classifier).__name__

    @property
    def has_posterior(self) -> bool:
        return hasattr(self.classifier, "predict_proba")

    def _fit(self, setup: Setup, sample: Sample) -> ForeignFit:
        rows = np.sort(sample.rows)  # the table's order, as scikit-learn's own validation would pass them
        classifier = self.classifier.__sklearn_clone__()
        labels = _as_classes(sample.groups)[sample.codes[rows]]
        try:
            classifier.fit(_as_input(take_rows(sample.table.x, rows), setup.columns), labels)
        except ValueError as error:
            raise InputError(f"{self.title} cannot be fitted as a classifier of these groups: {error}") from error
        return ForeignFit(setup, classifier)


def _as_classes(groups: pd.Index) -> np.ndarray:
    """The labels, which a `class_weight` may refer to. Dates, fractions and mixtures are no classes, so become text."""
    labels = groups.tolist()
    is_whole = groups.inferred_type == "floating" and all(label.is_integer() for label in labels)
    if is_whole or groups.inferred_type in ("integer", "boolean"):
        return np.array(labels)
    return np.array([str(label) for label in labels])


def _as_input(block: np.ndarray, columns: pd.Index) -> pd.DataFrame | np.ndarray:
    """With the columns' names, which a pipeline may refer to. scikit-learn takes only text as names."""
    return pd.DataFrame(block, columns=columns) if columns.inferred_type == "string" else block
