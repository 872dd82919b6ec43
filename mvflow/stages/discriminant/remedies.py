"""One line of config that gets what the stage could not give. Each is tried on the data before it is offered.

Variables are never chosen by how well they separate the groups, since every error would then be too low.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mvflow.config import dump_yaml
from mvflow.errors import MvflowError
from mvflow.phrases import listed
from mvflow.report.section import NextStep
from mvflow.stages.new_data import NewData
from mvflow.stages.training import Training
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.catalog import Spec
from mvflow.stats.core.scatter import is_constant
from mvflow.stats.validation.allocation import allocate
from mvflow.stats.validation.folds import Scheme
from mvflow.tables.store import CleanTable
from mvflow.words import names, rule_phrase

MOST_TRIED_CELLS = 2_000_000  # a larger table is tried by one fit, and not by all its folds
MOST_LISTED = 40  # variables in a line that someone is to copy
MOST_SET_ASIDE = 0.1  # of the rows, in the small groups that a step may leave unlabelled


def for_new_rows(training: Training, rule: Spec, new: NewData) -> NextStep | None:
    """A step that lets the rule classify the new rows that have gaps."""
    gain, clean = "a class for the new rows with gaps", training.clean
    gaps = new.gaps(training.variables)
    absent = gaps.index[gaps > len(new.x) / 2]
    kept = [name for name in training.variables if name not in absent]
    if len(absent) and 0 < len(kept) <= MOST_LISTED:
        if new.x[kept].notna().all(axis=1).any() and _works(rule, clean, {**training.settings, "variables": kept}):
            return NextStep("a rule that can classify the new rows", _line("discriminant", {"variables": kept}))
    elif not clean.impute and _works(rule, replace(clean, impute=True), training.settings):
        return NextStep(gain, _line("gaps", "impute"))
    return None


def for_rules(training: Training, failed: Sequence[Spec], working: Sequence[Spec]) -> NextStep | None:
    """A step that gives some of the `failed` rules, with their errors."""
    for clean, settings, line, price in _changes(training):
        if gained := [rule_phrase(training.rule(spec).title) for spec in failed if _works(spec, clean, settings)]:
            return NextStep(f"{listed(gained)} {price}", line)
    shrunk = [spec for spec in ("robust_rda", "rda") if spec not in working]
    # If one of the two has worked in every fold, so does the other.
    if shrunk and _works(shrunk[0], training.clean, training.settings, in_folds=len(shrunk) == 2):
        gain = f"{training.rule(shrunk[0]).title}, which these data support, in place of the unavailable rules"
        return NextStep(gain, _line("discriminant", {"rules": [*working, shrunk[0]]}))
    return None


def _changes(training: Training) -> Iterator[tuple[CleanTable, Mapping[str, Any], str, str]]:
    """The table and the settings after each change that may help, its line and its price. The mildest comes first."""
    clean, settings, sample = training.clean, training.settings, training.sample
    for most_tied in (1, 0.5):
        kept = _varying(training, most_tied)
        if len(training.variables) / 2 <= len(kept) < len(training.variables) and len(kept) <= MOST_LISTED:
            tied = training.shown([name for name in training.variables if name not in kept])
            line = _line("discriminant", {"variables": kept})
            yield clean, {**settings, "variables": kept}, line, f"without {names(tied, 6)}, tied within a group"
    small = sample.counts < 2 * (len(training.variables) + 1)
    missing, group = clean.source.missing or {}, str(clean.source.group)
    names_groups = not isinstance(settings["priors"], str) or settings["positive"]
    if not isinstance(missing, Mapping) or names_groups:  # the line would clash with these settings
        return
    if 0 < sample.counts[small].sum() <= MOST_SET_ASIDE * len(sample.rows) and (~small).sum() > 1:
        labels = sample.groups[small].tolist()
        line = _line("missing", {**missing, group: [*missing.get(group, []), *labels]})
        yield _without_groups(clean, labels), settings, line, "without the smallest groups"


def _varying(training: Training, most_tied: float) -> list[str]:
    """The variables whose median fills less than this share of the rows of every group."""
    sample = training.sample
    tied = np.zeros(len(training.variables), bool)
    for rows in sample.members:
        x = take_rows(sample.table.x, rows[:: len(rows) // 2000 + 1])
        middle = np.sort(x, axis=0)[len(x) // 2]
        tied |= is_constant(np.minimum(x, middle), np.maximum(x, middle)).mean(axis=0) >= most_tied
    return sample.table.names[~tied].tolist()


def _without_groups(clean: CleanTable, labels: list[str]) -> CleanTable:
    assert clean.all_groups is not None
    kept = ~clean.all_groups.isin(labels).to_numpy()
    blocks = None if clean.all_blocks is None else clean.all_blocks[kept]
    groups = clean.all_groups[kept].cat.remove_unused_categories()
    return replace(clean, values=clean.values[kept], all_groups=groups, all_blocks=blocks)


def _works(spec: Spec, clean: CleanTable, settings: Mapping[str, Any], in_folds: bool = True) -> bool:
    """Whether the rule can be fitted, and has a cross-validated error."""
    try:
        training = Training.of(clean, settings)
        rule = training.rule(spec)
        rule.fit(training.sample)
        if in_folds and training.sample.table.x.size <= MOST_TRIED_CELLS:
            allocate(rule, training.sample, Scheme("kfold", settings["folds"], seed=settings["seed"]))
    except MvflowError:
        return False
    return True


def _line(setting: str, value: Any) -> str:
    return f"{setting}: {dump_yaml(value, inline=True).strip()}"
