"""Variable selection: the public call, and the path as a table."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.phrases import counted, quoted
from mvflow.progress import tracked
from mvflow.stats.core.blocks import one_blas_thread
from mvflow.stats.core.data import Data
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Labels, Sample
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.prepare.training import training_sample
from mvflow.stats.selection.plan import Plan, check_effort, make_plan
from mvflow.stats.selection.search import SIGNIFICANCE, Search, Visit
from mvflow.stats.validation.splitters import Splitter


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The subsets that a search visited, and the one that it chose.

    The path's errors were minimised, so they are too low to publish: `nested_error` gives an honest one. `plot()`
    draws the error against the subset's size.

    Attributes
    ----------
    selected : list
        The chosen variables.
    path : pandas.DataFrame
        A row for each subset, in the order visited: its `size`, the `change` that led to it, its `variables`, its
        `errors`, `rate` and `weighted_rate`, which of those was the `criterion`, with its `std_error`, then
        `wilks_lambda` and whether it was `chosen`. A search by Wilks' Λ adds each change's partial `f` and `p_value`.
        With more variables than rows, `noise` marks the subsets past the point at which the search stopped.
    direction, criterion : str
    ended_early : str or None
        Why the search of a table with over 60 variables did not go one variable at a time to the end.
    ineligible : list
        The variables that were passed over at some step, since the rule could not be fitted with them.
    ineligible_cause : str or None
        The cause for the first of them.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.select(x, species).path["size"].tolist()
    [1, 2, 3, 4]
    """

    figures = "selection"

    direction: str
    criterion: str
    path: pd.DataFrame
    selected: list[Hashable]
    ineligible: list[Hashable]
    ineligible_cause: str | None
    ended_early: str | None = None

    def headline(self) -> str:
        return f"{self.direction} selection by {self.criterion} chose {self.selected}"

    def remarks(self) -> list[str]:
        remarks = [self.ended_early] if self.ended_early else []
        if self.ineligible:
            remarks.append(
                f"The search passed over {quoted(self.ineligible)}, which could not be fitted at some step. "
                f"The cause for the first: {self.ineligible_cause}"
            )
        return remarks

    def shown(self) -> dict[str, pd.DataFrame]:
        return {"Path": self.path.drop(columns="variables")}


def select(
    x: Data,
    groups: Labels,
    rule: RuleLike = "lda",
    direction: str = "forward",
    criterion: str | None = None,
    weights: str = "priors",
    *,
    max_variables: int | None = None,
    force: Iterable[Hashable] | None = None,
    estimator: EstimatorLike = "classical",
    priors: Priors = "equal",
    positive: Hashable | None = None,
    blocks: Labels | None = None,
    folds: int | Splitter = 10,
    holdout: float = 0.3,
    seed: int = 1,
    gaps: str = "refuse",
    whole_path: bool = False,
) -> Selection:
    """Search for the variables that classify best, and choose the fewest within one standard error of the best.

    Parameters
    ----------
    x, groups, estimator, priors, positive, gaps
        As for `discriminant`. A category enters and leaves as one variable.
    rule : str, mapping or scikit-learn classifier, default "lda"
        As for `error_rate`. Classical `lda`, `qda` and `distance` are searched without refitting.
    direction : "forward", "backward" or "stepwise", default "forward"
        Each step adds, or removes, the variable that gives the best criterion. Only `wilks` can go stepwise.
    criterion : "loo", "kfold", "holdout", "apparent" or "wilks", optional
        The error to minimise: by default `loo` where it has a closed form, and otherwise `kfold`. With `wilks`,
        variables enter and leave by their partial F at the 0.15 level, and the last subset is chosen.
    weights : "priors" or "rows", default "priors"
        Whether the groups' error rates count by their priors, or every row counts the same.
    max_variables : int, optional
        The most variables to choose.
    force : list of names, optional
        Variables that are in every subset.
    blocks, folds, holdout, seed
        As for `error_rate`.
    whole_path : bool, default False
        Past 60 variables, a forward path ends once it has stopped improving, and on a table of over 200 it may add
        many at a time. If the table has over 60 variables and fewer rows, the choice stops before it adds noise. True
        follows the path to its end, one variable at a time, and chooses from all of it.

    Returns
    -------
    Selection

    See Also
    --------
    nested_error : The error to publish for the selected rule.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.select(x, species, max_variables=2).selected
    ['flipper_len', 'bill_len']
    """
    sample = training_sample(x, groups, blocks, gaps).weighted(priors, positive)
    chosen = as_rule(rule, estimator, sample)
    search = (direction, criterion, weights, max_variables, force, folds, holdout, seed, whole_path)
    return run_selection(make_plan(sample, chosen, *search), sample)


