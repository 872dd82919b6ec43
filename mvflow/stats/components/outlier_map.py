"""Each row's distance along the leading components, and its distance from them."""

import numpy as np
import pandas as pd

from mvflow.citations import Citation
from mvflow.stats.core.blocks import column_squares, median
from mvflow.stats.core.distributions import Z_95, chi2_quantile

NO_VARIANCE = 1e-12  # a spread below this share of the first component's is rounding
MAD_TO_SD = 1.4826
KINDS = ["regular", "good leverage", "orthogonal", "bad leverage"]

HUBERT_2005 = Citation(
    "Hubert et al., 2005",
    "Hubert, M., Rousseeuw, P. J. and Vanden Branden, K. (2005). ROBPCA: a new approach to robust principal component "
    "analysis. Technometrics, 47, 64–79.",
)


def outlier_map(scores: pd.DataFrame, sdev: np.ndarray, beyond: np.ndarray | float, k: int) -> pd.DataFrame:
    """`beyond` is each row's squared distance from the span of all the scores' components."""
    values = scores.to_numpy().T
    along = np.sqrt(column_squares(values[:k] / sdev[:k, None]))
    away = np.sqrt(column_squares(values[k:]) + beyond)
    away[away < NO_VARIANCE * sdev[0] * np.maximum(along, 1)] = 0
    score_cutoff, orthogonal_cutoff = np.sqrt(chi2_quantile(0.975, k)), _orthogonal_cutoff(away)
    is_along, is_away = along > score_cutoff, away > orthogonal_cutoff
    kinds = np.select([is_along & is_away, is_away, is_along], [3, 2, 1], 0)  # places in KINDS
    table = {
        "score_distance": along,
        "orthogonal_distance": away,
        "score_cutoff": score_cutoff,
        "orthogonal_cutoff": orthogonal_cutoff,
        "kind": pd.Categorical.from_codes(kinds, pd.Index(KINDS)),
    }
    return pd.DataFrame(table, scores.index)


def _orthogonal_cutoff(distances: np.ndarray) -> float:
    """A distance to the power 2/3 is about normal (Wilson and Hilferty). Outliers move neither median nor MAD."""
    normal = np.cbrt(distances**2)
    center = median(normal)
    return float((center + Z_95 * MAD_TO_SD * median(np.abs(normal - center))) ** 1.5 * (1 + 1e-9))
