"""Which searches are worth running unasked. Only the table's shape decides, so that results stay reproducible."""

from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.discriminant.gaussian import SeparateRule

WHOLE_PATHS_UP_TO = 60  # variables
ROWS_PER_VARIABLE = 10  # that a group needs before the fit to all variables is a sound start


def is_wide(sample: Sample) -> bool:
    return len(sample.table.names) > WHOLE_PATHS_UP_TO


def why_useless(rule: Rule, direction: str, sample: Sample) -> str | None:
    """Why a search is of no use on a table of this shape, or None. A forward search for LDA always is of use."""
    if not is_wide(sample):
        return None
    p, rows = len(sample.table.names), len(sample.rows) // len(sample.groups)
    shape = f"With {p:,} variables and an average of {rows:,} rows in a group"
    if direction == "backward" and rows < ROWS_PER_VARIABLE * p:
        return f"{shape}, a backward search would start from a fit that is mostly noise, if there is one at all."
    if isinstance(rule, SeparateRule) and rows < 2 * p:
        return f"{shape}, a group's own covariance matrix could hold only a small share of them."
    return None
