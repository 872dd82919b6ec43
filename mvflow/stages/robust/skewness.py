"""Whether many outliers are only the long tails of variables that belong on a log scale."""

import numpy as np

from mvflow.phrases import counted
from mvflow.stages.changes import config_line
from mvflow.stages.inputs import Inputs
from mvflow.stats.core.sample import as_sample
from mvflow.stats.covariance.outliers import Outliers, outliers_of

MANY = 0.1  # of the rows
LONG_TAIL = 3  # times as far from the median to the last decile as to the first
MOST_LEFT = 0.25  # of the outliers, if the scale is to be called their cause
MOST_LOGGED = 12  # variables in a line that someone is to copy


def log_advice(data: Inputs, found: Outliers) -> str | None:
    """Given only after the screen was run again on the logarithms."""
    if found.flagged.mean() <= MANY:
        return None
    x = data.rows.x
    low, middle, high = x.quantile([0.1, 0.5, 0.9]).to_numpy()
    is_skewed = (x.min().to_numpy() > 0) & (high - middle > LONG_TAIL * (middle - low))
    skewed = [name for name in x.columns[is_skewed] if name not in data.clean.transforms]
    if not 0 < len(skewed) <= MOST_LOGGED:
        return None
    logged = x.copy()
    logged[skewed] = np.log(x[skewed])
    left = int(outliers_of(as_sample(logged, data.rows.groups)).flagged.sum())
    if left > MOST_LEFT * found.flagged.sum():
        return None
    line = config_line("transforms", dict.fromkeys(skewed, "log"))
    return f"Skewness may be the cause: with `{line}`, the screen flags {counted(left, 'row') if left else 'none'}."
