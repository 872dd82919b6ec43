"""Principal components, classical and robust."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.phrases import quoted
from mvflow.stats.core.axes import axis_names, signs
from mvflow.stats.core.blocks import column_squares, project
from mvflow.stats.core.data import Data, Table, check_share, new_rows
from mvflow.stats.core.moments import root
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Labels, as_sample
from mvflow.stats.core.scatter import TIE, is_noise
from mvflow.stats.covariance.base import EstimatorLike, as_estimator


@dataclass(frozen=True, eq=False, repr=False)
class PCA(Result):
    figures = "pca"

    estimator: str
    scaled: bool  # of the correlation matrix, not the covariance matrix
    rows: int  # how many the components were fitted to
    variables: pd.Index
    scores: pd.DataFrame  # of every row, fitted or not
    _mean: np.ndarray
    _sd: np.ndarray
    _sdev: np.ndarray
    _rotation: np.ndarray

    @cached_property
    def center(self) -> pd.Series:
        return pd.Series(self._mean, self.variables, name="center")

    @cached_property
    def scale(self) -> pd.Series:
        """What each variable was divided by."""
        return pd.Series(self._sd if self.scaled else 1.0, self.variables, name="scale")

    @cached_property
    def sdev(self) -> pd.Series:
        return pd.Series(self._sdev, self.scores.columns, name="sdev")

    @cached_property
    def rotation(self) -> pd.DataFrame:
        return pd.DataFrame(self._rotation, self.variables, self.scores.columns)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """As R's `summary` of `prcomp` lays it out, unrounded."""
        shares = self._sdev**2 / np.sum(self._sdev**2)
        labels = ["Standard deviation", "Proportion of variance", "Cumulative proportion"]
        return pd.DataFrame([self._sdev, shares, shares.cumsum()], labels, self.scores.columns)

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Of each variable with each component, over the fitted rows."""
        spread = np.where(is_noise(self._sd, self._mean), np.inf, self._sd) / self.scale.to_numpy()
        return self.rotation * self._sdev / spread[:, None]

    @cached_property
    def readings(self) -> pd.DataFrame:
        """Each component as `one variable`, an `average`, a `difference` or a `combination` of its large entries."""
        readings = [_read(loading, self.variables) for loading in self._rotation.T]
        return pd.DataFrame(readings, self.scores.columns, ["reading", "positive", "negative"])

    def components_for(self, threshold: float = 0.9) -> int:
        """The fewest components that explain more than this share of the variance; for 1, all of it."""
        if threshold != 1:
            check_share(threshold=threshold)
        return int(np.sum(self.importance.to_numpy()[2] <= min(threshold, 1 - 1e-12))) + 1

    def agreement(self, other: "PCA") -> pd.DataFrame:
        """Component by component, both eigenvalues and the absolute cosine between the two loadings."""
        shared = self.sdev.index[: len(other.sdev)]
        cosine = (self.rotation[shared] * other.rotation[shared]).sum().abs().clip(upper=1)
        table = {
            "eigenvalue": self.sdev[shared] ** 2,
            "other_eigenvalue": other.sdev[shared] ** 2,
            "cosine": cosine,
        }
        return pd.DataFrame(table)

    def transform(self, new: Data) -> pd.DataFrame:
        """The scores of new rows."""
        axes = self._rotation / self.scale.to_numpy()[:, None]
        return _scores(new_rows(new, self.variables), self._mean, axes)

    def headline(self) -> str:
        matrix = "correlation" if self.scaled else "covariance"
        return f"{self.estimator} PCA of the {matrix} matrix of {self.rows} rows"

    def shown(self) -> dict[str, pd.DataFrame]:
        return {"Importance": self.importance, "Loadings": self.rotation}


def pca(x: Data, estimator: EstimatorLike = "classical", scale: bool = True, groups: Labels | None = None) -> PCA:
    """As R's `prcomp`. A robust estimator fits its support: with `groups`, the union of the groups' supports."""
    sample = as_sample(x, groups)
    chosen = as_estimator(estimator, sample)
    rows = np.sort(chosen.support(sample).rows) if chosen.robust else None
    return fit_pca(sample.table, rows, chosen.name, scale)


def fit_pca(table: Table, rows: np.ndarray | None, estimator: str, scale: bool) -> PCA:
    n, mean, matrix = root(table.x, rows)
    if n < 2:
        raise UnavailableError("The sample size is too small: PCA needs at least 2 rows.")
    sd = np.sqrt(column_squares(matrix) / (n - 1))
    constant = is_noise(sd, mean)
    if constant.any() if scale else constant.all():
        raise UnavailableError(
            f"Constant, so with no variance to explain: {quoted(table.names[constant])}. "
            "Leave such columns out (setting `exclude`)."
        )
    divisor = sd if scale else np.ones(len(sd))
    _, singular_values, axes = np.linalg.svd(matrix / divisor, full_matrices=False)
    rotation = axes.T * signs(axes.T, table.names)
    scores = _scores(table, mean, rotation / divisor[:, None])
    return PCA(estimator, scale, n, table.names, scores, mean, sd, singular_values / np.sqrt(n - 1), rotation)


def _scores(table: Table, mean: np.ndarray, axes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(project(table.x, mean, axes), table.index, axis_names("PC", axes.shape[1]), copy=False)


def _read(loading: np.ndarray, names: pd.Index) -> tuple[str, list[str], list[str]]:
    """An entry is large from half the largest; large entries are similar from three quarters of it."""
    sizes = np.abs(loading) * TIE / np.abs(loading).max()
    large = np.flatnonzero(sizes >= 0.5)
    large = large[np.argsort(-sizes[large], kind="stable")]
    positive, negative = names[large[loading[large] > 0]].tolist(), names[large[loading[large] < 0]].tolist()
    similar = sizes[large[-1]] >= 0.75
    if len(large) == 1:
        return "one variable", positive, negative
    if similar and not negative:
        return "average", positive, negative
    return "difference" if similar and len(large) == 2 else "combination", positive, negative
