"""RMVN wherever it can be trusted, and otherwise the screened estimator."""

from contextlib import suppress
from dataclasses import dataclass

from mvflow.errors import UnavailableError
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator, Fit
from mvflow.stats.covariance.estimators.rmvn import RMVN
from mvflow.stats.covariance.estimators.screened import Screened

ROWS_PER_VARIABLE = 10


@dataclass(frozen=True)
class Auto(Estimator):
    name = "auto"
    label = "automatic"
    description = (
        f"RMVN where every group has more than {ROWS_PER_VARIABLE} rows for each variable and its fit exists, and "
        "otherwise the screened estimator"
    )

    def chosen_for(self, sample: Sample) -> Estimator:
        return sample.learned(self, lambda: _choose(sample))

    def check_size(self, rows: int, variables: int) -> None:
        Screened().check_size(rows, variables)

    def support(self, sample: Sample) -> Sample:
        return self.chosen_for(sample).support(sample)

    def _fit(self, sample: Sample, j: int) -> Fit:
        return self.chosen_for(sample)._fit(sample, j)


def _choose(sample: Sample) -> Estimator:
    if sample.counts.min() > ROWS_PER_VARIABLE * len(sample.table.names):
        with suppress(UnavailableError):
            RMVN().scatters(sample)
            return RMVN()
    return Screened()
