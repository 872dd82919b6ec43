"""MANOVA, the tests of the discriminant axes, each variable's F, and Box's M."""

import numpy as np
import pandas as pd
lazy from scipy.special import chdtrc

from mvflow.citations import Citation
from mvflow.stats.canonical.wilks import sequential_tests
from mvflow.stats.core.axes import axis_names
from mvflow.stats.core.blocks import column_squares
from mvflow.stats.core.distributions import f_tail
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.covariance.pooled import pooled
from mvflow.stats.group_tests.effects import Effects

HOLM_1979 = Citation(
    "Holm, 1979",
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics, 6, "
    "65–70.",
)


def axes_table(effects: Effects) -> pd.DataFrame:
    """The eigenvalues of between ÷ error, and Wilks' test of each axis with all later ones."""
    p, q = effects.between.shape[1], effects.between_df
    eigenvalues = np.linalg.svd(effects.between @ effects.error_whitener().T, compute_uv=False)[: min(p, q)] ** 2
    sizes = {
        "eigenvalue": eigenvalues,
        "proportion": eigenvalues / (eigenvalues.sum() or 1),
        "correlation": np.sqrt(eigenvalues / (1 + eigenvalues)),
    }
    tests = sequential_tests(1 / (1 + eigenvalues), p, q, effects.error_df + q)
    return pd.concat([pd.DataFrame(sizes), tests], axis=1).set_axis(axis_names("LD", len(tests)).rename("axis"))


def manova_table(axes: pd.DataFrame, effects: Effects) -> pd.DataFrame:
    """The four statistics with their usual F approximations. Roy's F is an upper bound."""
    eigenvalues = axes["eigenvalue"].to_numpy()
    p, q, df = effects.between.shape[1], effects.between_df, effects.error_df
    fewer, more = min(p, q), max(p, q)
    pillai, hotelling = np.sum(eigenvalues / (1 + eigenvalues)), eigenvalues.sum()

    def test(statistic: float, ratio: float, df1: int, df2: int) -> list[float]:
        if df2 <= 0:
            return [statistic, np.nan, df1, np.nan, np.nan]
        return [statistic, ratio * df2 / df1, df1, df2, float(f_tail(ratio * df2 / df1, df1, df2))]

    tests = {
        "wilks": axes.iloc[0][["wilks_lambda", "f", "df1", "df2", "p_value"]].tolist(),
        "pillai": test(pillai, pillai / np.sum(1 / (1 + eigenvalues)), p * q, fewer * (df - p + fewer)),
        "hotelling": test(hotelling, hotelling / fewer, p * q, fewer * (df - p - 1) + 2),
        "roy": test(eigenvalues[0], eigenvalues[0], more, df - more + q),
    }
    table = pd.DataFrame(tests.values(), pd.Index(tests, name="test"), ["statistic", "f", "df1", "df2", "p_value"])
    return table.astype({"df1": int})


def f_table(effects: Effects) -> pd.DataFrame:
    """Each variable's analysis of variance. A constant one has no F, and does not count among the tests."""
    df1, df2 = effects.between_df, effects.error_df
    with np.errstate(divide="ignore", invalid="ignore"):
        f = column_squares(effects.between) * df2 / (effects.error_squares * df1)
    p_values = f_tail(f, df1, df2)
    return pd.DataFrame({"f": f, "df1": df1, "df2": df2, "p_value": p_values, **_adjusted(p_values)})


def _adjusted(p_values: np.ndarray) -> dict[str, np.ndarray]:
    """Holm's p-values, and Benjamini and Hochberg's."""
    tests = np.count_nonzero(~np.isnan(p_values))
    order, ranks = np.argsort(p_values)[:tests], np.arange(1, tests + 1)
    holm, fdr = np.full((2, len(p_values)), np.nan)
    holm[order] = np.maximum.accumulate(p_values[order] * ranks[::-1])
    fdr[order] = np.minimum.accumulate((p_values[order] * tests / ranks)[::-1])[::-1]
    return {"p_holm": np.minimum(holm, 1), "p_fdr": fdr}


def box_m(sample: Sample) -> pd.Series:
    """The test that the groups share one covariance matrix, by Box's χ² approximation."""
    k, p, dfs = len(sample.groups), len(sample.table.names), sample.counts - 1
    log_dets = np.array([scatter.log_det for scatter in CLASSICAL.scatters(sample)])
    statistic = max(float(dfs @ (pooled(sample, CLASSICAL)[1].log_det - log_dets)), 0)
    correction = (np.sum(1 / dfs) - 1 / dfs.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (k - 1))
    chi2, df = statistic * (1 - correction), (k - 1) * p * (p + 1) // 2
    return pd.Series({"statistic": statistic, "chi2": chi2, "df": df, "p_value": chdtrc(df, chi2)}, name="box_m")
