"""The result of a principal component analysis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stats.components.outlier_map import NO_VARIANCE, outlier_map
from mvflow.stats.components.parallel import parallel_analysis
from mvflow.stats.components.readings import read
from mvflow.stats.components.varimax import varimax
from mvflow.stats.core.arguments import check_share, check_whole
from mvflow.stats.core.axes import axis_names, signs
from mvflow.stats.core.blocks import project
from mvflow.stats.core.data import Data, Table, new_rows
from mvflow.stats.core.result import Result
from mvflow.stats.core.scatter import is_noise


@dataclass(frozen=True, eq=False, repr=False)
class PCA(Result):
    """Principal components.

    Attributes
    ----------
    sdev, center, scale : pandas.Series
    rotation, importance, correlations, readings : pandas.DataFrame
    scores : pandas.DataFrame
        Of every row, fitted or not.
    parallel : int
        How many components parallel analysis keeps. It is 0 if the variables look uncorrelated.
    parallel_table : pandas.DataFrame
        The correlation matrix's `eigenvalue`s, each with the `threshold` that noise passes one time in twenty.
    support : pandas.Series
        Whether each row was fitted. `rows` counts them.
    groups : pandas.Series or None
    scaled : bool
        Whether the components are of the correlation matrix, and not of the covariance matrix.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.pca(x).parallel
    1
    """

    figures = "pca"

    estimator: str
    scaled: bool
    rows: int
    variables: pd.Index
    scores: pd.DataFrame
    support: pd.Series
    groups: pd.Series | None
    _mean: np.ndarray
    _sd: np.ndarray
    _divisor: np.ndarray
    _sdev: np.ndarray
    _rotation: np.ndarray
    _beyond: np.ndarray | float  # each row's squared distance from the span of all the components

    @cached_property
    def center(self) -> pd.Series:
        return pd.Series(self._mean, self.variables, name="center")

    @cached_property
    def scale(self) -> pd.Series:
        """What each variable was divided by."""
        return pd.Series(self._divisor, self.variables, name="scale")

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
        spread = np.where(self._is_constant, np.inf, self._sd) / self._divisor
        return self.rotation * self._sdev / spread[:, None]

    @cached_property
    def readings(self) -> pd.DataFrame:
        """Each component as `one variable`, an `average`, a `difference` or a `combination` of its large entries."""
        readings = [read(loading, self.variables) for loading in self._rotation.T]
        return pd.DataFrame(readings, self.scores.columns, ["reading", "positive", "negative"])

    @cached_property
    def parallel_table(self) -> pd.DataFrame:
        eigenvalues = self._sdev**2
        if not self.scaled:  # whether variables are correlated does not depend on their units
            eigenvalues = np.linalg.svd(self.correlations.to_numpy(), compute_uv=False) ** 2
        return parallel_analysis(eigenvalues, self.rows, int(np.sum(~self._is_constant)), self.rows / len(self.support))

    @property
    def parallel(self) -> int:
        stands_out = self.parallel_table["eigenvalue"] > self.parallel_table["threshold"]
        return int(stands_out.cumprod().sum())

    def varimax(self, k: int | None = None) -> pd.DataFrame:
        """Rotate the first components so that each loads on few variables.

        Parameters
        ----------
        k : int, optional
            How many. By default, those that parallel analysis keeps, or one if it keeps none.

        Returns
        -------
        pandas.DataFrame
            The loadings, `rotation` × `sdev`, after rotation with Kaiser's normalisation as by R's `varimax`. The
            columns `RC1`, `RC2` and so on are in order of their variance.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.pca(x).varimax(2).abs().idxmax().tolist()
        ['bill_len', 'bill_dep']
        """
        k = self._leading(k)
        loadings = varimax(self._rotation[:, :k] * self._sdev[:k])
        return pd.DataFrame(loadings * signs(loadings, self.variables), self.variables, axis_names("RC", k))

    def outlier_map(self, k: int | None = None) -> pd.DataFrame:
        """Find how far each row lies along the first components, and how far from them.

        Parameters
        ----------
        k : int, optional
            How many components. By default, those that parallel analysis keeps, or one if it keeps none.

        Returns
        -------
        pandas.DataFrame
            Each row's `score_distance` and `orthogonal_distance`, the `score_cutoff` and `orthogonal_cutoff` that 2.5%
            of normal rows pass, and its `kind`: `regular`, `good leverage` (past the first cut-off), `orthogonal`
            (past the second) or `bad leverage` (past both).

        References
        ----------
        Hubert, Rousseeuw and Vanden Branden (2005), Technometrics 47, 64–79.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.pca(x[species == "Gentoo"], "rmvn").outlier_map(2)["kind"].mode().tolist()
        ['regular']
        """
        return outlier_map(self.scores, self._sdev, self._beyond, self._leading(k))

    def _leading(self, k: int | None) -> int:
        if k is None:
            return max(self.parallel, 1)
        check_whole(1, k=k)
        rank = int(np.sum(self._sdev > NO_VARIANCE * self._sdev[0]))
        if k > rank:
            raise InputError(f"`k` is {k}, but only {rank} of the components have any variance. Ask for fewer.")
        return k

    @property
    def _is_constant(self) -> np.ndarray:
        return is_noise(self._sd, self._mean)

    def components_for(self, threshold: float = 0.9) -> int:
        """Count the components that explain a share of the variance.

        Parameters
        ----------
        threshold : float, default 0.9

        Returns
        -------
        int
            The fewest that explain more than this share; for 1, all of it.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.pca(x).components_for(0.8)
        2
        """
        if threshold != 1:
            check_share(threshold=threshold)
        return int(np.sum(self.importance.to_numpy()[2] <= min(threshold, 1 - 1e-12))) + 1

    def agreement(self, other: PCA) -> pd.DataFrame:
        """Compare two fits, component by component.

        Parameters
        ----------
        other : PCA
            A fit to the same variables.

        Returns
        -------
        pandas.DataFrame
            Both eigenvalues, and the absolute cosine between the two loadings.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> bool(mvflow.pca(x).agreement(mvflow.pca(x, "rmvn", groups=species)).loc["PC1", "cosine"] > 0.99)
        True
        """
        shared = self.sdev.index[: len(other.sdev)]
        cosine = (self.rotation[shared] * other.rotation[shared]).sum().abs().clip(upper=1)
        table = {
            "eigenvalue": self.sdev[shared] ** 2,
            "other_eigenvalue": other.sdev[shared] ** 2,
            "cosine": cosine,
        }
        return pd.DataFrame(table)

    def transform(self, new: Data) -> pd.DataFrame:
        """Find the scores of new rows.

        Parameters
        ----------
        new : data frame or 2-D array

        Returns
        -------
        pandas.DataFrame
            A column for each component.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.pca(x).transform(x.head(2)).columns.tolist()
        ['PC1', 'PC2', 'PC3', 'PC4']
        """
        axes = self._rotation / self._divisor[:, None]
        return scores_of(new_rows(new, self.variables), self._mean, axes)

    def headline(self) -> str:
        matrix = "correlation" if self.scaled else "covariance"
        return f"{self.estimator} PCA of the {matrix} matrix of {self.rows} rows"

    def remarks(self) -> list[str]:
        if not self._is_constant.any():
            return []
        constant = quoted(self.variables[self._is_constant])
        return [f"Constant on the fitted rows, and so with no part in the components: {constant}."]

    def shown(self) -> dict[str, pd.DataFrame]:
        return {"Importance": self.importance, "Loadings": self.rotation}


def scores_of(table: Table, mean: np.ndarray, axes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(project(table.x, mean, axes), table.index, axis_names("PC", axes.shape[1]), copy=False)
