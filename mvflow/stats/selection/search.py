"""The path of subsets that a search visits, and the subset that it chooses."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.limits import MAX_INVERTED_VARIABLES
from mvflow.stats.core.sample import Sample
from mvflow.stats.selection.defaults import WHOLE_PATHS_UP_TO
from mvflow.stats.selection.design import Design, moved
from mvflow.stats.selection.gaussian import INELIGIBLE, SAME_RATE
from mvflow.stats.selection.plan import Plan
from mvflow.stats.selection.scorer import Scorer

SIGNIFICANCE = 0.15  # to enter and to stay, as in SAS's STEPDISC
PATIENCE = 20  # a path has stopped improving when this many steps bring no better subset
MOST_PICKED = 0.6  # the share of the variables that a stride short of them all may hold
SAME_LOG_WILKS = 1e-9
SAME_P_VALUE = 1e-6  # relative


class Visit(NamedTuple):
    subset: np.ndarray
    change: int | None  # the variable that entered or left, if it was only one
    errors: np.ndarray  # of each group
    f: float = np.nan  # the change's partial F and its p-value, in a search by Wilks' Λ
    p_value: float = np.nan
    noise: bool = False  # chance could explain one of its variables, so it cannot be chosen
    is_stride: bool = False  # many variables entered together


class Search:
    def __init__(self, plan: Plan, sample: Sample) -> None:
        self.plan, self.sample, self.design = plan, sample, Design(sample)
        self.ineligible: dict[int, np.ndarray] = {}  # each variable that could not be added, and to which subset
        self.ended_early: str | None = None  # why
        self._has_tried_strides = False
        self.tested = plan.scheme.tested(sample)
        self.weights = sample.priors if plan.by_priors else self.tested / self.tested.sum()
        self._scorers: dict[bytes, Scorer] = {}

    def scorer(self, subset: np.ndarray) -> Scorer:
        """Without gaps, one serves every subset. With them, only the latest is kept."""
        key = subset.tobytes() if self.design.imputes else b""
        if key not in self._scorers:
            self._scorers = {key: Scorer(self.plan, self.design, subset)}
        return self._scorers[key]

    def visits(self) -> Iterator[Visit]:
        """The path. Raises the cause if not even its first subset can be fitted."""
        plan, names = self.plan, self.sample.table.names
        start = np.arange(len(names)) if plan.direction == "backward" else np.array(plan.forced, int)
        visit, path = Visit(start, None, np.empty(0)), []
        if len(start):
            visit = Visit(start, None, self.scorer(start).errors(start))
            path.append(visit)
            yield visit
        seen = {frozenset(start)}
        while (following := self._next(visit)) and frozenset(following.subset) not in seen:
            if plan.stops_before_noise and (visit.noise or self._adds_noise(visit.subset, following)):
                following = following._replace(noise=True)
                if plan.wilks:
                    self.ended_early = "among so many candidates, chance could explain the next variable"
                    return
            visit = self._recounted(following) if self.design.imputes else following
            seen.add(frozenset(visit.subset))
            path.append(visit)
            yield visit
            if self._should_stride(visit.subset):
                for stride in self._strides(visit.subset):
                    visit = stride
                    path.append(visit)
                    yield visit
            if plan.ends_when_flat and len(visit.subset) < plan.largest(self.sample) and self._is_flat(path):
                self.ended_early = f"its last {PATIENCE} steps brought no improvement"
                return
        if len(self.ineligible) == len(names) and not len(visit.subset):
            self.scorer(start).errors(np.array([0]))

    def criterion(self, errors: np.ndarray) -> np.ndarray:
        return errors @ (self.weights / self.tested)

    def std_error(self, errors: np.ndarray) -> np.ndarray:
        rates = errors / self.tested
        distinct = np.minimum(self.tested, self.sample.counts)  # testing a row again tells nothing new
        return np.sqrt(np.sum(self.weights**2 * rates * (1 - rates) / distinct, axis=-1))

    def choose(self, path: list[Visit]) -> Visit:
        """The smallest subset within one standard error of the best. By Wilks' Λ, the last."""
        allowed = [visit for visit in path if len(visit.subset) <= self.plan.cap and not visit.noise]
        allowed.sort(key=lambda visit: len(visit.subset))
        if not allowed:
            raise UnavailableError(f"No subset of at most {self.plan.cap} variables fits. Raise `max_variables`.")
        if self.plan.wilks:
            return path[-1]
        rates = self.criterion(np.array([visit.errors for visit in allowed]))
        best = np.argmax(rates <= rates.min() + SAME_RATE)
        if allowed[best].is_stride:
            # The single steps' errors are the lowest of hundreds, so one that is merely close to a stride's is worse.
            rates[[not visit.is_stride for visit in allowed]] = np.inf
        return allowed[np.argmax(rates <= rates[best] + self.std_error(allowed[best].errors) + SAME_RATE)]

    def why_ineligible(self) -> str | None:
        """The cause for the first candidate that could not be fitted."""
        for candidate, subset in self.ineligible.items():
            try:
                self.scorer(subset).errors(np.append(subset, candidate))
            except UnavailableError as error:
                return str(error)
        return None

    def _is_flat(self, path: list[Visit]) -> bool:
        subset = path[-1].subset
        if len(subset) < WHOLE_PATHS_UP_TO or len(path) <= PATIENCE:
            return False
        rates = self.criterion(np.array([visit.errors for visit in path]))
        if rates.min() < rates[:-PATIENCE].min() - SAME_RATE:
            return False
        return not self.scorer(subset).others_help(subset)

    def _should_stride(self, subset: np.ndarray) -> bool:
        is_due = self.plan.strides and not self._has_tried_strides and len(subset) >= WHOLE_PATHS_UP_TO
        return is_due and self.scorer(subset).others_help(subset)

    def _strides(self, subset: np.ndarray) -> Iterator[Visit]:
        """Add the variables of the largest partial F, and then all the rest.

        One weak variable hardly moves the count of errors, so its F is the better guide. But a subset picked by F looks
        better than it is, so there is none if it would have to leave out many variables that help.
        """
        self._has_tried_strides = True
        names, scorer = self.sample.table.names, self.scorer(subset)
        absent = np.delete(np.arange(len(names)), [*subset, *self.ineligible])
        f, p_values = scorer.partial_f(subset, absent, True, scorer.log_wilks_after(subset, absent, True))
        ranked = np.append(subset, absent[np.lexsort([names[absent].astype(str), -f, p_values])])
        within = scorer.partial_f(subset, subset, False, scorer.log_wilks_after(subset, subset, False)).p_value
        for size in _stride_sizes(len(subset), np.append(within, p_values), self.plan.cap):
            larger = ranked[:size]
            errors = _refitted(self.scorer(larger), larger)
            if isinstance(errors, int):  # as when a column is there twice
                larger = self.scorer(larger).without_redundant(larger)
                errors = _refitted(self.scorer(larger), larger)
            if isinstance(errors, int):
                return  # single steps go on, and pass over the variables that cannot be fitted
            yield Visit(larger, None, errors, is_stride=True)

    def _recounted(self, visit: Visit) -> Visit:
        """The move was chosen with the gaps filled from the subset before it. Now they are filled from its own."""
        with suppress(UnavailableError):
            return visit._replace(errors=self.scorer(visit.subset).errors(visit.subset))
        return visit

    def _next(self, visit: Visit) -> Visit | None:
        plan, subset = self.plan, visit.subset
        move = self._by_wilks if plan.wilks else self._by_errors
        following = None
        removable = subset[~np.isin(subset, plan.forced)] if plan.forced else subset
        if plan.direction != "forward" and len(subset) > 1 and len(removable):
            following = move(subset, removable, adding=False)
        if not following and plan.direction != "backward" and len(subset) < min(plan.cap, MAX_INVERTED_VARIABLES):
            absent = np.delete(np.arange(len(self.sample.table.names)), subset)
            following = move(subset, absent, adding=True) if len(absent) else None
        return following

    def _adds_noise(self, subset: np.ndarray, following: Visit) -> bool:
        """Whether a variable after the first fails its partial F test, with Bonferroni's allowance for the others."""
        if not 0 < len(subset) < len(following.subset):
            return False
        scorer, entered = self.scorer(subset), following.subset[-1:]
        (p_value,) = scorer.partial_f(subset, entered, True, scorer.log_wilks_after(subset, entered, True)).p_value
        return not p_value <= SIGNIFICANCE / (len(self.sample.table.names) - len(subset))

    def _by_errors(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> Visit | None:
        """A candidate with only a lower bound on its errors is refitted if that bound would win, and not otherwise."""
        scorer = self.scorer(subset)
        errors, exact = scorer.counts_after(subset, candidates, adding, self.weights / self.tested)
        wilks = cache(lambda: scorer.log_wilks_after(subset, candidates, adding))
        best = None
        while best is None and (eligible := errors[:, 0] != INELIGIBLE).any():
            rates = np.where(eligible, self.criterion(errors), np.inf)
            tied = np.flatnonzero(rates <= rates.min() + SAME_RATE)
            i = tied[0] if len(tied) == 1 else tied[self._smallest(wilks()[tied], candidates[tied])]
            after = moved(subset, candidates[i], adding)
            if exact[i]:
                best = Visit(after, candidates[i], errors[i])
            else:
                errors[i], exact[i] = _refitted(scorer, after), True
        for candidate in candidates[errors[:, 0] == INELIGIBLE] if adding else ():
            self.ineligible.setdefault(candidate, subset)
        return best

    def _by_wilks(self, subset: np.ndarray, candidates: np.ndarray, adding: bool) -> Visit | None:
        """The p-value decides, since a category with more levels lowers Λ more by chance."""
        scorer = self.scorer(subset)
        wilks = scorer.log_wilks_after(subset, candidates, adding)
        f, p_values = scorer.partial_f(subset, candidates, adding, wilks)
        due = p_values <= SIGNIFICANCE if adding else (p_values > SIGNIFICANCE) | (len(subset) > self.plan.cap)
        while due.any():
            extreme = p_values[due].min() if adding else p_values[due].max()
            tied = np.flatnonzero(due & np.isclose(p_values, extreme, rtol=SAME_P_VALUE, atol=0, equal_nan=True))
            i = tied[self._smallest(wilks[tied], candidates[tied])]
            if visit := self._by_errors(subset, candidates[[i]], adding):
                return visit._replace(f=f[i], p_value=p_values[i])
            due[i] = False
        return None

    def _smallest(self, wilks: np.ndarray, candidates: np.ndarray) -> int:
        """The last resort among equals is the name, so that column order never matters."""
        tied = np.flatnonzero(wilks <= wilks.min() + SAME_LOG_WILKS).tolist()
        return tied[0] if len(tied) == 1 else min(tied, key=lambda i: str(self.sample.table.names[candidates[i]]))


def _stride_sizes(start: int, p_values: np.ndarray, cap: int) -> list[int]:
    """The sizes to stride to, given every variable's p-value. The first leaves room for twice as many as help."""
    useless = 2 * int(np.sum(p_values > 0.5))  # half of the useless variables have such a p-value
    picked = start + max(2 * (len(p_values) - useless), start)
    sizes = [picked, len(p_values)] if picked <= MOST_PICKED * len(p_values) else [len(p_values)]
    return sorted({min(size, cap) for size in sizes} - {start, start + 1})


def _refitted(scorer: Scorer, subset: np.ndarray) -> np.ndarray | int:
    try:
        return scorer.refitted_errors(subset)
    except UnavailableError:
        return INELIGIBLE
