"""What the stage does unasked. Only the table's shape decides, never the clock, so that results repeat."""

import math

from mvflow.phrases import listed
from mvflow.stages.discriminant import USUAL_RULES
from mvflow.stages.results import Results
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.selection.defaults import is_wide
from mvflow.stats.validation.allocation import is_closed_form
from mvflow.stats.validation.folds import Scheme

ON_ROBUST_FITS = ("robust_lda", "robust_qda")
MOST_REPEATS = 10
STEADY_TESTS = 20_000  # an error from this many tested rows hardly depends on the folds
REPEATED_CELLS = 1_200_000  # the rounds of folds together cover about this many cells
CELLS_PER_GROUP = 3_000  # a group costs as much as this many cells, however small it is
QUICK_BLOCK_REFITS = 500  # up to this many blocks, a rule with a closed form leaves each out unasked


def usual_rules(sample: Sample, out: Results) -> list[str]:
    """The default rules, less those that are of no use on a table of this shape."""
    rules = [name for name in USUAL_RULES if name != "logistic" or len(sample.groups) == 2]
    if len(sample.table.levels) == len(sample.table.names):  # categories alone have no outliers
        return [name for name in rules if name not in ON_ROBUST_FITS]
    p, rows = len(sample.table.names), len(sample.rows) // len(sample.groups)
    if not is_wide(sample) or rows >= 2 * (p + 1):
        return rules
    out.note(
        "info",
        "Rules",
        f"The rules {listed(ON_ROBUST_FITS)} were left out. With {p:,} variables and an average of {rows:,} rows in a "
        "group, they would be shrunk as robust RDA is, but with no tuning. To fit them, list them in "
        "`discriminant.rules`.",
    )
    return [name for name in rules if name not in ON_ROBUST_FITS]


def usual_repeats(sample: Sample) -> int:
    """How many rounds of folds the quoted error averages."""
    affordable = round(REPEATED_CELLS / (sample.table.x.size + CELLS_PER_GROUP * len(sample.groups)))
    return max(min(MOST_REPEATS, math.ceil(STEADY_TESTS / len(sample.rows)), affordable), 1)


def has_quick_loo(rule: Rule, sample: Sample) -> bool:
    if is_closed_form(rule, sample):
        return True
    has_few_blocks = sample.blocks is not None and Scheme("loo").count(sample) <= QUICK_BLOCK_REFITS
    return rule.has_closed_form and has_few_blocks and not sample.table.has_gaps
