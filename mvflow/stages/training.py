"""The rows that the rules and the selection learn from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mvflow.stages.inputs import columns_named, labelled, shown_names, without_redundant
from mvflow.stages.results import Results
from mvflow.stats.catalogs import ESTIMATORS, RULES
from mvflow.stats.core.catalog import Spec
from mvflow.stats.core.label_copies import label_copies
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.prepare.training import training_sample
from mvflow.tables.store import CleanTable, Rows
from mvflow.words import clip

FEWEST_FOR_COPY = 5  # rows in the largest group; with fewer, a variable can be constant by chance


@dataclass(frozen=True, eq=False)
class Training:
    """All rules share these rows, whichever of the variables each one uses."""

    clean: CleanTable
    settings: Mapping[str, Any]
    rows: Rows
    sample: Sample

    @classmethod
    def of(cls, clean: CleanTable, settings: Mapping[str, Any]) -> Training:
        chosen = settings["variables"]
        rows = clean.for_rules(None if chosen is None else columns_named(chosen, clean.values.columns.tolist()))
        sample = training_sample(rows.x, rows.groups, rows.blocks, "impute" if clean.impute else "refuse")
        return cls(clean, settings, rows, sample.weighted(settings["priors"], settings["positive"]))

    @property
    def variables(self) -> list[str]:
        return self.sample.table.names.tolist()

    def columns(self, names: Iterable[str]) -> list[str]:
        """The columns that a setting names, as the table spells them."""
        return columns_named(names, self.clean.values.columns.tolist())

    def rule(self, spec: Spec) -> Rule:
        """A rule of the config. A robust one that names no estimator takes `robust.estimator`."""
        rule = RULES.make(spec).with_default_estimator(ESTIMATORS.make(self.settings["estimator"]))
        return rule.chosen_for(self.sample.prepared().measurements())

    def only(self, variables: Iterable[str]) -> Training:
        """The same rows, with these variables in this order."""
        return replace(self, sample=self.sample.columns(self.sample.table.positions(variables)))

    def without_redundant(self, out: Results, subject: str) -> Training:
        """Without the measurements that earlier ones determine, since those leave no inverse."""
        measured = self.sample.prepared().measurements()
        redundant = set(measured.table.names) - set(without_redundant(measured, out, subject).table.names)
        return self.only(name for name in self.variables if name not in redundant)

    def label_copies(self) -> list[str]:
        """The variables that never vary within a group, and so give the answer away."""
        return label_copies(self.sample) if self.sample.counts.max() > FEWEST_FOR_COPY else []

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return labelled(table, self.rows)

    def shown(self, variables: Sequence[str]) -> list[str]:
        """What a reader sees these variables called."""
        names = shown_names(self.clean)
        return [clip(names.get(variable, variable)) for variable in variables]

    def priors_of(self, rule: Rule) -> str:
        """Where the rule's priors come from, as `summary.json` words it."""
        given = self.settings["priors"] if isinstance(self.settings["priors"], str) else "given"
        return {"given": given, "sample": "sample proportions", "none": "none"}[rule.prior_source]
