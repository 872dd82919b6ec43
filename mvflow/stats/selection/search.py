"""The path of subsets that a search visits, and the subset that it chooses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.distributions import f_tail
from mvflow.stats.core.limits import MAX_INVERTED_VARIABLES
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.selection.gaussian import GaussianCounter
from mvflow.stats.selection.refit import INELIGIBLE, RefitCounter, moved
from mvflow.stats.selection.steps import Roots
from mvflow.stats.validation.allocation import is_closed_form
from mvflow.stats.validation.folds import Scheme

SIGNIFICANCE = 0.15  # to enter and to stay, as in SAS's STEPDISC
SAME_RATE = 1e-12
SAME_LOG_WILKS = 1e-9


@dataclass(frozen=True)
class Plan:
    """Everything that defines a selection, so that it can be repeated on other rows."""

    rule: Rule
    direction: str
    scheme: Scheme  # counts the errors, which are the criterion unless `wilks` is
    outer: Scheme  # the folds of the nested error
    wilks: bool
    by_priors: bool  # weigh the groups' rates by their priors, and not by their rows
    cap: int
    forced: tuple[int, ...]

    def is_fast(self, sample: Sample) -> bool:
        if self.scheme.name == "loo":
            return is_closed_form(self.rule, sample)
        return self.rule.has_closed_form and not sample.steps


class Visit(NamedTuple):
    subset: np.ndarray
    change: int | None  # the variable that entered or left
    errors: np.ndarray  # of each group


class Search:
    def __init__(self, plan: Plan, sample: Sample) -> None:
        self.plan, self.sample, self.roots = plan, sample, Roots(sample)
        self.ineligible: dict[int, np.ndarray] = {}  # each variable that could not be added, and to which subset
        arguments = plan.rule, sample, plan.scheme
        self.counter = GaussianCounter(*arguments, self.roots) if plan.is_fast(sample) else RefitCounter(*arguments)
        self.tested = plan.scheme.tested(sample)
        self.weights = sample.priors if plan.by_priors else self.tested / self.tested.sum()

    def visits(self) -> Iterator[Visit]:
        """The path. Raises the cause if not even its first subset can be fitted."""
        plan, names = self.plan, self.sample.table.names
        start = np.arange(len(names)) if plan.direction == "backward" else np.array(plan.forced, int)
        visit = Visit(start, None, np.empty(0))
        if len(start):
            visit = Visit(start, None, self.counter.errors(start))
            yield visit
        seen = {frozenset(start)}
        while (following := self._next(visit)) and frozenset(following.subset) not in seen:
            visit = following
            seen.add(frozenset(visit.subset))
            yield visit
        if len(self.ineligible) == len(names) and not len(visit.subset):
            self.counter.errors(np.array([0]))

    def criterion(self, errors: np.ndarray) -> np.ndarray:
        return errors @ (self.weights / self.tested)

    def std_error(self, errors: np.ndarray) -> float:
        rates = errors / self.tested
        distinct = np.minimum(self.tested, self.sample.counts)  # testing a row again tells nothing new
        return float(np.sqrt(np.sum(self.weights**2 * rates * (1 - rates) / distinct)))

    def choose(self, path: list[Visit]) -> Visit:
        """The smallest subset within one standard error of the best. By Wilks' Λ, the last."""
        allowed = sorted((visit for visit in path if len(visit.subset) <= self.plan.cap), key=lambda v: len(v.subset))
        if not allowed:
            raise UnavailableError(f"No subset of at most {self.plan.cap} variables fits. Raise `max_variables`.")
        if self.plan.wilks:
            return path[-1]
        rates = np.array([self.criterion(visit.errors) for visit in allowed])
        best = np.argmax(rates <= rates.min() + SAME_RATE)
        return allowed[np.argmax(rates <= rates[best] + self.std_error(allowed[best].errors) + SAME_RATE)]

    def partial_f(self, change: np.ndarray | float, size: int) -> tuple[np.ndarray, np.ndarray]:
        """F and its p-value for a change in log Λ between `size` variables and one more."""
        k = len(self.sample.groups)
        df = self.sample.counts.sum() - k - size
        f = np.expm1(np.minimum(np.abs(change), 700)) * df / (k - 1)
        return f, f_tail(f, k - 1, df)

    def _next(self, visit: Visit) -> Visit | None:
        plan, subset = self.plan, visit.subset
        move = self._by_wilks if plan.wilks else self._by_errors
        following = None
        removable = subset[~np.isin(subset, plan.forced)]
        if plan.direction != "forward" and len(subset) > 1 and len(removable):
            following = move(visit, removable, adding=False)
        if not following and plan.direction != "backward" and len(subset) < min(plan.cap, MAX_INVERTED_VARIABLES):
            absent = np.delete(np.arange(len(self.sample.table.names)), subset)
            following = move(visit, absent, adding=True) if len(absent) else None
        return following

    def _by_errors(self, visit: Visit, candidates: np.ndarray, adding: bool) -> Visit | None:
        errors = self._count(visit.subset, candidates, adding)
        rates = np.where(errors[:, 0] == INELIGIBLE, np.inf, self.criterion(errors))
        if rates.min() == np.inf:
            return None
        tied = np.flatnonzero(rates <= rates.min() + SAME_RATE)
        i = tied[0]
        if len(tied) > 1:
            wilks = self.roots.log_wilks_after(visit.subset, candidates[tied], adding)
            i = tied[self._smallest(wilks, candidates[tied])]
        return Visit(moved(visit.subset, candidates[i], adding), candidates[i], errors[i])

    def _by_wilks(self, visit: Visit, candidates: np.ndarray, adding: bool) -> Visit | None:
        subset = visit.subset
        wilks = self.roots.log_wilks_after(subset, candidates, adding)
        p_values = self.partial_f(wilks - self.roots.log_wilks(subset), len(subset) - (not adding))[1]
        due = p_values <= SIGNIFICANCE if adding else (p_values > SIGNIFICANCE) | (len(subset) > self.plan.cap)
        wilks, candidates = wilks[due], candidates[due]
        while len(candidates):
            i = self._smallest(wilks, candidates)
            (errors,) = self._count(subset, candidates[[i]], adding)
            if errors[0] != INELIGIBLE:
                return Visit(moved(subset, candidates[i], adding), candidates[i], errors)
            wilks, candidates = np.delete(wilks, i), np.delete(candidates, i)
        return None

    def _count(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> np.ndarray:
        errors = self.counter.errors_after(subset, candidates, adding)
        for candidate in candidates[errors[:, 0] == INELIGIBLE] if adding else ():
            self.ineligible.setdefault(candidate, subset)
        return errors

    def _smallest(self, wilks: np.ndarray, candidates: np.ndarray) -> int:
        """The last resort among equals is the name, so that column order never matters."""
        tied = np.flatnonzero(wilks <= wilks.min() + SAME_LOG_WILKS).tolist()
        return tied[0] if len(tied) == 1 else min(tied, key=lambda i: str(self.sample.table.names[candidates[i]]))

    def why_ineligible(self) -> str | None:
        """The cause for the first candidate that could not be fitted."""
        for candidate, subset in self.ineligible.items():
            try:
                self.counter.errors(np.append(subset, candidate))
            except UnavailableError as error:
                return str(error)
        return None
