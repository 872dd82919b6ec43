"""Which searches are worth running unasked. Only the table's shape decides, so that results stay reproducible."""

from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.discriminant.gaussian import SeparateRule
from mvflow.stats.discriminant.rules.lda import LDA

WHOLE_PATHS_UP_TO = 60  # variables
BACKWARD_LDA_UP_TO = 100
SINGLE_STEPS_UP_TO = 200
ROWS_PER_VARIABLE = 20  # that the groups of a wide table need for every search to be worth its time


def is_wide(sample: Sample) -> bool:
    return len(sample.table.names) > WHOLE_PATHS_UP_TO


def may_stride(rule: Rule, sample: Sample) -> bool:
    """Strides go by Wilks' Λ, which is blind to the unequal spreads that a rule with separate covariances uses."""
    return len(sample.table.names) > SINGLE_STEPS_UP_TO and not isinstance(rule, SeparateRule)


def why_useless(rule: Rule, direction: str, sample: Sample) -> str | None:
    """Why a search is of little use on a table of this shape, or None. A forward search for LDA is always run."""
    p, rows = len(sample.table.names), len(sample.rows) // len(sample.groups)
    if not is_wide(sample):
        return None
    if rows >= ROWS_PER_VARIABLE * p:
        is_long = direction == "backward" and p > BACKWARD_LDA_UP_TO and isinstance(rule, LDA)
        return f"With {p:,} variables, it is slow and does no better than a forward search." if is_long else None
    shape = f"With {p:,} variables and an average of {rows:,} rows in a group"
    if direction == "backward":
        return f"{shape}, a backward search would spend most of its steps on fits with too many variables."
    if isinstance(rule, SeparateRule):
        return f"{shape}, a covariance matrix for each group could be estimated well on only some of the variables."
    return None
