"""What every estimator of centre and covariance offers. An estimator implements `_fit`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.catalogs import ESTIMATORS
from mvflow.stats.core.blocks import one_blas_thread
from mvflow.stats.core.catalog import Procedure, Spec
from mvflow.stats.core.diagnosis import check_size
from mvflow.stats.core.label_copies import refuse_label_copies
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter


class Fit(NamedTuple):
    scatter: Scatter
    support: np.ndarray  # a boolean for each row
    squared: np.ndarray  # each row's squared distance
    remarks: tuple[str, ...] = ()  # what a reader must know, such as any shrinkage


@dataclass(frozen=True)
class Estimator(Procedure, ABC):
    """An estimator of centre and covariance, with its parameters."""

    robust: ClassVar[bool] = True

    @abstractmethod
    def _fit(self, sample: Sample, j: int) -> Fit:
        """The fit to group j's rows, or an UnavailableError that says why there is none."""

    def check_size(self, rows: int, variables: int) -> None:
        """Refuse a group that is too small. A fit to half of the rows needs twice what the classical one does."""
        check_size(rows, variables, spare=2, per_variable=2)

    def chosen_for(self, sample: Sample) -> Estimator:
        """The estimator to use on all these rows and in every fold of them."""
        return self

    def fit(self, sample: Sample, j: int = 0) -> Fit:
        """Group j's fit. The sample keeps it."""

        def checked_fit() -> Fit:
            with sample.in_group(j), one_blas_thread():
                self.check_size(int(sample.counts[j]), len(sample.table.names))
                return self._fit(sample, j)

        return sample.learned((self, j), checked_fit)

    def scatters(self, sample: Sample) -> list[Scatter]:
        """Each group's own centre and covariance."""
        try:
            return self._scatters(sample)
        except UnavailableError:
            if sample.df > len(sample.table.names):
                refuse_label_copies(sample)
            raise

    def _scatters(self, sample: Sample) -> list[Scatter]:
        return sample.for_each_group(lambda j: self.fit(sample, j).scatter)

    def support(self, sample: Sample) -> Sample:
        """The rows that each group's fit rests on."""
        self.scatters(sample)
        return sample.only([rows[self.fit(sample, j).support] for j, rows in enumerate(sample.members)])


type EstimatorLike = Spec | Estimator


def as_estimator(estimator: EstimatorLike, sample: Sample) -> Estimator:
    """The estimator that a user means for this sample."""
    return ESTIMATORS.make(estimator).chosen_for(sample)
