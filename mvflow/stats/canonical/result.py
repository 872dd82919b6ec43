"""The result of a canonical correlation analysis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.stats.canonical.correlations import within_correlations
from mvflow.stats.canonical.relation import RelationTest, relation_test
from mvflow.stats.canonical.wilks import sequential_tests
from mvflow.stats.core.axes import axis_names
from mvflow.stats.core.blocks import column_squares, project
from mvflow.stats.core.data import Data, Table, new_rows
from mvflow.stats.core.result import Result
from mvflow.stats.core.row_labels import row_labels
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two blocks of variables."""

    names: pd.Index
    mean: np.ndarray
    root: np.ndarray  # its columns of the joint root
    coef: np.ndarray

    def table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.names, axis_names("CV", values.shape[1]))

    def structure(self, other: Side, pairs: int) -> np.ndarray:
        """The correlations of these variables with the variates of a block, which may be this one."""
        return (self.root / np.sqrt(column_squares(self.root))).T @ (other.root @ other.coef[:, :pairs])

    def variates(self, table: Table, pairs: int) -> pd.DataFrame:
        return pd.DataFrame(project(table.x, self.mean, self.coef[:, :pairs]), table.index, axis_names("CV", pairs))


@dataclass(frozen=True, eq=False, repr=False)
class CCA(Result):
    """The canonical correlations of two blocks of variables.

    Attributes
    ----------
    correlations, within_correlations : pandas.Series
        The latter are about each group's mean, and None without groups.
    p_value : float or None
        Of the test that the blocks are unrelated; with groups, unrelated within them. It is Wilks' test for a classical
        fit. For a robust one it is a permutation test that refits the estimator, run when it is first asked for.
    test : named tuple or None
        That test's `p_value`, `correlation`, `permutations` and `description`. None if the rows are too few for it.
    tests : pandas.DataFrame or None
        Wilks' tests of each pair and all later ones, which ignore groups and blocks. None for a robust fit.
    x_coef, y_coef : pandas.DataFrame
        Scaled as by R's `cancor`: a variate's sum of squares over the fitted rows is 1.
    standardized, structure, cross_structure, redundancy : pandas.DataFrame
    variates, groups, support
        For the rows that `plot()` draws: each block's variates, their groups, and whether they were fitted.
    rows : int
        How many rows were fitted.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> fit = mvflow.cca(x[["bill_len", "bill_dep"]], x[["flipper_len", "body_mass"]], groups=species)
    >>> round(fit.test.correlation, 2), fit.p_value < 0.001
    (0.72, True)
    """

    figures = "cca"

    method: Estimator
    _x: Side
    _y: Side
    _correlations: np.ndarray
    _sample: Sample  # both blocks, joined
    _kept: Sample  # its fitted rows
    _seed: int

    @property
    def rows(self) -> int:
        return int(self._kept.counts.sum())

    @property
    def estimator(self) -> str:
        return self.method.name

    @cached_property
    def correlations(self) -> pd.Series:
        return pd.Series(self._correlations, axis_names("CV", len(self._correlations)), name="correlation")

    @cached_property
    def within_correlations(self) -> pd.Series | None:
        """With each group's mean taken out. None without groups, or if a block is singular within them."""
        within = within_correlations(self._kept, len(self._x.names)) if len(self._kept.groups) > 1 else None
        return None if within is None else pd.Series(within, self.correlations.index, name="within")

    @cached_property
    def x_coef(self) -> pd.DataFrame:
        return self._x.table(self._x.coef)

    @cached_property
    def y_coef(self) -> pd.DataFrame:
        return self._y.table(self._y.coef)

    @cached_property
    def center(self) -> pd.Series:
        return pd.Series(np.append(self._x.mean, self._y.mean), self._x.names.append(self._y.names), name="center")

    @cached_property
    def standardized(self) -> pd.DataFrame:
        """The coefficients for variables and variates of variance 1, by block and variable."""
        pairs = len(self._correlations)
        x, y = (b.table(b.coef[:, :pairs] * np.sqrt(column_squares(b.root))[:, None]) for b in (self._x, self._y))
        return _by_block(x, y)

    @cached_property
    def structure(self) -> pd.DataFrame:
        """The correlations of each variable with its own block's variates."""
        return _by_block(*(b.table(b.structure(b, len(self._correlations))) for b in (self._x, self._y)))

    @cached_property
    def cross_structure(self) -> pd.DataFrame:
        """The correlations of each variable with the other block's variates."""
        return self.structure * self._correlations

    @cached_property
    def redundancy(self) -> pd.DataFrame:
        """The share of each block's standardised variance that its own and the other block's variates explain."""
        shares = {"own": self.structure**2, "other": self.cross_structure**2}
        return pd.DataFrame({f"{b}_by_{by}": share.loc[b].mean() for b in "xy" for by, share in shares.items()})

    @cached_property
    def tests(self) -> pd.DataFrame | None:
        """Wilks' test, by Rao's F, that a correlation and all later ones are zero. None for a robust fit."""
        if self.method.robust:
            return None
        tests = sequential_tests(1 - self._correlations**2, len(self._x.names), len(self._y.names), self.rows - 1)
        return tests.set_axis(self.correlations.index)

    @cached_property
    def test(self) -> RelationTest | None:
        return relation_test(self._sample, self._kept, len(self._x.names), self.method, self._seed)

    @property
    def p_value(self) -> float | None:
        return None if self.test is None else self.test.p_value

    @cached_property
    def _drawn(self) -> np.ndarray:
        """The numbers of enough rows to draw."""
        return np.sort(np.concatenate(self._sample.rows_to_draw()))

    @cached_property
    def variates(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        table, pairs, split = self._sample.table.rows(self._drawn), len(self._correlations), len(self._x.names)
        x, y = table.columns(range(split)), table.columns(range(split, len(table.names)))
        return self._x.variates(x, pairs), self._y.variates(y, pairs)

    @property
    def groups(self) -> pd.Series | None:
        labels = row_labels(self._sample)
        return None if labels is None else labels.iloc[self._drawn]

    @property
    def support(self) -> pd.Series:
        return pd.Series(self._kept.codes[self._drawn] >= 0, self._sample.table.index[self._drawn], name="support")

    def transform(self, x: Data, y: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Find the canonical variates of any rows.

        Parameters
        ----------
        x, y : data frame or 2-D array
            The two blocks.

        Returns
        -------
        tuple of pandas.DataFrame
            Each block's variates.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> bill, body = x[["bill_len", "bill_dep"]], x[["flipper_len", "body_mass"]]
        >>> of_bill, of_body = mvflow.cca(bill, body).transform(bill, body)
        >>> round(float(of_bill["CV1"].corr(of_body["CV1"])), 2)
        0.79
        """
        pairs = len(self._correlations)
        return self._x.variates(new_rows(x, self._x.names), pairs), self._y.variates(new_rows(y, self._y.names), pairs)

    def headline(self) -> str:
        fit = f"{self.estimator} CCA of {self.rows} rows"
        if self.test is None:
            return f"{fit}: too few independent rows to test for a relation"
        where = " within the groups" if len(self._sample.groups) > 1 else ""
        if self.test.p_value >= 0.05:
            return f"{fit}: no relation found{where} (p = {self.test.p_value:.2g})"
        return f"{fit}: first correlation{where} {self.test.correlation:.3f} (p = {self.test.p_value:.2g})"

    def shown(self) -> dict[str, pd.DataFrame]:
        correlations = pd.concat([self.correlations, self.within_correlations, self.tests], axis=1)
        return {"Correlations": correlations, "Standardised coefficients": self.standardized}


def _by_block(x: pd.DataFrame, y: pd.DataFrame) -> pd.DataFrame:
    return pd.concat({"x": x, "y": y}, names=["block", "variable"])
