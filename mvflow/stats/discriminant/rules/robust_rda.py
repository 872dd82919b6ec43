"""RDA on the rows that the outlier screen keeps."""

from dataclasses import dataclass

from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.screen.groups import kept, screen_groups
from mvflow.stats.discriminant.rules.rda import RDA


@dataclass(frozen=True)
class RobustRDA(RDA):
    name = "robust_rda"
    label = "robust RDA"
    description = (
        "robust RDA, mvflow's own combination of its outlier screen and regularised discriminant analysis with a "
        "diagonal target"
    )

    def rows_to_fit(self, sample: Sample) -> Sample:
        return kept(sample)

    def rows_to_score(self, sample: Sample) -> Sample:
        """An outlier with no gross value may belong to a real cluster, from which new rows will come too."""
        measured = sample.measurements()
        if not len(measured.table.names):
            return sample
        members = []
        for rows, screen in zip(sample.members, screen_groups(measured), strict=True):
            gross = screen.flagged.copy()
            outliers = take_rows(measured.table.x, rows[screen.flagged])
            gross[screen.flagged] = screen.boundary.limits.excess(outliers).max(axis=1) > 1
            members.append(rows[~gross])
        return sample.only(members)
