"""Canonical correlation analysis, classical and robust."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stats.core.axes import axis_names, signs
from mvflow.stats.core.blocks import column_squares, project, take_rows
from mvflow.stats.core.data import Data, Table, as_table, check_same_rows, new_rows
from mvflow.stats.core.diagnosis import check_size, singular_rows
from mvflow.stats.core.distributions import f_tail
from mvflow.stats.core.moments import root
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Labels, Sample, group_rows
from mvflow.stats.core.scatter import MAX_INFLATION, Singular, is_noise
from mvflow.stats.covariance.base import Estimator, EstimatorLike, as_estimator


@dataclass(frozen=True, eq=False)
class _Block:
    names: pd.Index
    mean: np.ndarray
    root: np.ndarray  # its columns of the joint root
    coef: np.ndarray

    def table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self.names, axis_names("CV", values.shape[1]))

    def structure(self, other: "_Block", pairs: int) -> np.ndarray:
        """The correlations of these variables with the variates of a block, which may be this one."""
        return (self.root / np.sqrt(column_squares(self.root))).T @ (other.root @ other.coef[:, :pairs])

    def variates(self, new: Data, pairs: int) -> pd.DataFrame:
        table = new_rows(new, self.names)
        return pd.DataFrame(project(table.x, self.mean, self.coef[:, :pairs]), table.index, axis_names("CV", pairs))


@dataclass(frozen=True, eq=False, repr=False)
class CCA(Result):
    """`x_coef` and `y_coef` are scaled as by R's `cancor`: a variate's sum of squares over the fitted rows is 1."""

    figures = "cca"

    method: Estimator
    rows: int  # how many were fitted
    _x: _Block
    _y: _Block
    _correlations: np.ndarray
    _within: np.ndarray | None

    @property
    def estimator(self) -> str:
        return self.method.name

    @cached_property
    def correlations(self) -> pd.Series:
        return pd.Series(self._correlations, axis_names("CV", len(self._correlations)), name="correlation")

    @cached_property
    def within_correlations(self) -> pd.Series | None:
        """With each group's mean taken out. None without groups, or if a block is singular within them."""
        return None if self._within is None else pd.Series(self._within, self.correlations.index, name="within")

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
        done = np.arange(len(self._correlations))
        p, q = len(self._x.names) - done, len(self._y.names) - done
        wilks = np.cumprod((1 - self._correlations**2)[::-1])[::-1]
        power = np.sqrt(np.divide((p * q) ** 2 - 4, p**2 + q**2 - 5, out=np.ones(len(p)), where=p * q > 2))
        df1 = p * q
        df2 = (self.rows - 1 - (p[0] + q[0] + 1) / 2) * power - df1 / 2 + 1
        with np.errstate(divide="ignore"):  # a correlation of 1 has an infinite F
            f = (wilks ** (-1 / power) - 1) * df2 / df1
        table = {"wilks_lambda": wilks, "f": f, "df1": df1, "df2": df2, "p_value": f_tail(f, df1, df2)}
        return pd.DataFrame(table, self.correlations.index)

    def transform(self, x: Data, y: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The canonical variates of each block, for any rows."""
        return self._x.variates(x, len(self._correlations)), self._y.variates(y, len(self._correlations))

    def headline(self) -> str:
        return f"{self.estimator} CCA of {self.rows} rows"

    def shown(self) -> dict[str, pd.DataFrame]:
        correlations = pd.concat([self.correlations, self.tests], axis=1)
        return {"Correlations": correlations, "Standardised coefficients": self.standardized}


def cca(x: Data, y: Data, estimator: EstimatorLike = "classical", groups: Labels | None = None) -> CCA:
    """As R's `cancor`. A robust estimator fits the support of both blocks joined, group by group."""
    first, second = as_table(x), as_table(y)
    check_same_rows(x, y, "y")
    check_same_rows(x, groups, "groups")
    names = [*first.names.tolist(), *second.names.tolist()]
    if shared := [name for name in names[: len(first.names)] if isinstance(name, str) and names.count(name) > 1]:
        raise InputError(f"Both blocks have {quoted(shared)}. Put each variable in one block only.")
    joined = Table(np.concatenate([first.x.T, second.x.T]).T, first.names.append(second.names), first.index)
    sample = group_rows(joined, groups)
    chosen = as_estimator(estimator, sample)
    return fit_cca(chosen.support(sample), len(first.names), chosen)


def fit_cca(sample: Sample, split: int, estimator: Estimator) -> CCA:
    """The CCA of the sample's rows, with the first `split` variables as x."""
    x, names = sample.table.x, sample.table.names
    check_size(sample.counts.sum(), len(names), spare=1)
    rows = None if sample.counts.sum() == len(x) else sample.rows
    n, mean, matrix = root(x, rows)
    sides = slice(split), slice(split, None)
    bases = []
    for side in sides:
        try:
            bases.append(_orthonormal(matrix[:, side], mean[side], n))
        except Singular:
            raise singular_rows(take_rows(x, rows)[:, side], names[side]) from None
    left, correlations, right = np.linalg.svd(bases[0][0].T @ bases[1][0])
    x_coef, y_coef = bases[0][1] @ left, bases[1][1] @ right.T
    x_names, y_names = names[:split], names[split:]
    x_signs, y_signs = signs(x_coef, x_names), signs(y_coef, y_names)
    y_signs[: len(correlations)] = x_signs[: len(correlations)]  # a pair flips together
    return CCA(
        estimator,
        n,
        _Block(x_names, mean[:split], matrix[:, :split], x_coef * x_signs),
        _Block(y_names, mean[split:], matrix[:, split:], y_coef * y_signs),
        np.minimum(correlations, 1),
        _within_correlations(sample, sides, mean),
    )


def _orthonormal(matrix: np.ndarray, mean: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of the columns, and the coefficients that give it."""
    length = np.sqrt(column_squares(matrix))
    basis, triangle = np.linalg.qr(matrix)
    if is_noise(length / np.sqrt(n), mean).any() or not triangle.diagonal().all():
        raise Singular
    inverse = np.linalg.inv(triangle)
    if not (column_squares(inverse.T) * length**2).max() < MAX_INFLATION:
        raise Singular
    return basis, inverse


def _within_correlations(sample: Sample, sides: tuple[slice, slice], mean: np.ndarray) -> np.ndarray | None:
    n, k = sample.counts.sum(), len(sample.groups)
    if k == 1 or n - k < len(mean):
        return None
    pooled = np.vstack([root(sample.table.x, rows).matrix for rows in sample.members])
    try:
        first, second = (_orthonormal(pooled[:, side], mean[side], n)[0] for side in sides)
    except Singular:
        return None
    return np.minimum(np.linalg.svd(first.T @ second, compute_uv=False), 1)


def _by_block(x: pd.DataFrame, y: pd.DataFrame) -> pd.DataFrame:
    return pd.concat({"x": x, "y": y}, names=["block", "variable"])
