"""The linear discriminant rule: normal densities with one pooled covariance matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from mvflow.stats.core.axes import axis_names, signs
from mvflow.stats.core.blocks import column_squares, project
from mvflow.stats.core.data import Data
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.covariance.pooled import check_pooled_size, pooled
from mvflow.stats.discriminant.base import Setup
from mvflow.stats.discriminant.gaussian import (
    JOHNSON_1988,
    GaussianFit,
    GaussianRule,
    left_out_own,
    left_out_pooled,
    penalties,
    remainder,
    remaining,
)


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(GaussianFit):
    """The fit of `lda`.

    Attributes
    ----------
    means, covariance, coefficients, scaling : pandas.DataFrame
    singular_values : pandas.Series

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.discriminant(x, species).transform(x[species == "Gentoo"]).columns.tolist()
    ['LD1', 'LD2']
    """

    table_names = ("means", "coefficients", "scaling", "trace")
    row_table_names = ("scores",)

    centers: np.ndarray
    scatter: Scatter  # pooled, about the mean of all rows
    rows: int

    def costs(self, block: np.ndarray) -> np.ndarray:
        slopes, constants = self._linear
        return slopes @ (block - self.scatter.center).T + constants[:, None]

    def left_out_costs(self, block: np.ndarray, j: int, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        df = self.rows - len(counts)
        whitener = self.scatter.whitener / np.sqrt(df)
        deviations, gaps = (
            whitener @ (block - self.centers[j]).T,
            whitener @ (self.centers[j] - self.centers).T,
        )
        own = column_squares(deviations)
        left = remainder(own, counts[j])
        costs = left_out_pooled(own, left, gaps.T @ deviations, column_squares(gaps)[:, None], counts[j])
        costs[j] = left_out_own(own, left, counts[j])
        return (df - 1) * costs + penalties(self.rule, self.setup.priors, np.zeros(len(counts)))[:, None], left

    def left_out_block_costs(self, block: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
        df = self.rows - len(counts)
        rows, centers = (self.scatter.whiten(points) / np.sqrt(df) for points in (block, self.centers))
        rest = remaining(rows - centers[:, codes], codes, counts)
        if rest is None:
            return None
        centers += rest.shifts
        slopes = (df - len(block)) * np.linalg.solve(rest.products, centers)
        constants = np.sum(slopes * centers, axis=0) + penalties(self.rule, self.setup.priors, np.zeros(len(counts)))
        return constants[:, None] - 2 * slopes.T @ rows

    @property
    def means(self) -> pd.DataFrame:
        """The centre of each group."""
        return self.by_group(self.centers)

    @property
    def covariance(self) -> pd.DataFrame:
        return pd.DataFrame(self.scatter.covariance, self.columns, self.columns)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each group's α, then β: its discriminant function is α + βᵀw, to which the log prior is added."""
        whitened = self.scatter.whitener @ self.centers.T
        values = np.vstack([-column_squares(whitened) / 2, self.scatter.whitener.T @ whitened])
        return pd.DataFrame(values, pd.Index(["(Intercept)", *self.columns], name="term"), self.groups)

    @property
    def scaling(self) -> pd.DataFrame:
        """The discriminant axes as MASS scales them: variance 1 within the groups."""
        axes = self._axes[0]
        return pd.DataFrame(axes, self.columns.rename("variable"), axis_names("LD", axes.shape[1]))

    @property
    def singular_values(self) -> pd.Series:
        """On each axis, the standard deviation between the groups ÷ that within them."""
        return pd.Series(self._axes[1], self.scaling.columns, name="singular_value")

    def transform(self, new: Data) -> pd.DataFrame:
        """Find the rows' scores on the discriminant axes.

        Parameters
        ----------
        new : data frame or 2-D array

        Returns
        -------
        pandas.DataFrame
            A column for each axis.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> mvflow.discriminant(x, species).transform(x.head(5)).shape
        (5, 2)
        """
        table = self.prepare(new)
        scores = project(table.x, self.setup.priors @ self.centers, self._axes[0])
        return pd.DataFrame(scores, table.index, self.scaling.columns, copy=False)

    @property
    def trace(self) -> pd.DataFrame:
        """Each axis's share of the separation between the groups."""
        values = self.singular_values
        table = {"singular_value": values, "proportion_of_trace": values**2 / np.sum(values**2)}
        return pd.DataFrame(table).rename_axis("axis")

    @cached_property
    def _linear(self) -> tuple[np.ndarray, np.ndarray]:
        """The costs' slopes and constants about the overall mean, where no digits cancel."""
        whitened = self.scatter.whiten(self.centers)
        constants = column_squares(whitened) + penalties(self.rule, self.setup.priors, np.zeros(len(self.centers)))
        return -2 * whitened.T @ self.scatter.whitener, constants

    @cached_property
    def _axes(self) -> tuple[np.ndarray, np.ndarray]:
        priors, k = self.setup.priors, len(self.centers)
        between = (self.centers - priors @ self.centers) * np.sqrt(self.rows * priors / (k - 1))[:, None]
        _, values, directions = np.linalg.svd(between @ self.scatter.whitener.T, full_matrices=False)
        rank = min(np.count_nonzero(values > max(1e-4 * values[0], 1e-10)), k - 1)  # MASS's cut, and none for noise
        axes = self.scatter.whitener.T @ directions[:rank].T
        return axes * signs(axes, self.columns), values[:rank]


@dataclass(frozen=True)
class LDA(GaussianRule):
    name = "lda"
    label = "LDA"
    description = "linear discriminant analysis, LDA"
    citations = (JOHNSON_1988,)
    terms: ClassVar = {"LDA": "linear discriminant analysis, which takes all groups to have the same spread"}
    pooled = True
    fitted = LinearFit

    def check_size(self, sample: Sample) -> None:
        check_pooled_size(sample)

    def _fit(self, setup: Setup, sample: Sample) -> LinearFit:
        return LinearFit(setup, *pooled(*self.basis(sample)), int(sample.counts.sum()))
