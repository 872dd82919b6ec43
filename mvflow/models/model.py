"""A fitted rule with all that it takes to classify raw new rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.stats.core.data import Data, as_table, new_frame
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.regions import Region, group_region
from mvflow.tables.source import Source
from mvflow.tables.transforms import apply_transforms


@dataclass(frozen=True, eq=False)
class Model:
    rule: FittedRule
    regions: list[Region | None] = field(default_factory=list, repr=False)  # each group's jackknife region
    transforms: Mapping[str, str] = field(default_factory=dict)
    source: Source = field(default_factory=Source, repr=False)

    @property
    def variables(self) -> list[Any]:
        return self.rule.variables.tolist()

    @property
    def chance_outside(self) -> float | None:
        """At most this share of ordinary rows is expected to lie outside every group's region."""
        return next((region.alpha for region in self.regions if region), None)

    def classify(self, new: Data) -> pd.DataFrame:
        """Each row's class, posteriors and flags. An incomplete row stays, marked, with no class."""
        frame = apply_transforms(new_frame(new, self.rule.variables), self.transforms)
        complete = frame.notna().all(axis=1).to_numpy()
        rows = frame.set_axis(pd.RangeIndex(len(frame)))
        rows = rows if complete.all() else rows[complete]
        table = self.rule.predict(rows).to_frame()
        if self.rule.has_posterior:
            table = table.join(self.rule.posterior(rows).add_prefix("posterior_"))
        table["outside_all_regions"] = self._outside(rows)
        if not complete.all():
            table = table.astype({"predicted": object}).reindex(range(len(frame)))
        return table.assign(incomplete=~complete).set_axis(frame.index)

    def classify_file(self, path: str | Path, **options: Any) -> pd.DataFrame:
        """`classify` for a table in any format that mvflow reads. `options` are reading settings, such as `sheet`."""
        from mvflow.tables.new_rows import read_new_rows

        return self.classify(read_new_rows(path, self.variables, self.source, **options))

    def _outside(self, rows: pd.DataFrame) -> pd.Series:
        """Missing where the answer depends on a group that has no region."""
        inside = np.zeros(len(rows), bool)
        for region in filter(None, self.regions):
            inside |= region.contains(rows).to_numpy()
        unknown = ~inside & (not self.regions or None in self.regions)
        return pd.Series(pd.arrays.BooleanArray(~inside, unknown), rows.index)


def fit_model(
    x: Data,
    groups: Labels,
    rule: RuleLike = "lda",
    estimator: EstimatorLike = "classical",
    priors: Priors = "equal",
    *,
    positive: Any = None,
    transforms: Mapping[str, str] | None = None,
    alpha: float = 0.1,
) -> Model:
    """As `discriminant`, on `x` after `transforms` (`log`, `log10` or `sqrt` by column), with jackknife regions."""
    sample = as_sample(x, groups).weighted(priors, positive)
    if transforms:
        raw = pd.DataFrame(sample.table.x, sample.table.index, sample.table.names)
        sample.table.positions(transforms)
        sample = replace(sample, table=as_table(apply_transforms(raw, transforms)))
    fitted = as_rule(rule, estimator, sample).fit(sample)
    return Model(fitted.keeping(sample), jackknife_regions(sample, alpha), dict(transforms or {}))


def jackknife_regions(sample: Sample, alpha: float) -> list[Region | None]:
    regions: list[Region | None] = [None] * len(sample.groups)
    for j in range(len(regions)):
        with suppress(UnavailableError):
            regions[j] = group_region(sample, j, "jackknife", alpha)
    return regions
