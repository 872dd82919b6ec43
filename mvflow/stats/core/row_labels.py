"""The groups of a sample's rows, as results show them."""

import pandas as pd

from mvflow.stats.core.sample import Sample


def row_labels(sample: Sample) -> pd.Series | None:
    """The group of each row of the table, or None if all rows are one group."""
    if len(sample.groups) == 1:
        return None
    return pd.Series(pd.Categorical.from_codes(sample.codes, sample.groups), sample.table.index, name="group")
