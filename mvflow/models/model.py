"""A fitted rule, the regions of ordinary rows, or both, with all that it takes to apply them to raw new rows."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import counted
from mvflow.stats.core.data import Data, as_table, new_frame, new_rows
from mvflow.stats.core.priors import Priors
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Labels, Sample, as_sample, split_off_labels
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.discriminant.fit import RuleLike, as_rule
from mvflow.stats.monitoring.monitor import Monitor, fit_monitor
from mvflow.tables.source import Source
from mvflow.tables.transforms import apply_transforms, raw_columns, without_last_clr

jackknife_regions = fit_monitor


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """What `fit_model` and `load_model` return.

    Attributes
    ----------
    rule : FittedRule or None
        None for a model that was fitted without groups.
    variables : list
        The variables that the model uses.
    regions : pandas.DataFrame or None
        For each group: the training rows `used` and `set_aside`, the `cutoff` on the distance, and the `ridge`, which
        is 0 unless the covariance matrix was shrunk. None for a rule that was saved on its own.
    cutoff : float or None
        Without groups, the distance past which a row is unusual.
    chance_outside : float or None
        The share of ordinary rows that is expected to lie outside their own group's region.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.fit_model(x, species, alpha=0.05).chance_outside
    0.05
    """

    figures = "model"

    rule: FittedRule | None
    monitor: Monitor | None = None
    transforms: Mapping[str, str] = field(default_factory=dict)
    source: Source = field(default_factory=Source)
    training: Sample | None = None  # some of the rows, only to draw them; never saved

    @property
    def variables(self) -> list[Any]:
        return (self.rule or self.monitor).variables.tolist()  # type: ignore[union-attr]

    @property
    def regions(self) -> pd.DataFrame | None:
        return self.monitor.table() if self.monitor else None

    @property
    def chance_outside(self) -> float | None:
        return self.monitor.alpha if self.monitor else None

    @property
    def cutoff(self) -> float | None:
        return None if self.rule else float(self.regions["cutoff"].iloc[0])  # type: ignore[index]

    def classify(self, new: Data) -> pd.DataFrame:
        """Classify new rows, and say which are unusual.

        Parameters
        ----------
        new : data frame or 2-D array
            Rows in the training table's units, before any transforms.

        Returns
        -------
        pandas.DataFrame
            With groups, `predicted` and each group's posterior; without, `distance` and, for an unusual row, the
            variable that is the main `reason`. `outside_all_regions` marks an unusual row. A row that is `incomplete`
            stays in place, with no results.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> model = mvflow.fit_model(x[species == "Gentoo"])
        >>> model.classify(x[species == "Gentoo"].head(2).assign(body_mass=500))["reason"].tolist()
        ['body_mass', 'body_mass']
        """
        frame = apply_transforms(new_frame(new, self._raw_columns), self.transforms)[self.variables]
        complete = frame.notna().all(axis=1).to_numpy()
        rows = frame.set_axis(pd.RangeIndex(len(frame)))
        found = self._results(rows if complete.all() else rows[complete])
        if not complete.all():
            found = found.astype({"predicted": object} if self.rule else {}).reindex(rows.index)
        found = found.assign(incomplete=~complete).set_axis(frame.index)
        return found.rename_axis(f"{found.index.name}_id") if found.index.name in found.columns else found

    def classify_file(self, path: str | Path, **options: Any) -> pd.DataFrame:
        """`classify` for a table in any format that mvflow reads. `options` are reading settings, such as `sheet`."""
        from mvflow.tables.new_rows import read_new_rows

        return self.classify(read_new_rows(path, self._raw_columns.tolist(), self.source, **options))

    def remarks(self) -> list[str]:
        """What a user of this model must know, such as any shrinkage."""
        return [remark for part in (self.rule, self.monitor) if part for remark in part.remarks()]

    def headline(self) -> str:
        if self.rule:
            return self.rule.headline()
        return (
            f"A model of ordinary rows in {counted(len(self.variables), 'variable')}: a row is unusual past distance "
            f"{self.cutoff:.4g}, at alpha {self.chance_outside:g}"
        )

    def shown(self) -> dict[str, pd.DataFrame]:
        regions = {"Regions": self.monitor.table()} if self.monitor else {}
        return regions | (self.rule.shown() if self.rule else {})

    @property
    def _raw_columns(self) -> pd.Index:
        return pd.Index(raw_columns(self.variables, self.transforms))

    def _results(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.rule is None:
            assert self.monitor
            return self.monitor.inspect(new_rows(rows, self.monitor.variables))
        found = self.rule.predict(rows).to_frame()
        if self.rule.rule.has_posterior:
            found = found.join(self.rule.posterior(rows).add_prefix("posterior_"))
        unknown = pd.Series(pd.NA, rows.index, "boolean")
        return found.assign(
            outside_all_regions=self.monitor.outside(self.rule.prepare(rows)) if self.monitor else unknown
        )


def fit_model(
    x: Data,
    groups: Labels | None = None,
    rule: RuleLike = "lda",
    estimator: EstimatorLike = "classical",
    priors: Priors = "equal",
    *,
    positive: Hashable | None = None,
    blocks: Labels | None = None,
    transforms: Mapping[str, str] | None = None,
    alpha: float = 0.1,
) -> Model:
    """Fit a model to save, which says whether new rows are unusual and, given groups, classifies them.

    What counts as ordinary is learned from the rows that the outlier screen keeps.

    Parameters
    ----------
    x : data frame or 2-D array
    groups : labels or str, optional
        Each row's group, or the name of the column of `x` that has it.
    rule, estimator, priors, positive
        As for `discriminant`. They need `groups`.
    blocks : labels or str, optional
        Rows that belong together, such as replicates. They are left out together when the cutoffs are set.
    transforms : mapping, optional
        `log`, `log10`, `log1p`, `sqrt`, `clr` or `alr`, by column. The model applies them to new rows too. The last
        part of a log-ratio is no variable of its own.
    alpha : float, default 0.1
        The share of ordinary rows that may be called unusual.

    Returns
    -------
    Model

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> model = mvflow.fit_model(x[species == "Gentoo"])
    >>> bool(model.classify(x[species == "Adelie"])["outside_all_regions"].all())
    True
    >>> mvflow.fit_model(x, species, "robust_rda").classify(x.head(2))["predicted"].tolist()
    ['Adelie', 'Adelie']
    """
    frame, groups, blocks = split_off_labels(x, groups, blocks)
    transforms = dict(transforms or {})
    sample = as_sample(_transformed(frame, transforms) if transforms else frame, groups, blocks)
    if groups is None:
        if (rule, estimator, positive) != ("lda", "classical", None) or not isinstance(priors, str):
            raise InputError("`rule`, `estimator`, `priors` and `positive` need `groups`. Leave them out.")
        return Model(None, fit_monitor(sample, alpha), transforms, training=sample.excerpt())
    sample = sample.weighted(priors, positive)
    fitted = as_rule(rule, estimator, sample).fit(sample).keeping(sample)
    return Model(fitted, fit_monitor(sample, alpha), transforms, training=sample.excerpt())


def _transformed(x: Data, transforms: Mapping[str, str]) -> pd.DataFrame:
    table = as_table(x)
    table.positions(transforms)  # refuses an unknown name
    return without_last_clr(apply_transforms(pd.DataFrame(table.x, table.index, table.names), transforms), transforms)
