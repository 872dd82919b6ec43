"""The factors that make the covariance matrix of the central rows estimate that of a normal population."""

from math import log
from typing import NamedTuple

import numpy as np
lazy from scipy.special import gammainc

from mvflow.errors import TooFewRowsError
from mvflow.stats.core.distributions import chi2_quantile

LARGEST_SHORTFALL = 0.75  # past this the fit means nothing, and past 1 it gives negative variances

type PowerLaw = tuple[float, float]  # (a, b) stands for a / x^b


class Shortfall(NamedTuple):
    """Pison, Van Aelst and Willems's fit to the share by which a small sample's estimate is too small.

    The numbers are those that robustbase uses.
    """

    one_variable: PowerLaw  # in n
    two_variables: PowerLaw  # in n
    at_2p_squared: PowerLaw  # in p, where n = 2p²
    at_3p_squared: PowerLaw  # in p, where n = 3p²

    def at(self, n: int, p: int) -> float:
        if p <= 2:
            return _power(self.one_variable if p == 1 else self.two_variables, n)
        # The power law in n that passes through both points.
        first, second = _power(self.at_2p_squared, p), _power(self.at_3p_squared, p)
        return _power((first, log(first / second) / log(3 / 2)), n / (2 * p**2))


class Correction(NamedTuple):
    half: Shortfall  # for subsets that hold half the rows
    seven_eighths: Shortfall
    # Where the fit for half the rows fails, robustbase has simulated factors. These are for n = 2p + 2 and up.
    simulated: dict[int, tuple[float, ...]]

    def factor(self, n: int, p: int, fraction: float) -> float:
        simulated = dict(enumerate(self.simulated.get(p, ()), start=2 * p + 2))
        if fraction == 0.5 and n in simulated:
            return simulated[n]
        shortfall = np.interp(fraction, [0.5, 0.875, 1], [self.half.at(n, p), self.seven_eighths.at(n, p), 0])
        if shortfall > LARGEST_SHORTFALL:
            raise TooFewRowsError(
                f"The sample size is too small: with {n} rows and {p} variables, the MCD has no small-sample "
                f"correction for a `fraction` of {fraction:g}. Set it to 0.5, or to 0.75 or more."
            )
        return 1 / (1 - float(shortfall))


RAW = Correction(
    Shortfall(
        (1.299558006813, 0.6047566806305),
        (1.960682493346, 0.6913658649619),
        (1.427645716878, 1.262633369322),
        (1.061411159817, 1.289079914404),
    ),
    Shortfall(
        (0.7035722923765, 1.016465675025),
        (1.562891788185, 1.066907829959),
        (0.4551794640706, 1.111925412788),
        (0.2942412083208, 1.096493291498),
    ),
    {
        2: (2.258497,),
        3: (1.993509, 2.220433, 1.820585),
        4: (2.382224, 1.927077, 2.032489, 1.8371),
        5: (2.016117, 2.190061, 1.877996, 1.978964, 1.767284),
        6: (2.240741, 1.944719, 2.043397, 1.821808, 1.89725),
        7: (2.007836, 2.086471, 1.884052, 1.950563, 1.76926),
        8: (2.161097, 1.926082, 1.995422),
        9: (1.948989,),
    },
)
REWEIGHTED = Correction(
    Shortfall(
        (3.037337879233, 1.518289027045),
        (22.44386109904, 1.914010567219),
        (1.028425727248, 1.676598830819),
        (0.2680027345085, 1.359685628936),
    ),
    Shortfall(
        (0.5166096246534, 0.8893959583189),
        (2.213855367479, 1.100819303501),
        (0.5444824435739, 1.259944832223),
        (0.3437910721833, 1.251590042571),
    ),
    {
        2: (1.635601,),
        3: (1.545905, 1.659655, 1.456835),
        4: (1.96998, 1.630723, 1.701272, 1.521008),
        5: (1.784373, 1.894409, 1.667912, 1.693007, 1.545176),
        6: (2.014249, 1.750567, 1.829363, 1.650019, 1.689043),
        7: (1.847385, 1.905408, 1.71393, 1.768425, 1.63908),
        8: (1.979485, 1.782417, 1.84489),
        9: (1.834863,),
    },
)


def _power(law: PowerLaw, x: float) -> float:
    return law[0] / x ** law[1]


def consistency_factor(p: int, share: float) -> float:
    """A normal population's covariance matrix over that of its central `share`."""
    return share / float(gammainc(p / 2 + 1, chi2_quantile(share, p) / 2))
