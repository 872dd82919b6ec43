"""Variable selection for each rule and direction, with the nested error of the selected rule."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.plots.selection import frequencies, paths
from mvflow.stages.classify import publish
from mvflow.stages.error_rates import error_numbers, error_table, write_details
from mvflow.stages.inputs import shown_names
from mvflow.stages.new_data import read_new_data
from mvflow.stages.results import Results
from mvflow.stages.selection.remedy import for_search
from mvflow.stages.selection.section import Search, section
from mvflow.stages.training import Training
from mvflow.stats.discriminant.base import FittedRule, Rule
from mvflow.stats.selection.defaults import why_useless
from mvflow.stats.selection.nested import NestedError, choose_in_folds, tested_choices
from mvflow.stats.selection.plan import Plan, make_plan
from mvflow.stats.selection.select import Selection, run_selection
from mvflow.tables.store import load_clean
from mvflow.words import capital, rule_phrase

SEARCH_SETTINGS = ("criterion", "weights", "max_variables", "folds", "holdout", "seed", "whole_path")
KEYS = ["rule", "direction"]


class _Found(NamedTuple):
    plan: Plan
    selection: Selection
    fit: FittedRule


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    training = Training.of(load_clean(inputs["clean"]), settings)
    force = training.columns(settings["force"])
    if absent := [name for name in force if name not in training.variables]:
        raise InputError(f"`selection.force` has {quoted(absent)}, which `discriminant.variables` lacks. Add it there.")
    wanted = _worth_running(training, out)
    starts = dict.fromkeys(settings["directions"], training)
    if any(direction == "backward" for _, direction in wanted):
        # Forced variables go first, so that another is the redundant one.
        starts["backward"] = training.only([*force, *training.variables]).without_redundant(out, "Backward selection")
    found = []
    for rule, direction in wanted:
        with out.attempt(_subject(rule, direction), output=f"models/{rule.name}_{direction}.json"):
            found.append(_search(rule, direction, force, starts[direction], out))
    needed = list(dict.fromkeys(name for search in found for name in search.fit.variables))
    new = read_new_data(inputs, settings, training.clean, needed) if found else None
    # Saving a rule copies its columns, so that is over before the nested errors take their memory.
    published = [
        publish(f"{plan.rule.name}_{plan.direction}", fit, training.only(fit.variables), new, out)
        for plan, _, fit in found
    ]
    nested = _nested([search.plan for search in found], starts, out) if settings["nested"] else {}
    searches = [
        Search(plan, selection, rule, nested.get((plan.rule.name, plan.direction)))
        for (plan, selection, _), rule in zip(found, published, strict=True)
    ]
    if searches:
        _write(searches, training, out)
    out.section = section(searches, training)
    whole = {search.key for search in searches if search.nested or not settings["nested"]}
    if lacking := [(rule, direction) for rule, direction in wanted if (rule.name, direction) not in whole]:
        plan_for = partial(_plan, *lacking[0], force)
        out.section.next_step = for_search(training, _subject(*lacking[0]), plan_for, inputs["discriminant"])


def _subject(rule: Rule, direction: str) -> str:
    return f"{direction} selection for {rule_phrase(rule.title)}"


def _worth_running(training: Training, out: Results) -> list[tuple[Rule, str]]:
    """The searches of the settings, less those that the table's shape makes useless, unless that is all of them."""
    settings = training.settings
    searches = [(training.rule(spec), direction) for spec in settings["rules"] for direction in settings["directions"]]
    reasons = {search: why_useless(*search, training.sample) for search in searches}
    if settings["whole_path"] or all(reasons.values()):
        return searches
    for (rule, direction), reason in reasons.items():
        if reason:
            subject = _subject(rule, direction)
            message = f"{capital(subject)} was left out. {reason} To run it, set `selection.whole_path`."
            out.note("info", subject, message)
            out.causes[f"models/{rule.name}_{direction}.json"] = message
    return [search for search in searches if not reasons[search]]


def _plan(rule: Rule, direction: str, force: list[str], training: Training) -> Plan:
    settings = {key: training.settings[key] for key in SEARCH_SETTINGS}
    return make_plan(training.sample, rule, direction, force=force, **settings)


def _search(rule: Rule, direction: str, force: list[str], training: Training, out: Results) -> _Found:
    subject = _subject(rule, direction)
    plan = _plan(rule, direction, force, training)
    selection = run_selection(plan, training.sample)
    fit = rule.fit(training.only(map(str, selection.selected)).sample)
    for remark in [*selection.remarks(), *fit.remarks()]:
        out.note("info", subject, f"{capital(subject)}: {remark.replace('`whole_path`', '`selection.whole_path`')}")
    return _Found(plan, selection, fit)


def _nested(plans: list[Plan], starts: Mapping[str, Training], out: Results) -> dict[tuple[str, str], NestedError]:
    """By rule and direction. Searches that start from the same variables go through the folds together."""
    errors = {}
    for sample in dict.fromkeys(starts[plan.direction].sample for plan in plans):
        alike = [plan for plan in plans if starts[plan.direction].sample is sample]
        for plan, choices in zip(alike, choose_in_folds(alike, sample), strict=True):
            with out.attempt(f"the nested error of {_subject(plan.rule, plan.direction)}"):
                errors[plan.rule.name, plan.direction] = tested_choices(plan, sample, choices)
    return errors


def _write(searches: list[Search], training: Training, out: Results) -> None:
    for search in searches:
        rule, direction = search.key
        out.summary.setdefault("selection", {}).setdefault(rule, {})[direction] = _summary(search, training)
    tables = {search.key: search.selection.path.set_index("size") for search in searches}
    out.table("paths", pd.concat(tables, names=KEYS))
    tested = {search.title: search.nested for search in searches if search.nested}
    selections = {search.title: search.selection for search in searches}
    out.figure("paths", paths(selections, tested, weighted=training.settings["weights"] == "priors"))
    if nested := {search.key: search.nested for search in searches if search.nested}:
        out.table("nested", error_table(nested, KEYS))
        write_details(nested, KEYS, "nested_by_group", "nested_confusion", out)
        frequency = pd.concat({key: error.frequency for key, error in nested.items()}, names=[*KEYS, "variable"])
        out.table("frequency", frequency.to_frame())
        out.figure("frequency", frequencies(tested, shown_names(training.clean)))


def _summary(search: Search, training: Training) -> dict[str, Any]:
    selection, nested = search.selection, search.nested
    summary: dict[str, Any] = {
        "selected": selection.selected,
        "criterion": selection.criterion,
        "priors": training.priors_of(search.plan.rule),
    }
    if nested:
        summary |= {"nested": nested.rate, "nested_low": nested.interval[0], "nested_high": nested.interval[1]}
        summary |= {"nested_weighted": nested.weighted_rate, "baseline": nested.baseline}
        summary["frequency"] = nested.frequency[selection.selected].to_dict()
    if search.published.test:
        summary["test"] = error_numbers(search.published.test)
    return summary
