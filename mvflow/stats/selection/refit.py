"""Count each candidate subset's errors by refitting the rule. This serves every rule."""

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.validation.allocation import allocate
from mvflow.stats.validation.folds import Scheme

INELIGIBLE = -1  # in place of the error counts of a subset that cannot be fitted


def moved(subset: np.ndarray, candidate: int, adding: bool) -> np.ndarray:
    return np.append(subset, candidate) if adding else subset[subset != candidate]


class RefitCounter:
    def __init__(self, rule: Rule, sample: Sample, scheme: Scheme) -> None:
        self.rule, self.sample, self.scheme = rule, sample, scheme

    def errors(self, subset: np.ndarray) -> np.ndarray:
        """Each group's errors with these variables. Raises the cause if they cannot be fitted."""
        confusion = allocate(self.rule, self.sample.columns(subset.tolist()), self.scheme).confusion(self.sample)
        return confusion.sum(axis=1) - confusion.diagonal()

    def errors_after(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        """Candidates × groups: the errors once each candidate is added, or else removed."""
        errors = np.full((len(candidates), len(self.sample.groups)), INELIGIBLE)
        for i, candidate in enumerate(candidates):
            try:
                errors[i] = self.errors(moved(subset, candidate, adding))
            except UnavailableError:
                continue
        return errors
