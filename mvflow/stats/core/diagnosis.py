"""Why a covariance matrix is singular, in words that name the columns and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from mvflow.errors import TooFewRowsError, UnavailableError
from mvflow.phrases import counted, quoted
from mvflow.stats.core.blocks import median, per_row
from mvflow.stats.core.limits import MAX_INVERTED_VARIABLES, check_limit
from mvflow.stats.core.moments import Moments, moments
from mvflow.stats.core.scatter import is_constant, is_dependent, is_noise

FEWER = "Use fewer variables (setting `variables` or `exclude`)."
GROSS = 1e3  # typical deviations from the median; nearer rows cannot make a covariance matrix singular


@contextmanager
def within(place: str, group: object = None) -> Iterator[None]:
    """Say where a method failed: in which group, in which fold."""
    try:
        yield
    except UnavailableError as error:
        error.args = (f"{place}: {error}",)
        error.group = error.group if group is None else group
        raise


def check_width(variables: int) -> None:
    check_limit(variables, MAX_INVERTED_VARIABLES, "variables in one covariance matrix", FEWER)


def check_size(rows: int, variables: int, spare: int, per_variable: int = 1) -> None:
    """A fit needs `per_variable` rows for each variable, and `spare` more."""
    check_width(variables)
    needed, most = per_variable * variables + spare, (rows - spare) // per_variable
    if rows < needed:
        remedy = f"use at most {counted(most, 'variable')} (setting `variables` or `exclude`)"
        if most < 1:
            remedy = "merge or remove any group this small"
        raise TooFewRowsError(
            f"The sample size is too small: {counted(rows, 'row')} for {counted(variables, 'variable')}, where it "
            f"takes {needed:,}. Add rows, or {remedy}."
        )


def robust_scale(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median and typical deviation, from a spread of rows. Ties and outliers upset neither."""
    some = x[:: len(x) // 2000 + 1]
    center = np.median(some, axis=0)
    deviations = np.sort(np.abs(some - center), axis=0)
    tied = is_noise(deviations, center).sum(axis=0)
    typical = deviations[(tied + len(some) - 1) // 2, np.arange(x.shape[1])]
    return center, np.where(tied < len(some), typical, 1.0)


def ordinary_rows(x: np.ndarray) -> np.ndarray:
    """The numbers of the rows that are not gross outliers."""
    center, scale = robust_scale(x)
    ordinary = np.flatnonzero(per_row(lambda block: (np.abs(block - center) < GROSS * scale).all(axis=1), x))
    return ordinary if len(ordinary) > max(len(x) / 2, x.shape[1]) else np.arange(len(x))


def dependencies(fitted: Moments) -> dict[int, list[int]]:
    """Each column that earlier columns determine, with those columns. A constant column has none."""
    sd = np.sqrt(fitted.covariance.diagonal())
    found: dict[int, list[int]] = {int(j): [] for j in np.flatnonzero(is_noise(sd, fitted.mean))}
    kept: list[int] = []
    whitener, inflation = np.zeros((len(sd), len(sd))), np.empty(0)
    for j in range(len(sd)):
        if j in found:
            continue
        current = whitener[: len(kept), : len(kept)]
        explained = current @ (fitted.products[kept, j] / sd[kept]) / (sd[j] * (fitted.rows - 1))
        weights = np.append(-explained @ current, 1) / np.sqrt(max(1 - explained @ explained, 1e-30))
        grown = np.append(inflation, 0) + weights**2
        if not is_dependent(grown).any():
            whitener[len(kept), : len(kept) + 1], inflation = weights, grown
            kept.append(j)
        else:
            sizes = np.abs(weights[:-1])
            found[j] = [kept[i] for i in np.flatnonzero(sizes > 1e-4 * sizes.max())]
    return found


def redundant_columns(x: np.ndarray) -> dict[int, list[int]]:
    """Dependencies that come from the columns themselves, and not from too few rows or gross outliers."""
    if not 0 < x.shape[1] < len(x) or x.shape[1] > MAX_INVERTED_VARIABLES:
        return {}
    return {j: others for j, others in dependencies(moments(x, ordinary_rows(x))).items() if others}


def describe(found: dict[int, list[int]], names: pd.Index) -> str:
    constant = [j for j, others in found.items() if not others]
    parts = [f"{quoted(names[constant])} {'is' if len(constant) == 1 else 'are'} constant"] if constant else []
    parts += [
        f"'{names[j]}' is a linear combination of {quoted(names[others])}" for j, others in found.items() if others
    ]
    return "; ".join(parts[:5]) + (f"; and so are {len(parts) - 5} more" if len(parts) > 5 else "")


def leave_out(columns: list[int], names: pd.Index) -> str:
    if len(columns) == len(names):
        return "This method needs other variables (setting `variables`)."
    return f"Leave out {quoted(names[columns], most=20)} (setting `exclude`)."


def singular_rows(x: np.ndarray, names: pd.Index) -> UnavailableError:
    """The cause, when the covariance matrix of all these rows is singular."""
    ordinary = ordinary_rows(x)
    found = dependencies(moments(x, ordinary))
    if not found and len(ordinary) < len(x):
        return gross_outliers(len(x) - len(ordinary))
    return dependent(found, names, "")


def dependent(found: dict[int, list[int]], names: pd.Index, where: str) -> UnavailableError:
    if not found:  # on the very edge of the threshold, rounding can decide either way
        return UnavailableError(f"The variables are almost linearly dependent{where}. {FEWER}")
    return UnavailableError(f"{describe(found, names)}{where}. {leave_out(list(found), names)}")


def gross_outliers(count: int) -> UnavailableError:
    return UnavailableError(
        f"Gross outliers ({counted(count, 'row')}) swamp the classical covariance matrix, so that "
        "it has no usable inverse. Use a robust result, correct those rows, or name their value as a "
        "missing-value code (setting `missing`)."
    )


def singular_subset(x: np.ndarray, rows: np.ndarray, names: pd.Index) -> UnavailableError:
    """The cause, when a robust estimator has narrowed the data to `rows` and their covariance is singular."""
    if len(rows) == len(x) or dependencies(moments(x, ordinary_rows(x))):
        return singular_rows(x, names)
    if len(rows) <= x.shape[1]:
        return TooFewRowsError(f"The sample size is too small: the fit keeps only {len(rows)} rows. {FEWER}")
    found = dependencies(moments(x, rows))
    if all(found.values()):
        return dependent(found, names, f" on the central {len(rows) / len(x):.0%} of the rows")
    # Other columns that are mostly one value would fail next, so name them all at once.
    values = np.array([x[rows[0], j] if j in found else median(x[:, j]) for j in range(len(names))])
    shares = is_constant(np.minimum(x, values), np.maximum(x, values)).mean(axis=0)
    tied = [j for j in range(len(names)) if found.get(j) == [] or (j not in found and shares[j] > 0.5)]
    ties = ", ".join(f"'{names[j]}' is {values[j]:g} on {shares[j]:.0%} of the rows" for j in tied[:8])
    return UnavailableError(
        f"{ties}, so the central rows that a robust fit rests on have no spread. "
        + leave_out(sorted({*found, *tied}), names)
    )
