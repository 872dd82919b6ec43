"""Variable selection for each rule and direction, with the nested error of the selected rule."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.plots.selection import frequency_plot, paths_plot
from mvflow.stages.classify import configured_rule, confusion_counts, describe_priors, error_row, publish
from mvflow.stages.inputs import load_inputs, without_redundant
from mvflow.stages.results import Results
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.catalog import name_of
from mvflow.stats.selection.nested import NestedError, run_nested
from mvflow.stats.selection.select import Selection, make_plan, run_selection
from mvflow.words import capital, rule_phrase

SEARCH_SETTINGS = ("criterion", "weights", "max_variables", "folds", "holdout", "seed")
KEYS = ["rule", "direction"]


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    data = load_inputs(inputs)
    force = data.sample.table.names[data.positions(settings["force"])].tolist()
    sample = data.subset(settings["variables"]).weighted(settings["priors"], settings["positive"])
    if absent := [name for name in force if name not in sample.table.names]:
        raise InputError(f"`selection.force` has {quoted(absent)}, which `discriminant.variables` lacks. Add it there.")
    samples = dict.fromkeys(settings["directions"], sample)
    if "backward" in samples:  # forced variables go first, so that another is the redundant one
        ordered = sample.columns(sample.table.positions([*force, *sample.table.names]))
        samples["backward"] = without_redundant(ordered, out, "Backward selection")
    selections: dict[tuple[str, str], Selection] = {}
    nested: dict[tuple[str, str], NestedError] = {}
    for spec in settings["rules"]:
        rule, arguments = name_of(spec), {key: settings[key] for key in SEARCH_SETTINGS}
        for direction, sample in samples.items():
            key, subject = (rule, direction), f"{direction} selection for {rule_phrase(RULES.make(spec).title)}"
            with out.attempt(subject):
                plan = make_plan(sample, configured_rule(spec, data, sample), direction, force=force, **arguments)
                selection = run_selection(plan, sample)
                chosen = sample.columns(sample.table.positions(selection.selected))
                publish("_".join(key), plan.rule.fit(chosen), chosen, data, inputs, settings, out)
                selections[key] = selection
                out.details.setdefault("schemes", {})[rule] = plan.scheme.name
                _note_ineligible(selection, subject, out)
                if settings["nested"]:
                    with out.attempt(f"the nested error of {subject}"):
                        nested[key] = run_nested(plan, sample)
                summary = _summary(selection, nested.get(key), describe_priors(plan.rule, settings["priors"]))
                out.summary.setdefault("selection", {}).setdefault(rule, {})[direction] = summary
    if selections:
        _write_paths(selections, out)
        _draw(selections, nested, settings["weights"] == "priors", out)
    if nested:
        _write_nested(nested, out)


def search_name(rule: str, direction: str) -> str:
    return f"{capital(RULES.make(rule).title)}, {direction}"


def _summary(selection: Selection, nested: NestedError | None, priors: str) -> dict[str, Any]:
    summary = {"selected": selection.selected, "criterion": selection.criterion, "priors": priors}
    if nested:
        return summary | {"nested": nested.rate, "nested_weighted": nested.weighted_rate, "baseline": nested.baseline}
    return summary


def _note_ineligible(selection: Selection, subject: str, out: Results) -> None:
    if selection.ineligible:
        out.note(
            "info",
            subject,
            f"In {subject}, {quoted(selection.ineligible)} could not be fitted at some step, and had to be passed "
            f"over. The cause for the first: {selection.ineligible_cause}",
        )


def _write_paths(selections: dict[tuple[str, str], Selection], out: Results) -> None:
    paths = {
        key: selection.path.assign(variables=selection.path["variables"].map(", ".join)).set_index("size")
        for key, selection in selections.items()
    }
    out.table("paths", pd.concat(paths, names=KEYS))


def _write_nested(nested: dict[tuple[str, str], NestedError], out: Results) -> None:
    rows = [error_row(error) for error in nested.values()]
    out.table("nested", pd.DataFrame(rows, pd.MultiIndex.from_tuples(nested, names=KEYS)))
    out.table("nested_by_group", pd.concat({key: error.by_group for key, error in nested.items()}, names=KEYS))
    out.table("nested_confusion", pd.concat({key: confusion_counts(e) for key, e in nested.items()}, names=KEYS))
    frequency = pd.concat({key: error.frequency for key, error in nested.items()}, names=[*KEYS, "variable"])
    out.table("frequency", frequency.to_frame())


def _draw(
    selections: dict[tuple[str, str], Selection],
    nested: dict[tuple[str, str], NestedError],
    weighted: bool,
    out: Results,
) -> None:
    paths = {search_name(*key): selection.path for key, selection in selections.items()}
    errors = {search_name(*key): error.weighted_rate if weighted else error.rate for key, error in nested.items()}
    out.figure("paths", paths_plot(paths, errors, "Weighted error rate" if weighted else "Overall error rate"))
    if nested:
        out.figure("frequency", frequency_plot({search_name(*key): e.frequency for key, e in nested.items()}))
