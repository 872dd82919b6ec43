"""What the stage does unasked. Only the table's shape decides, never the clock, so that results repeat."""

import math
from collections.abc import Iterator

from mvflow.phrases import listed
from mvflow.stages.discriminant import USUAL_RULES
from mvflow.stages.results import Results
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.selection.defaults import is_wide
from mvflow.stats.validation.folds import Scheme

ON_POOLED_ROWS = ("lda", "logistic")
ON_OWN_ROWS = ("qda", "distance")
ON_ROBUST_FITS = ("robust_lda", "robust_qda")
MOST_LOGISTIC_VARIABLES, LOGISTIC_ROWS_PER_VARIABLE = 400, 10
MOST_REPEATS = 10
STEADY_TESTS = 20_000  # an error from this many tested rows hardly depends on the folds
REPEATED_CELLS = 1_200_000  # the rounds of folds together cover about this many cells
CELLS_PER_GROUP = 3_000  # a group costs as much as this many cells, however small it is
SHARE_PER_GROUP = 0.025  # or as this share of all cells, since every row is scored for every group
MOST_LEFT_OUT_BLOCKS = 500  # up to this many blocks, a rule with a closed form leaves each out unasked


def usual_rules(sample: Sample, out: Results) -> list[str]:
    """The default rules, less those that are of no use on a table of this shape."""
    rules = [name for name in USUAL_RULES if name != "logistic" or len(sample.groups) == 2]
    if len(sample.table.levels) == len(sample.table.names):  # categories alone have no outliers
        rules = [name for name in rules if name not in ON_ROBUST_FITS]
    for useless, reason in _useless(sample) if is_wide(sample) else ():
        if left_out := [name for name in rules if name in useless]:
            rules = [name for name in rules if name not in useless]
            message = f"Left out: {listed(left_out)}. {reason} To try a rule anyway, list it in `discriminant.rules`."
            out.note("info", "Rules", message)
            out.causes |= {f"models/{name}.json": message for name in left_out}
    return rules


def _useless(sample: Sample) -> Iterator[tuple[tuple[str, ...], str]]:
    """The rules that a wide table has too few rows for, and why."""
    p, rows = len(sample.table.names), len(sample.rows) // len(sample.groups)
    shape = f"With {p:,} variables and an average of {rows:,} rows in a group"
    if sample.df < p:
        yield ON_POOLED_ROWS + ON_OWN_ROWS, f"{shape}, no covariance matrix has an inverse unless it is shrunk."
    elif rows <= p:
        yield ON_OWN_ROWS, f"{shape}, a group's own covariance matrix has no inverse unless it is shrunk."
    if p > MOST_LOGISTIC_VARIABLES and rows < LOGISTIC_ROWS_PER_VARIABLE * p:
        yield ("logistic",), f"{shape}, a logistic fit is slow, and its odds ratios would be mostly noise."
    if rows < 2 * (p + 1):
        yield ON_ROBUST_FITS, f"{shape}, the robust fits would be shrunk as robust RDA is, but with no tuning."


def usual_repeats(sample: Sample) -> int:
    """How many rounds of folds the quoted error averages."""
    cells, groups = sample.table.x.size, len(sample.groups)
    affordable = round(REPEATED_CELLS / (cells + groups * max(CELLS_PER_GROUP, SHARE_PER_GROUP * cells)))
    return max(min(MOST_REPEATS, math.ceil(STEADY_TESTS / len(sample.rows)), affordable), 1)


def has_quick_loo(rule: Rule, sample: Sample) -> bool:
    has_few_blocks = sample.blocks is None or Scheme("loo").count(sample) <= MOST_LEFT_OUT_BLOCKS
    return rule.has_closed_form and has_few_blocks and not sample.table.has_gaps
