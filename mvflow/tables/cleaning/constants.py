"""Columns that do not vary, and the gaps that are left once they are set aside."""

from collections.abc import Mapping

import numpy as np

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stats.core.scatter import is_constant
from mvflow.tables.cleaning.assignment import Assignment
from mvflow.tables.cleaning.gaps import Gaps
from mvflow.tables.cleaning.roles import EMPTY, Role


def gaps_by_column(used: Assignment) -> dict[str, np.ndarray]:
    gaps = {name: np.isnan(column) for name, column in used.values.items()}
    return gaps | {name: column.codes < 0 for name, column in used.categories.items()}


def without_constants(
    used: Assignment, no_block: dict[str, np.ndarray], unlabelled: np.ndarray, impute: bool, can_impute: bool
) -> Gaps:
    """Take the constant columns out of `used`, and give the gaps that cost a row.

    A gap in a column that is not used must not cost a row. So columns that are constant as read go first, and
    a column that is constant on the complete rows gives back the rows that only it lacked.
    """

    def names() -> list[str]:
        return [*used.values, *used.categories]

    def find_gaps() -> Gaps:
        costly = {} if impute else gaps_by_column(used)
        return Gaps.of(costly | no_block, len(unlabelled), list(costly), can_impute)

    if np.count_nonzero(~unlabelled) < 2:
        raise InputError("The table has only one row to analyse. Check the file, and the `header` setting.")
    _set_aside(used, names(), ~unlabelled, "the same value in every row")
    gaps = find_gaps()
    gaps.check()
    while gaps.incomplete.any():
        rows, reason = ~gaps.incomplete & ~unlabelled, "the same value in every complete row"
        if np.count_nonzero(rows) < 2:
            raise InputError(f"Fewer than two rows are complete and have a group. {gaps.advice()}")
        # Columns with gaps go first: the rows that they give back can make the others vary.
        with_gaps = [name for name in names() if name in gaps.columns]
        if not (_set_aside(used, with_gaps, rows, reason) or _set_aside(used, names(), rows, reason)):
            break
        gaps = find_gaps()
    if not names():
        raise InputError(_nothing_to_analyse(used.roles))
    return gaps


def _set_aside(used: Assignment, among: list[str], rows: np.ndarray, reason: str) -> bool:
    """Take out the columns that do not vary on these rows, and say whether there were any."""
    found = False
    for name in among:
        if name in used.categories:
            codes = used.categories[name].codes
            column = np.where(codes < 0, np.nan, codes)
        else:
            column = used.values[name]
        column = column if rows.all() else column[rows]
        low, high = np.fmin.reduce(column, initial=np.inf), np.fmax.reduce(column, initial=-np.inf)
        if low > high or is_constant(low, high):
            used.roles[name] = EMPTY if low > high else Role("constant", reason)
            used.values.pop(name, None)
            used.categories.pop(name, None)
            found = True
    return found


def _nothing_to_analyse(roles: Mapping[str, Role]) -> str:
    columns = quoted([f"{name}: {role.reason}" for name, role in roles.items()])
    return (
        f"No column is a numeric variable that varies. The columns are {columns}. If they were split or "
        "named wrongly, set `separator` or `header`. To classify by columns of text, list them in `categories`."
    )
