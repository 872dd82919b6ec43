"""95% intervals for shares of rows. They allow for the groups' weights and for blocks."""

from collections.abc import Callable

import numpy as np
lazy from scipy.special import stdtrit

from mvflow.citations import Citation
from mvflow.stats.core.distributions import Z_95, wilson_interval

# Few errors say little about how errors cluster. So the estimate starts from this many that fill their blocks.
CLUSTERED_ERRORS = 2

WILSON_1927 = Citation(
    "Wilson, 1927",
    "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. Journal of the "
    "American Statistical Association, 22, 209–212.",
)


def share_interval(hits: np.ndarray, trials: np.ndarray, blocks: np.ndarray | None) -> tuple[float, float, float]:
    """A share and its interval, from each row's hits and trials per round. With no trial, all three are NaN."""
    rows = trials.sum()
    if not rows:
        return np.nan, np.nan, np.nan
    share = hits.sum() / rows
    low, high = wilson_interval(share, effective_rows(hits, trials, blocks, rows))
    return float(share), float(low), float(high)


def effective_rows(hits: np.ndarray, trials: np.ndarray, blocks: np.ndarray | None, rows: float) -> float:
    """How many independent rows would tell as much about a share: at most `rows`, and at least one for each block."""
    if blocks is None:
        return rows
    total = trials.sum()
    block_hits, block_trials = np.bincount(blocks, hits) / total, np.bincount(blocks, trials) / total
    share, count = block_hits.sum(), int(np.count_nonzero(block_trials))
    fewest = min(1 / np.sum(block_trials**2), rows)
    rarer = min(share, 1 - share) * rows  # errors, or right answers if those are fewer
    if count < 2 or rarer < 1e-9:
        return fewest
    variance = np.sum((block_hits - share * block_trials) ** 2) * count / (count - 1)
    per_row = max(variance / (share * (1 - share)), 1 / rows)
    per_row = (rarer * per_row + CLUSTERED_ERRORS / fewest) / (rarer + CLUSTERED_ERRORS)
    return float(max((Z_95 / t_95(count - 1)) ** 2 / per_row, fewest))


def weighted_interval(
    rates: np.ndarray, weights: np.ndarray, group_rows: np.ndarray, overall_rows: float
) -> tuple[float, float]:
    """For `weights @ rates`, given the effective rows of each group and of their weighted mean.

    Wilson's interval is too short when the errors lie in a small group, and the stratified score interval when all
    groups are tiny. This spans both, and is Wilson's when the weights are the groups' proportions.
    """
    low, high = wilson_interval(min(float(weights @ rates), 1), overall_rows)
    return (
        min(float(low), _score_low(rates, weights, group_rows)),
        max(float(high), 1 - _score_low(1 - rates, weights, group_rows)),
    )


def _score_low(rates: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> float:
    """The lowest weighted rate that a score test of independent binomial rates accepts."""

    def likeliest(multiplier: float) -> np.ndarray:
        """The rates of greatest likelihood for some lower weighted rate, by Lagrange's multiplier."""
        pull = multiplier * weights / rows
        return 2 * rates / (1 + pull + np.sqrt((1 - pull) ** 2 + 4 * pull * (1 - rates)))

    def is_accepted(log_multiplier: float) -> bool:
        multiplier = np.exp(log_multiplier)
        return multiplier * (weights @ (rates - likeliest(multiplier))) < Z_95**2

    return float(weights @ likeliest(np.exp(last_accepted(is_accepted, -10, 50))))


def last_accepted(is_accepted: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where an interval ends, by bisection between a value inside it and one outside."""
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if is_accepted(middle) else (inside, middle)
    return inside


def t_95(df: float) -> float:
    return float(stdtrit(df, 0.975))
