"""A centre and a factorised covariance matrix: the type behind every distance, region and Gaussian rule."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from mvflow.stats.core.blocks import column_squares, map_blocks, one_blas_thread, per_row

ROUNDING = 16 * np.finfo(float).eps  # a spread below this share of the values' size is noise
MAX_INFLATION = 1e10  # a variable is dependent when the others leave less than 1 / this of its variance
REFINE_INFLATION = 1e4  # beyond this, a factor of the covariance matrix has lost digits that the rows still hold
LARGE_MATRIX = 24  # variables; past this, a quicker inverse is worth importing SciPy for
TIE = 1 + 1e-9  # distances within this ratio are equal, so that rounding never splits them


class Singular(Exception):
    """A covariance matrix has no inverse. Whoever has the rows finds the cause and tells the user."""


def is_constant(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whether values between `low` and `high` differ by rounding at most."""
    return high - low <= ROUNDING * np.maximum(np.abs(low), np.abs(high))


def is_noise(sd: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Whether a standard deviation is only the rounding of values of this size."""
    return sd <= ROUNDING * np.abs(size)


def is_dependent(inflation: np.ndarray) -> np.ndarray:
    """Whether the other variables explain all of one but rounding, given its variance ÷ what they leave of it.

    With `is_noise`, this is the one test of singularity. Neither depends on the variables' units.
    """
    return ~(inflation < MAX_INFLATION)  # so that NaN counts too


def lower_inverse(lower: np.ndarray) -> np.ndarray:
    """NumPy has no inverse for triangular matrices, and its general one takes several times as long."""
    if len(lower) <= LARGE_MATRIX:
        return np.linalg.inv(lower)
    from scipy.linalg.lapack import dtrtri  # before the limit, which knows only the BLAS that is loaded

    with one_blas_thread():
        return dtrtri(lower.T)[0].T


@dataclass(frozen=True, eq=False)
class Scatter:
    center: np.ndarray
    covariance: np.ndarray
    whitener: np.ndarray  # whitener @ covariance @ whitener.T is the identity
    log_det: float

    @classmethod
    def factor(cls, center: np.ndarray, covariance: np.ndarray) -> Scatter:
        """Raises Singular, by a test that does not depend on the variables' units."""
        sd = np.sqrt(covariance.diagonal())
        if is_noise(sd, center).any():  # first, because noise looks healthy once it is scaled
            raise Singular
        try:
            lower = np.linalg.cholesky(covariance / sd / sd[:, None])
        except np.linalg.LinAlgError:
            raise Singular from None
        inverse = lower_inverse(lower)
        if is_dependent(column_squares(inverse)).any():
            raise Singular
        return cls(center, covariance, inverse / sd, 2 * float(np.log(lower.diagonal() * sd).sum()))

    @property
    def is_ill_conditioned(self) -> bool:
        return (column_squares(self.whitener) * self.covariance.diagonal()).max() > REFINE_INFLATION

    def refined(self, x: np.ndarray, parts: Iterable[tuple[np.ndarray | None, np.ndarray]], df: int) -> Scatter:
        """As precise as a QR factor. `parts` are the row numbers and means that gave the covariance."""
        if not self.is_ill_conditioned:
            return self
        products = [sum(map_blocks(replace(self, center=mean)._whitened_products, x, rows)) for rows, mean in parts]
        correction = Scatter.factor(np.zeros(len(self.center)), np.array(products).sum(axis=0) / df)
        return replace(self, whitener=correction.whitener @ self.whitener, log_det=self.log_det + correction.log_det)

    def _whitened_products(self, block: np.ndarray) -> np.ndarray:
        whitened = self.whiten(block)
        return whitened @ whitened.T

    def scaled(self, factor: float) -> Scatter:
        log_det = self.log_det + len(self.center) * np.log(factor)
        return Scatter(self.center, self.covariance * factor, self.whitener / np.sqrt(factor), log_det)

    def whiten(self, block: np.ndarray) -> np.ndarray:
        """Coordinates, a column for each row, in which Mahalanobis distance is Euclidean."""
        return self.whitener @ (block - self.center).T

    def block_distances(self, block: np.ndarray) -> np.ndarray:
        return column_squares(self.whiten(block))

    def squared_distances(self, x: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        return per_row(self.block_distances, x, rows)
