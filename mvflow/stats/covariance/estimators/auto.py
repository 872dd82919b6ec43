"""RMVN wherever it can be trusted, and otherwise the screened estimator."""

from contextlib import suppress
from dataclasses import dataclass

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator, Fit
from mvflow.stats.covariance.estimators.rmvn import RMVN
from mvflow.stats.covariance.estimators.screened import Screened
from mvflow.stats.covariance.screen.rows import fitted_rows

ROWS_PER_VARIABLE = 10


@dataclass(frozen=True)
class Auto(Estimator):
    name = "auto"
    label = "automatic"
    description = (
        f"RMVN where every group has more than {ROWS_PER_VARIABLE} rows for each variable, no variable has only "
        "two values in a group and its fit exists, and otherwise the screened estimator"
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
    if sample.counts.min() > ROWS_PER_VARIABLE * len(sample.table.names) and not _has_two_valued_variable(sample):
        with suppress(UnavailableError):
            RMVN().scatters(sample)
            return RMVN()
    return Screened()


def _has_two_valued_variable(sample: Sample) -> bool:
    """RMVN fits half a group's rows. With such a variable it exists only by luck, which a fold may not have."""
    x = sample.table.x
    drawn = (take_rows(x, rows[fitted_rows(len(rows), x.shape[1])]) for rows in sample.members)
    return any(((part == part.min(axis=0)) | (part == part.max(axis=0))).all(axis=0).any() for part in drawn)
