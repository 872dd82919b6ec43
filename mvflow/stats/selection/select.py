"""Variable selection: the public call, and the path as a table."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.errors import InputError, UnavailableError, unknown
from mvflow.progress import report_progress
from mvflow.stats.core.blocks import one_blas_thread
from mvflow.stats.core.data import Data, check_whole
from mvflow.stats.core.limits import check_refits
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.base import Rule, check_groups
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.selection.search import SIGNIFICANCE, Plan, Search, Visit
from mvflow.stats.validation.allocation import is_closed_form
from mvflow.stats.validation.folds import SCHEMES, Scheme
from mvflow.stats.validation.splitters import Splitter, make_scheme

DIRECTIONS = ("forward", "backward", "stepwise")
CRITERIA = (*SCHEMES, "wilks")


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The path's errors were minimised, so they are too low to publish: `nested_error` gives an honest one."""

    figures = "selection"

    direction: str
    criterion: str
    path: pd.DataFrame  # a row for each subset, in the order visited
    selected: list[Hashable]
    ineligible: list[Hashable]  # variables that could not be fitted at some step
    ineligible_cause: str | None  # for the first of them

    def headline(self) -> str:
        return f"{self.direction} selection by {self.criterion} chose {self.selected}"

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
) -> Selection:
    """Search `forward` or `backward` for the variables that classify best.

    `criterion` is a scheme of `error_rate`, by default `loo` where it has a closed form and otherwise `kfold`; or
    `wilks`, which can also go `stepwise`. `weights` weighs the groups' rates by their `priors` or their `rows`.
    The other settings are `max_variables`, `force` (variables to keep in), and those of `error_rate`.
    """
    sample = as_sample(x, groups, blocks).weighted(priors, positive)
    chosen = as_rule(rule, estimator, sample)
    plan = make_plan(sample, chosen, direction, criterion, weights, max_variables, force, folds, holdout, seed)
    return run_selection(plan, sample)


def make_plan(
    sample: Sample,
    rule: Rule,
    direction: str = "forward",
    criterion: str | None = None,
    weights: str = "priors",
    max_variables: int | None = None,
    force: Iterable[Hashable] | None = None,
    folds: int | Splitter = 10,
    holdout: float = 0.3,
    seed: int = 1,
) -> Plan:
    check_groups(sample)
    usual = "loo" if is_closed_form(rule, sample) and not isinstance(folds, Splitter) else "kfold"
    criterion = criterion or usual
    for what, value, valid in [
        ("direction", direction, DIRECTIONS),
        ("criterion", criterion, CRITERIA),
        ("choice of weights", weights, ("priors", "rows")),
    ]:
        if value not in valid:
            raise unknown(what, value, valid)
    if direction == "stepwise" and criterion != "wilks":
        raise InputError("Only the criterion `wilks` can go stepwise. Set it, or go `forward` or `backward`.")
    forced = tuple(sample.table.positions(() if force is None else force))
    cap = len(sample.table.names) if max_variables is None else max_variables
    check_whole(max(len(forced), 1), max_variables=cap)
    outer = make_scheme("kfold", folds, holdout, seed)
    counted_by = usual if criterion == "wilks" else criterion
    scheme = outer if counted_by == "kfold" else Scheme(counted_by, holdout=holdout, seed=seed)
    return Plan(rule, direction, scheme, outer, criterion == "wilks", weights == "priors", cap, forced)


def check_effort(plan: Plan, sample: Sample, searches: int = 1) -> None:
    if not plan.is_fast(sample):
        p = len(sample.table.names)
        steps = p if plan.direction == "backward" else min(plan.cap, p, len(sample.rows))
        subsets = steps if plan.wilks else steps * (2 * p - steps + 1) // 2
        remedy = "Go forward with a smaller `max_variables`, or use the criterion `wilks` or `holdout`."
        check_refits(searches * subsets * plan.scheme.count(sample), len(sample.rows), remedy)


@one_blas_thread()
def run_selection(plan: Plan, sample: Sample) -> Selection:
    check_effort(plan, sample)
    search, names = Search(plan, sample), sample.table.names
    visits: list[Visit] = []
    for visit in search.visits():
        report_progress(f"{plan.direction} selection for {plan.rule.title}", len(visits), None)
        visits.append(visit)
    if not visits:
        raise UnavailableError(
            f"No variable that can be fitted separates the groups at the {SIGNIFICANCE} level. "
            "Use an error rate as the `criterion`."
        )
    chosen = search.choose(visits)
    return Selection(
        plan.direction,
        "wilks" if plan.wilks else plan.scheme.name,
        _path_table(search, visits, chosen),
        names[chosen.subset].tolist(),
        names[list(search.ineligible)].tolist(),
        search.why_ineligible(),
    )


def _path_table(search: Search, visits: list[Visit], chosen: Visit) -> pd.DataFrame:
    names = search.sample.table.names.tolist()
    errors = np.array([visit.errors for visit in visits])
    sizes = np.array([len(visit.subset) for visit in visits])
    log_wilks = np.array([search.roots.log_wilks(visit.subset) for visit in visits])
    grew = np.diff(sizes, prepend=0) > 0
    table = {
        "size": sizes,
        "change": [
            "" if visit.change is None else f"{'add' if added else 'remove'} {names[visit.change]}"
            for visit, added in zip(visits, grew, strict=True)
        ],
        "variables": [[names[j] for j in visit.subset] for visit in visits],
        "errors": errors.sum(axis=1),
        "rate": errors.sum(axis=1) / search.tested.sum(),
        "weighted_rate": errors @ (search.sample.priors / search.tested),
        "criterion": search.criterion(errors),
        "std_error": [search.std_error(row) for row in errors],
        "wilks_lambda": np.exp(log_wilks),
        "chosen": [visit is chosen for visit in visits],
    }
    if search.plan.wilks:
        tested = np.array([visit.change is not None for visit in visits])  # a starting subset has no partial F
        f, p_value = search.partial_f(np.diff(log_wilks, prepend=0), sizes - grew)
        table |= {"f": np.where(tested, f, np.nan), "p_value": np.where(tested, p_value, np.nan)}
    return pd.DataFrame(table)
