"""Changes to the config that may give the rules or the searches a result, and how one becomes a next step.

Variables are never chosen by how well they separate the groups, since every error would then be too low.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mvflow.config import dump_yaml
from mvflow.errors import MvflowError
from mvflow.phrases import listed
from mvflow.report.section import NextStep
from mvflow.stages.results import Results
from mvflow.stages.training import Training
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.scatter import is_constant
from mvflow.tables.store import CleanTable
from mvflow.words import names

MOST_LISTED = 40  # variables in a line that someone is to copy
MOST_SET_ASIDE = 0.1  # of the rows, in the small groups that a step may leave unlabelled

Trial = Callable[[Training], object]  # raises an MvflowError if its result is unavailable


class Change(NamedTuple):
    clean: CleanTable
    settings: Mapping[str, Any]
    line: str
    price: str
    excludes: tuple[str, ...] = ()
    helps_all: bool = False


def config_line(setting: str, value: Any) -> str:
    return f"{setting}: {dump_yaml(value, inline=True).strip()}"


def passes(trial: Trial, clean: CleanTable, settings: Mapping[str, Any]) -> bool:
    with suppress(MvflowError):
        unread = Results("trial", Path())  # takes the notes on what is redundant
        trial(Training.of(clean, settings).without_redundant(unread, "The trial"))
        return True
    return False


def mildest_step(training: Training, trials: Mapping[str, Trial]) -> NextStep | None:
    """The first change under which some of the trials pass. Their keys say what each would give."""
    for clean, settings, line, price, excludes, helps_all in _changes(training):
        if gained := [gain for gain, trial in trials.items() if passes(trial, clean, settings)]:
            return NextStep(f"{listed(gained)} {price}", line, helps_all, list(excludes))
    return None


def _changes(training: Training) -> Iterator[Change]:
    clean, settings, sample = training.clean, training.settings, training.sample
    copies = training.label_copies()
    if 0 < len(copies) <= MOST_LISTED and len(copies) < len(training.variables) and not settings["variables"]:
        without = replace(clean, values=clean.values.drop(columns=copies))
        price = f"without {names(training.shown(copies), 6)}"
        yield Change(without, settings, config_line("exclude", copies), price, tuple(copies), helps_all=True)
    for most_tied in (1, 0.5):
        kept = _varying(training, most_tied)
        if len(training.variables) / 2 <= len(kept) < len(training.variables) and len(kept) <= MOST_LISTED:
            tied = tuple(name for name in training.variables if name not in kept)
            line = config_line("discriminant", {"variables": kept})
            price = f"without {names(training.shown(tied), 6)}, tied within a group"
            yield Change(clean, {**settings, "variables": kept}, line, price, tied)
    small = sample.counts < 2 * (len(training.variables) + 1)
    missing, group = clean.source.missing or {}, str(clean.source.group)
    names_groups = not isinstance(settings["priors"], str) or settings["positive"]
    if not isinstance(missing, Mapping) or names_groups:  # the line would clash with these settings
        return
    if 0 < sample.counts[small].sum() <= MOST_SET_ASIDE * len(sample.rows) and (~small).sum() > 1:
        labels = sample.groups[small].tolist()
        line = config_line("missing", {**missing, group: [*missing.get(group, []), *labels]})
        price = f"without the smallest {'group' if len(labels) == 1 else 'groups'}"
        yield Change(_without_groups(clean, labels), settings, line, price)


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
