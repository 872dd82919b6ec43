"""Which searches are worth running unasked. Only the table's shape decides, so that results stay reproducible."""

from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.discriminant.gaussian import SeparateRule
from mvflow.stats.discriminant.rules.lda import LDA

WHOLE_PATHS_UP_TO = 60  # variables
BACKWARD_LDA_UP_TO = 100
SINGLE_STEPS_UP_TO = 200
ROWS_PER_VARIABLE = 20  # that the groups of a wide table need for every search to be worth its time
# A path compares every cell with every group at every step. It is heavy past both of these numbers of comparisons.
HEAVY_IN_ALL, HEAVY_PER_CELL = 800_000_000, 300
GROUPS_FOR_GAPS = 25  # filling the gaps afresh at each step costs as much as this many groups


def is_wide(sample: Sample) -> bool:
    return len(sample.table.names) > WHOLE_PATHS_UP_TO


def may_stride(rule: Rule, sample: Sample) -> bool:
    """Strides go by Wilks' Λ, which is blind to the unequal spreads that a rule with separate covariances uses."""
    return len(sample.table.names) > SINGLE_STEPS_UP_TO and not isinstance(rule, SeparateRule)


def why_useless(rule: Rule, direction: str, sample: Sample) -> str | None:
    """Why a search is of little use on a table of this shape, or None. A forward search for LDA is always run."""
    if reason := _why_too_wide(rule, direction, sample):
        return reason
    if _is_heavy(sample) and (direction == "backward" or isinstance(rule, SeparateRule)):
        shape = f"{len(sample.rows):,} rows, {len(sample.table.names):,} variables and {len(sample.groups)} groups"
        return f"With {shape}{', and gaps to fill' if sample.table.has_gaps else ''}, each search takes long."
    return None


def _is_heavy(sample: Sample) -> bool:
    p, groups = len(sample.table.names), len(sample.groups)
    per_cell = p * (groups + GROUPS_FOR_GAPS if sample.table.has_gaps else groups)
    return per_cell > HEAVY_PER_CELL and per_cell * p * len(sample.rows) > HEAVY_IN_ALL


def _why_too_wide(rule: Rule, direction: str, sample: Sample) -> str | None:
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
