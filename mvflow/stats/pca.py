"""Principal components, classical and robust."""

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.phrases import quoted
from mvflow.stats.components.result import PCA, scores_of
from mvflow.stats.core.axes import signs
from mvflow.stats.core.blocks import column_squares, per_row, take_columns
from mvflow.stats.core.data import Data, Table
from mvflow.stats.core.moments import root
from mvflow.stats.core.row_labels import row_labels
from mvflow.stats.core.sample import Labels, as_sample
from mvflow.stats.core.scatter import is_noise
from mvflow.stats.covariance.base import EstimatorLike, as_estimator


def pca(x: Data, estimator: EstimatorLike = "classical", scale: bool = True, groups: Labels | None = None) -> PCA:
    """Find the principal components, as R's `prcomp` does.

    Parameters
    ----------
    x : data frame or 2-D array
        A row for each case.
    estimator : str or mapping, default "classical"
        As for `estimate`. A robust one fits the rows of its support. `auto` also takes more variables than rows.
    scale : bool, default True
        Whether each variable is divided by its standard deviation.
    groups : labels or str, optional
        A robust estimator then finds each group's support, and fits them together. Figures show the groups.

    Returns
    -------
    PCA

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.pca(x).sdev.round(2).tolist()
    [1.66, 0.88, 0.6, 0.33]
    """
    sample = as_sample(x, groups)
    chosen = as_estimator(estimator, sample)
    rows = np.sort(chosen.support(sample).rows) if chosen.robust else None
    return fit_pca(sample.table, rows, chosen.name, scale, row_labels(sample))


def fit_pca(table: Table, rows: np.ndarray | None, estimator: str, scale: bool, groups: pd.Series | None = None) -> PCA:
    """`rows` are those of a robust estimator's support, or None for a classical fit."""
    n, mean, matrix = root(table.x, rows)
    if n < 2:
        raise UnavailableError("The sample size is too small: PCA needs at least 2 rows.")
    sd = np.sqrt(column_squares(matrix) / (n - 1))
    constant = is_noise(sd, mean)
    if constant.all() or (constant.any() and scale and rows is None):
        raise UnavailableError(
            f"Constant, so with no variance to explain: {quoted(table.names[constant])}. "
            "Leave such columns out (setting `exclude`)."
        )
    divisor = _spread(table, sd, constant) if scale else np.ones(len(sd))
    _, singular_values, axes = np.linalg.svd(matrix / divisor, full_matrices=False)
    rotation = axes.T * signs(axes.T, table.names)
    support = np.zeros(len(table.x), bool)
    support[slice(None) if rows is None else rows] = True
    return PCA(
        estimator=estimator,
        scaled=scale,
        rows=n,
        variables=table.names,
        scores=scores_of(table, mean, rotation / divisor[:, None]),
        support=pd.Series(support, table.index, name="support"),
        groups=groups,
        _mean=mean,
        _sd=sd,
        _divisor=divisor,
        _sdev=singular_values / np.sqrt(n - 1),
        _rotation=rotation,
        _beyond=0.0 if rows is None else _beyond_span(table.x, mean, divisor, rotation),
    )


def _spread(table: Table, sd: np.ndarray, constant: np.ndarray) -> np.ndarray:
    """A variable that is constant on the support takes its spread over all rows, so that its other values show."""
    spread = sd.copy()
    values = take_columns(table.x, np.flatnonzero(constant))
    overall = values.std(axis=0, ddof=1)
    spread[constant] = np.where(is_noise(overall, values[0]), 1, overall)
    return spread


def _beyond_span(x: np.ndarray, mean: np.ndarray, divisor: np.ndarray, rotation: np.ndarray) -> np.ndarray | float:
    """With fewer fitted rows than variables, the other rows lie partly outside all the components."""

    def squared_remainder(block: np.ndarray) -> np.ndarray:
        standard = ((block - mean) / divisor).T
        return column_squares(standard - rotation @ (rotation.T @ standard))

    return per_row(squared_remainder, x) if rotation.shape[1] < len(rotation) else 0.0
