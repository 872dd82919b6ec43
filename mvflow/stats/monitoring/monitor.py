"""Every group's region together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.phrases import counted, quoted
from mvflow.stats.core.arguments import check_share
from mvflow.stats.core.blocks import one_blas_thread, per_row
from mvflow.stats.core.data import Table
from mvflow.stats.core.sample import Sample
from mvflow.stats.monitoring.region import OrdinaryRegion, ordinary_regions


@dataclass(frozen=True, eq=False)
class Monitor:
    variables: pd.Index
    groups: pd.Index
    alpha: float
    regions: list[OrdinaryRegion | None]  # a model of format 1 may lack a group's

    @property
    def only_region(self) -> OrdinaryRegion:
        """Of a model without groups."""
        (region,) = filter(None, self.regions)
        return region

    def outside(self, table: Table) -> pd.arrays.BooleanArray:
        """Whether each row is outside every region. It is missing where that depends on a group with too few rows."""
        x = self._values(table)
        inside, doubtful = np.zeros(len(x), bool), np.full(len(x), None in self.regions)
        for region in filter(None, self.regions):
            undecided = np.flatnonzero(~inside)
            held = undecided[region.holds(region.distances(x, undecided))]
            (doubtful if region.rough else inside)[held] = True
        return pd.arrays.BooleanArray(~inside, mask=doubtful & ~inside)

    def inspect(self, table: Table) -> pd.DataFrame:
        """With one region: each row's distance, whether it is outside, and if so the variable most responsible."""
        region, x, outside = self.only_region, self._values(table), self.outside(table)
        unusual = np.flatnonzero(outside.to_numpy(bool, na_value=False))
        reasons = np.full(len(x), None)
        reasons[unusual] = self.variables[per_row(region.metric.most_responsible, x, unusual)]
        columns = {"distance": region.distances(x), "outside_all_regions": outside, "reason": reasons}
        return pd.DataFrame(columns, table.index)

    def table(self) -> pd.DataFrame:
        """For each group: the rows used and set aside, the cutoff, and the ridge, which is 0 if nothing was shrunk."""
        rows = {group: (r.used, r.set_aside, r.cutoff, r.metric.ridge) for group, r in self._by_group().items()}
        columns = ["used", "set_aside", "cutoff", "ridge"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="group"), columns)

    def remarks(self) -> list[str]:
        regions, remarks = self._by_group(), []
        if set_aside := sum(region.set_aside or 0 for region in regions.values()):
            remarks.append(f"What counts as an ordinary row was learned without {counted(set_aside, 'outlying row')}.")
        if ridges := {group: region.metric.ridge for group, region in regions.items() if region.metric.ridge}:
            remarks.append(
                f"The distances{self._in(list(ridges))} use a shrunk covariance matrix, as the rows are few or tied: "
                f"up to {max(ridges.values()):.2g} times each variable's pooled variance is added to it."
            )
        if rough := [group for group, region in regions.items() if region.rough]:
            remarks.append(
                f"There are too few rows{self._in(rough)} to say what is ordinary. A new row near them gets no "
                "verdict, and one far from them does."
            )
        return remarks

    def _by_group(self) -> dict[object, OrdinaryRegion]:
        return {group: region for group, region in zip(self.groups, self.regions, strict=True) if region}

    def _in(self, groups: list[object]) -> str:
        return f" in {quoted(groups)}" if len(self.groups) > 1 else ""

    def _values(self, table: Table) -> np.ndarray:
        return table.columns(table.names.get_indexer(self.variables).tolist()).x


def fit_monitor(sample: Sample, alpha: float) -> Monitor | None:
    """The regions of the sample's measurements. A table of categories alone has none."""
    check_share(alpha=alpha)
    measured = sample.prepared().measurements()
    return measured.learned(("monitor", alpha), lambda: _fit(measured, alpha)) if len(measured.table.names) else None


@one_blas_thread()
def _fit(sample: Sample, alpha: float) -> Monitor:
    return Monitor(sample.table.names, sample.groups, alpha, [*ordinary_regions(sample, alpha)])
