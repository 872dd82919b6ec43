"""RDA on the rows that the outlier screen keeps."""

from dataclasses import dataclass

from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.screen.groups import kept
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
