"""What defines a search, so that it can be repeated on other rows."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from mvflow.errors import InputError, unknown
from mvflow.stats.core.arguments import check_whole
from mvflow.stats.core.limits import check_refits
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule, check_groups
from mvflow.stats.selection.defaults import is_wide, may_stride
from mvflow.stats.validation.folds import SCHEMES, Scheme
from mvflow.stats.validation.splitters import Splitter, make_scheme

DIRECTIONS = ("forward", "backward", "stepwise")
CRITERIA = (*SCHEMES, "wilks")


@dataclass(frozen=True)
class Plan:
    rule: Rule
    direction: str
    scheme: Scheme  # counts the errors, which are the criterion unless `wilks` is
    outer: Scheme  # the folds of the nested error
    wilks: bool
    by_priors: bool  # weigh the groups' rates by their priors, and not by their rows
    cap: int
    forced: tuple[int, ...]
    ends_when_flat: bool  # the path ends once it has stopped improving
    strides: bool  # while many weak variables help together, they enter many at a time
    stops_before_noise: bool  # the choice ends before the first variable whose partial F chance could explain

    def is_fast(self, sample: Sample) -> bool:
        """Whether all the candidates of a step are counted at once, with no refitting."""
        return self.rule.has_closed_form and (self.scheme.name != "loo" or sample.blocks is None)

    def largest(self, sample: Sample) -> int:
        """How many variables a subset on the path can have."""
        p = len(sample.table.names)
        return p if self.direction == "backward" else min(self.cap, p, len(sample.rows))

    def most_visits(self, sample: Sample) -> int:
        """How many subsets a path in one direction can have."""
        return self.largest(sample) - max(len(self.forced), 1) + 1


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
    whole_path: bool = False,
) -> Plan:
    """The arguments are those of `select`. What depends on the table's shape is decided here, on all its rows."""
    check_groups(sample)
    has_quick_loo = rule.has_closed_form and sample.blocks is None
    usual = "loo" if has_quick_loo and not isinstance(folds, Splitter) else "kfold"
    criterion = criterion or usual
    for what, value, valid in [
        ("direction", direction, DIRECTIONS),
        ("criterion", criterion, CRITERIA),
        ("choice of weights", weights, ("priors", "rows")),
    ]:
        if value not in valid:
            raise unknown(what, value, valid)
    wilks = criterion == "wilks"
    if direction == "stepwise" and not wilks:
        raise InputError("Only the criterion `wilks` can go stepwise. Set it, or go `forward` or `backward`.")
    forced = tuple(sample.table.positions(() if force is None else force))
    cap = len(sample.table.names) if max_variables is None else max_variables
    check_whole(max(len(forced), 1), max_variables=cap)
    outer = make_scheme("kfold", folds, holdout, seed)
    counted_by = usual if wilks else criterion
    scheme = outer if counted_by == "kfold" else Scheme(counted_by, holdout=holdout, seed=seed)
    may_end_early = is_wide(sample) and direction != "backward" and not whole_path
    return Plan(
        rule,
        direction,
        scheme,
        outer,
        wilks,
        by_priors=weights == "priors",
        cap=cap,
        forced=forced,
        ends_when_flat=may_end_early and not wilks,
        strides=may_end_early and not wilks and may_stride(rule, sample),
        stops_before_noise=may_end_early and len(sample.table.names) > len(sample.rows),
    )


def check_effort(plan: Plan, sample: Sample, searches: int = 1) -> None:
    if not plan.is_fast(sample):
        p, steps = len(sample.table.names), plan.most_visits(sample)
        subsets = steps if plan.wilks else steps * (2 * p - steps + 1) // 2
        remedy = "Go forward with a smaller `max_variables`, or use the criterion `wilks` or `holdout`."
        check_refits(searches * subsets * plan.scheme.count(sample), len(sample.rows), remedy)
