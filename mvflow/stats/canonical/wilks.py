"""Wilks' test of canonical correlations, between two blocks of variables or between variables and groups."""

import numpy as np
import pandas as pd

from mvflow.stats.core.distributions import f_tail


def sequential_tests(unexplained: np.ndarray, p: int, q: int, df: int) -> pd.DataFrame:
    """By Rao's F, that a correlation and all later ones are zero.

    `unexplained` is 1 − each squared correlation of p variables with q others, on rows with `df` degrees of freedom.
    """
    done = np.arange(len(unexplained))
    df1, squares = (p - done) * (q - done), (p - done) ** 2 + (q - done) ** 2
    power = np.sqrt(np.divide(df1**2 - 4, squares - 5, out=np.ones(len(done)), where=df1 > 2))
    df2 = (df - (p + q + 1) / 2) * power - df1 / 2 + 1
    with np.errstate(divide="ignore"):  # a correlation of 1 has an infinite F
        log_wilks = np.cumsum(np.log(unexplained)[::-1])[::-1]
    f = np.expm1(-log_wilks / power) * df2 / df1
    table = {"wilks_lambda": np.exp(log_wilks), "f": f, "df1": df1, "df2": df2, "p_value": f_tail(f, df1, df2)}
    return pd.DataFrame(table)
