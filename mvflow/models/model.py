"""A fitted rule, the regions of ordinary rows, or both, with all that it takes to apply them to raw new rows."""

import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from mvflow.phrases import counted
from mvflow.stats.core.data import Data, Table, new_frame, new_rows
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.monitoring.monitor import Monitor
from mvflow.tables.source import Source
from mvflow.tables.transforms import apply_transforms, raw_columns
lazy from mvflow.tables.new_rows import read_new_rows

log = logging.getLogger("mvflow")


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
        return (self.rule or self._sole_monitor).variables.tolist()

    @property
    def regions(self) -> pd.DataFrame | None:
        return self.monitor.table() if self.monitor else None

    @property
    def chance_outside(self) -> float | None:
        return self.monitor.alpha if self.monitor else None

    @property
    def cutoff(self) -> float | None:
        return None if self.rule else self._sole_monitor.only_region.cutoff

    def classify(self, new: Data, *, say: Callable[[str], None] | None = None) -> pd.DataFrame:
        """Classify new rows, and say which are unusual.

        Parameters
        ----------
        new : data frame or 2-D array
            Rows in the training table's units, before any transforms.
        say : callable, optional
            It gets each note on a level that no training row had. By default the notes are warnings.

        Returns
        -------
        pandas.DataFrame
            With groups, `predicted` and each group's posterior; without, `distance` and, for an unusual row, the
            variable that is the main `reason`. `outside_all_regions` marks an unusual row. A row that is `incomplete`
            stays in place, with no results. A rule with categories adds `unseen_level`, and one that fills gaps adds
            how many cells were `imputed`.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> model = mvflow.fit_model(x[species == "Gentoo"])
        >>> model.classify(x[species == "Gentoo"].head(2).assign(body_mass=500))["reason"].tolist()
        ['body_mass', 'body_mass']
        """
        frame = apply_transforms(new_frame(new, self._raw_columns), self.transforms)[self.variables]
        known = frame.notna().to_numpy()
        usable = known.any(axis=1) if self.rule and self.rule.imputes else known.all(axis=1)
        rows = frame if usable.all() else frame[usable]
        if self.rule:
            found = _classes(self.rule, self.monitor, self.rule.read(rows), say or partial(warnings.warn, stacklevel=3))
        else:
            found = self._sole_monitor.inspect(new_rows(rows, frame.columns))
        if not usable.all():  # by position, since row labels may repeat
            if self.rule:  # or else gaps would turn whole-number labels into floats
                found = found.astype({"predicted": object})
            found = found.set_axis(np.flatnonzero(usable)).reindex(range(len(frame))).set_axis(frame.index)
        found["incomplete"] = ~usable
        return found.rename_axis(f"{found.index.name}_id") if found.index.name in found.columns else found

    def classify_file(
        self,
        path: str | Path,
        *,
        say: Callable[[str], None] = log.warning,
        samples: str | Path | None = None,
        samples_reading: Mapping[str, Any] | None = None,
        layout: str | None = None,
        sheet: str | int | None = None,
        header: int | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> pd.DataFrame:
        """Classify the rows of a file, in any format that mvflow reads.

        Parameters
        ----------
        path : str or pathlib.Path
        say : callable, optional
            It gets each note on what was assumed. By default the notes are logged as warnings.
        samples, samples_reading, layout, sheet, header, separator, decimal, encoding : optional
            As the settings of those names.

        Returns
        -------
        pandas.DataFrame
            As from `classify`.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> x.head(2).to_csv("new.csv", index=False)
        >>> mvflow.fit_model(x, species).classify_file("new.csv")["predicted"].tolist()
        ['Adelie', 'Adelie']
        """
        categories = {str(name): levels for name, levels in self.rule.categories.items()} if self.rule else {}
        rows = read_new_rows(
            path,
            self._raw_columns.tolist(),
            replace(self.source, categories=categories),
            say=say,
            samples=samples,
            samples_reading=samples_reading,
            layout=layout,
            sheet=sheet,
            header=header,
            separator=separator,
            decimal=decimal,
            encoding=encoding,
        )
        return self.classify(rows, say=say)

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
    def _sole_monitor(self) -> Monitor:
        """A model without a rule always has a monitor."""
        return cast(Monitor, self.monitor)

    @property
    def _raw_columns(self) -> pd.Index:
        return pd.Index(raw_columns(self.variables, self.transforms))


def _classes(rule: FittedRule, monitor: Monitor | None, rows: Table, say: Callable[[str], None]) -> pd.DataFrame:
    for sentence in rule.unseen_levels(rows):
        say(sentence)
    ready = rule.apply_steps(rows)
    predicted, shares = rule.groups_and_posteriors(ready)
    columns: dict[str, Any] = {"predicted": predicted}
    if shares is not None:
        columns |= {f"posterior_{group}": share for group, share in zip(rule.groups, shares, strict=True)}
    columns["outside_all_regions"] = monitor.outside(ready) if monitor else pd.array([None] * len(rows.x), "boolean")
    if rule.categories:
        frame = rows.frame()
        unseen = [frame[name].notna() & ~frame[name].isin(levels) for name, levels in rule.categories.items()]
        columns["unseen_level"] = pd.array(np.any(unseen, axis=0), "boolean")
    if rule.imputes:
        columns["imputed"] = pd.array(np.isnan(rows.x).sum(axis=1), "Int64")
    return pd.DataFrame(columns, rows.index)