@one_blas_thread()
def run_selection(plan: Plan, sample: Sample) -> Selection:
    check_effort(plan, sample)
    search = Search(plan, replace(sample))  # a copy, so that what it learns is freed with it
    names = sample.table.names.tolist()
    task = f"{plan.direction} selection for {plan.rule.title}"
    visits, log_wilks = [], []
    for visit in tracked(search.visits(), task, plan.most_visits(sample)):
        visits.append(visit)
        log_wilks.append(search.scorer(visit.subset).log_wilks(visit.subset))  # now, while its gaps are filled
    if not visits:
        raise UnavailableError(
            f"No variable that can be fitted separates the groups at the {SIGNIFICANCE} level. "
            "Use an error rate as the `criterion`."
        )
    chosen = search.choose(visits)
    return Selection(
        plan.direction,
        "wilks" if plan.wilks else plan.scheme.name,
        _path_table(search, visits, log_wilks, chosen),
        [names[j] for j in chosen.subset],
        [names[j] for j in search.ineligible],
        search.why_ineligible(),
        _why_ended(search, visits),
    )


def _why_ended(search: Search, visits: list[Visit]) -> str | None:
    sentences = []
    if visits[-1].noise:
        size = max(len(visit.subset) for visit in visits if not visit.noise)
        sentences.append(
            f"The search stopped at {counted(size, 'variable')}: among so many candidates, chance could explain the "
            "next one, and the lower errors of the larger subsets."
        )
    if sizes_before_strides := [len(before.subset) for before, visit in pairwise(visits) if visit.is_stride]:
        sentences.append(
            f"Past {counted(sizes_before_strides[0], 'variable')}, the others still separated the groups together, "
            "so they entered many at a time, in the order of their partial F."
        )
    if search.ended_early:
        size = len(visits[-1].subset)
        sentences.append(f"The path ended early, at {counted(size, 'variable')}: {search.ended_early}.")
    return " ".join([*sentences, "Set `whole_path` to choose from the whole path."]) if sentences else None


def _path_table(search: Search, visits: list[Visit], log_wilks: list[float], chosen: Visit) -> pd.DataFrame:
    names = search.sample.table.names.tolist()
    errors = np.array([visit.errors for visit in visits])
    table = {
        "size": np.array([len(visit.subset) for visit in visits]),
        "change": [_change(visit, before, names) for before, visit in pairwise([visits[0], *visits])],
        "variables": [[names[j] for j in visit.subset.tolist()] for visit in visits],
        "errors": errors.sum(axis=1),
        "rate": errors.sum(axis=1) / search.tested.sum(),
        "weighted_rate": errors @ (search.sample.priors / search.tested),
        "criterion": search.criterion(errors),
        "std_error": search.std_error(errors),
        "wilks_lambda": np.exp(log_wilks),
        "chosen": np.array([visit is chosen for visit in visits]),
    }
    if search.plan.wilks:
        table |= {"f": [visit.f for visit in visits], "p_value": [visit.p_value for visit in visits]}
    elif search.plan.stops_before_noise:
        table["noise"] = [visit.noise for visit in visits]
    return pd.DataFrame(table, copy=False)


def _change(visit: Visit, before: Visit, names: list[Hashable]) -> str:
    if visit.is_stride:
        return f"add {counted(len(visit.subset) - len(before.subset), 'variable')}"
    if visit.change is None:
        return ""
    return f"{'add' if visit.change in visit.subset else 'remove'} {names[visit.change]}"
