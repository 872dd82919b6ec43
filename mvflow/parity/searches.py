"""What R needs in order to follow mvflow's search for a subset. Rows are numbered from 1, as in R."""

from typing import Any

import numpy as np
import pandas as pd

from mvflow.stats.covariance.estimators.mcd import MCD
from mvflow.stats.covariance.estimators.mrcd import MRCD, Search
from mvflow.stats.covariance.qn import qn
from mvflow.stats.covariance.starts import standardise


def of_mcd(x: pd.DataFrame, method: MCD) -> dict[str, Any]:
    return {"start": np.flatnonzero(method.best_subset(x.to_numpy(float)).support) + 1}


def of_mrcd(x: pd.DataFrame, method: MRCD) -> dict[str, Any]:
    z, scales = standardise(x.to_numpy(float).T, qn)
    search = Search(z, method.fraction)
    starts = np.column_stack([np.flatnonzero(start) + 1 for start in search.starts])
    return {"rho": search.shrinkage, "starts": starts, "tied_scales": scales}
