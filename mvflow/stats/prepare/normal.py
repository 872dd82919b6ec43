"""A regularised normal model of standardised rows with gaps: its fit by EM, and its conditional means.

A gap is NaN. With many variables the covariance matrix has a few factors, so no p × p matrix is ever formed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, spans

MOST_IN_FULL = 100  # variables with an unrestricted covariance matrix
MOST_FACTORS = 20
LEAST_SHRINKAGE = 1e-4
LEAST_NOISE = 1e-3  # the share of a variable's variance that the factors always leave
MOST_ROUNDS = 50
SETTLED = 3e-3  # standard deviations; EM ends when the filled values move by less, as a root mean square


@dataclass(frozen=True, eq=False)
class Normal:
    """The covariance matrix is `loadings @ loadings.T + diag(noise)`."""

    mean: np.ndarray
    loadings: np.ndarray
    noise: np.ndarray

    @classmethod
    def fit(cls, z: np.ndarray) -> Normal:
        return _fit_in_full(z) if z.shape[1] <= MOST_IN_FULL else _fit_factors(z)

    def filled(self, z: np.ndarray) -> np.ndarray:
        """The rows, with each gap's mean given the row's other values."""
        gaps = np.isnan(z)
        deviations = z - self.mean
        deviations[gaps] = 0
        if z.shape[1] > MOST_IN_FULL:
            scores, _ = _factor_scores(self, deviations, ~gaps)
            return np.where(gaps, self.mean + scores @ self.loadings.T, z)
        precision = np.linalg.inv(self.loadings @ self.loadings.T + np.diag(self.noise))
        _fill(deviations, _batches(gaps), precision)
        return self.mean + deviations

    def given(self, z: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Every column's conditional mean, given only the values in the `known` columns."""
        part = Normal(self.mean[known], self.loadings[known], self.noise[known])
        filled = part.filled(z[:, known])
        slopes = np.linalg.solve(part.loadings @ part.loadings.T + np.diag(part.noise), part.loadings)
        means, others = np.empty_like(z), np.delete(np.arange(len(self.mean)), known)
        means[:, known] = filled
        means[:, others] = self.mean[others] + (self.loadings[others] @ slopes.T @ (filled - part.mean).T).T
        return means


class _Batch(NamedTuple):
    """Rows with the same number of gaps, so that their small systems are solved together."""

    rows: np.ndarray
    patterns: np.ndarray  # each distinct set of columns that is missing
    pattern_of: np.ndarray  # for each row


def _batches(gaps: np.ndarray) -> list[_Batch]:
    batches = []
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for span in spans(len(alike), count**2 / 4):
            missing = gaps[alike[span]]
            packed = np.ascontiguousarray(np.packbits(missing, axis=1))
            keys = packed.view(f"V{packed.shape[1]}").ravel()  # sorting whole rows as bytes is much the quickest
            _, first, pattern_of = np.unique(keys, return_index=True, return_inverse=True)
            batches.append(_Batch(alike[span], np.nonzero(missing[first])[1].reshape(-1, count), pattern_of))
    return batches


def _fill(deviations: np.ndarray, batches: list[_Batch], precision: np.ndarray) -> np.ndarray:
    """Overwrite the zeros that stand for gaps, and return the sum of the rows' conditional covariance matrices."""
    p = len(precision)
    pulls, unexplained = deviations @ precision, np.zeros(p * p)
    for rows, patterns, pattern_of in batches:
        cells = patterns[:, :, None] * p + patterns[:, None, :]
        covariances = np.linalg.inv(precision.take(cells))
        gaps = rows[:, None], patterns[pattern_of]
        deviations[gaps] = -np.einsum("rij,rj->ri", covariances[pattern_of], pulls[gaps])
        covariances *= np.bincount(pattern_of)[:, None, None]
        unexplained += np.bincount(cells.ravel(), covariances.ravel(), p * p)
    return unexplained.reshape(p, p)


def _has_settled(before: np.ndarray, after: np.ndarray) -> bool:
    return np.sum((after - before) ** 2) <= SETTLED**2 * len(after)


def _fit_in_full(z: np.ndarray) -> Normal:
    """Each round shrinks the covariance matrix towards the identity, and more so with few rows per variable."""
    n, p = z.shape
    shrinkage = max(p**2 / (p**2 + n**2), LEAST_SHRINKAGE)
    gaps = np.isnan(z)
    batches, filled, unexplained = _batches(gaps), np.where(gaps, 0, z), np.diag(gaps.sum(axis=0))
    for _ in range(MOST_ROUNDS):
        mean, before = filled.mean(axis=0), filled[gaps]
        deviations = filled - mean
        shared = (1 - shrinkage) * (deviations.T @ deviations + unexplained) / n
        deviations[gaps] = 0
        unexplained = _fill(deviations, batches, np.linalg.inv(shared + shrinkage * np.eye(p)))
        filled = mean + deviations
        if _has_settled(before, filled[gaps]):
            break
    sizes, axes = np.linalg.eigh(shared)
    return Normal(mean, axes * np.sqrt(np.maximum(sizes, 0)), np.full(p, shrinkage))


def _fit_factors(z: np.ndarray) -> Normal:
    """Each round regresses every variable on the factors, over the rows that have it, with a ridge worth one row."""
    gaps = np.isnan(z)
    seen, values = (~gaps).astype(float), np.where(gaps, 0, z)
    model, guesses = _principal_factors(values), np.zeros(gaps.sum())
    k = model.loadings.shape[1]
    for _ in range(MOST_ROUNDS):
        scores, covariances = _factor_scores(model, (values - model.mean) * seen, seen)
        terms = np.column_stack([scores, np.ones(len(z))])
        squares = terms[:, :, None] * terms[:, None, :]
        squares[:, :k, :k] += covariances
        products = (seen.T @ squares.reshape(len(z), -1)).reshape(-1, k + 1, k + 1) + np.eye(k + 1)
        targets = values.T @ terms
        slopes = np.linalg.solve(products, targets[..., None])[..., 0]
        noise = (column_squares(values) - np.sum(slopes * targets, axis=1) + 1) / (seen.sum(axis=0) + 1)
        model = Normal(slopes[:, k], slopes[:, :k], np.maximum(noise, LEAST_NOISE))
        before, guesses = guesses, (terms @ slopes.T)[gaps]
        if _has_settled(before, guesses):
            break
    return model


def _principal_factors(values: np.ndarray) -> Normal:
    """A start: the principal components that are larger than independent variables would give."""
    n, p = values.shape
    sizes, vectors = np.linalg.eigh((values @ values.T if n < p else values.T @ values) / n)
    k = np.clip(np.count_nonzero(sizes > (1 + np.sqrt(p / n)) ** 2), 1, MOST_FACTORS)
    top = vectors[:, -k:]
    loadings = values.T @ top / np.sqrt(n) if n < p else top * np.sqrt(np.maximum(sizes[-k:], 0))
    return Normal(np.zeros(p), loadings, np.maximum(1 - column_squares(loadings.T), LEAST_NOISE))


def _factor_scores(model: Normal, deviations: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of each row's factors, given the values that it has. Gaps in `deviations` are 0."""
    p, k = model.loadings.shape
    weighted = model.loadings / model.noise[:, None]
    information = (weighted[:, :, None] * model.loadings[:, None, :]).reshape(p, -1)
    covariances = np.linalg.inv((seen @ information).reshape(-1, k, k) + np.eye(k))
    return np.einsum("rij,rj->ri", covariances, deviations @ weighted), covariances
