"""Variables that give the group away."""

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.phrases import quoted
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import is_constant

FIRST_ROWS = 50  # of a group, which rule out most variables


def label_copies(sample: Sample) -> list[str]:
    """The variables that differ between the groups, but never within one. Gaps and rounding do not count."""
    x = sample.table.x
    copies = np.arange(x.shape[1])
    for rows in sample.members:
        for some in rows[:FIRST_ROWS], rows:
            copies = copies[~_varies(x[np.ix_(some, copies)])]
    return sample.table.names[copies[_varies(x[np.ix_(sample.rows, copies)])]].tolist()


def refuse_label_copies(sample: Sample) -> None:
    if copies := label_copies(sample):
        raise UnavailableError(
            f"{quoted(copies)} is constant within every group, so it is a copy of the label. "
            "Leave it out (setting `exclude`)."
        ) from None


def _varies(x: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(x, initial=np.nan), np.fmax.reduce(x, initial=np.nan)
    return (low < high) & ~is_constant(low, high)
