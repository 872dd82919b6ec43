"""Seeded tables to time on."""

import numpy as np
import pandas as pd


def grouped(rows: int, variables: int, groups: int, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Correlated normal variables in overlapping groups, in random order."""
    random = np.random.default_rng(seed)
    mixing = np.eye(variables) + random.normal(0, 0.6 / np.sqrt(variables), (variables, variables))
    codes = random.permutation(rows) % groups
    x = (
        random.standard_normal((rows, variables))
        + random.normal(0, 1.5 / np.sqrt(variables), (groups, variables))[codes]
    )
    labels = np.array([f"g{j:03}" for j in range(groups)])[codes]
    return pd.DataFrame(x @ mixing, columns=[f"v{j}" for j in range(variables)]), pd.Series(labels, name="group")


def contaminated(rows: int, variables: int) -> pd.DataFrame:
    x = grouped(rows, variables, 1)[0]
    return x.add(10.0 * is_planted(rows), axis=0)


def is_planted(rows: int) -> np.ndarray:
    """Every tenth row of a contaminated table is an outlier."""
    return np.arange(rows) % 10 == 0
