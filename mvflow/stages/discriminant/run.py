"""The discriminant rules on all chosen variables, and their error rates."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.models.model import Model
from mvflow.progress import tracked
from mvflow.report.section import NextStep
from mvflow.stages.classify import Published, publish
from mvflow.stages.discriminant import remedies
from mvflow.stages.discriminant.defaults import usual_rules
from mvflow.stages.discriminant.drawing import draw_errors, draw_rules
from mvflow.stages.discriminant.section import section
from mvflow.stages.discriminant.validate import Validation, validate
from mvflow.stages.error_rates import error_numbers, error_table, write_details
from mvflow.stages.new_data import NewData, read_new_data
from mvflow.stages.results import Results
from mvflow.stages.training import Training
from mvflow.stats.core.advice import too_few_in_groups
from mvflow.stats.core.catalog import Spec, name_of
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.monitoring.monitor import fit_monitor
from mvflow.tables.store import load_clean
from mvflow.words import capital, rule_phrase

KEYS = ["rule", "scheme"]


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    training = Training.of(load_clean(inputs["clean"]), settings).without_redundant(out, "Each rule")
    new = read_new_data(inputs, settings, training.clean, training.variables)  # first, as a fault in it stops the run
    if new:
        new.tell(out)
    specs = settings["rules"] or usual_rules(training.sample, out)
    fits = _fit(specs, training, out)
    validation = validate(fits, training.sample, settings, out)
    published = {
        name: publish(name, fit, training, new, out) for name, fit in tracked(fits.items(), "saving the rules")
    }
    for name, rule in published.items():
        _summarise(name, rule, validation, training, out)
    if validation.rates:
        _write_errors(validation, published, training, out)
        draw_errors(validation, published, out)
    if fits:
        _write_predictions(published, validation, training, out)
        _note_first(next(iter(published.values())), validation, training, out)
        draw_rules(training, fits, out)
    out.section = section(training, published, validation, new)
    out.section.next_step = _next_step(specs, published, validation, training, new)


def _fit(specs: Sequence[Spec], training: Training, out: Results) -> dict[str, FittedRule]:
    fits = {}
    for spec in tracked(specs, "fitting the rules"):
        rule = training.rule(spec)
        subject = rule_phrase(rule.title)
        with out.attempt(subject, output=f"models/{rule.name}.json"):
            fit = fits[rule.name] = rule.fit(training.sample)
            said = [remark for step in fit.setup.steps for remark in step.remarks()]  # the same for every rule
            for remark in fit.remarks():
                out.note("info", rule.name, remark if remark in said else f"{capital(rule.title)}: {remark}")
            if advice := too_few_in_groups(training.sample, rule.advised_rows, capital(subject)):
                out.note("info", rule.name, advice)
    return fits


def _note_first(rule: Published, validation: Validation, training: Training, out: Results) -> None:
    """What all rules share, and what a reader of the quoted error must know."""
    for remark in rule.model.monitor.remarks() if rule.model.monitor and rule.classified else ():
        out.note("info", "Unusual rows", remark)
    for error in filter(None, [validation.answer, rule.test]):
        for remark in error.remarks():
            out.note("advice", "Errors", remark)
    if training.sample.table.has_gaps:
        out.table("imputed", rule.fit.imputed(training.rows.x))


def _write_predictions(
    published: Mapping[str, Published], validation: Validation, training: Training, out: Results
) -> None:
    monitor, ready = fit_monitor(training.sample, training.settings["alpha"]), training.sample.prepared().table
    outside = {"outside_all_regions": monitor.outside(ready)} if monitor else {}  # the same for every rule
    for name, rule in published.items():
        predictions = Model(rule.fit).classify(training.rows.x).drop(columns="incomplete").assign(**outside)
        predictions["predicted"] = pd.Categorical(predictions["predicted"])  # quicker to write than text
        for (of, scheme), error in validation.rates.items():
            if of == name and scheme != "apparent":
                predictions[f"predicted_{scheme}"] = error.allocated
        out.table(f"{name}/predictions", training.labelled(predictions))


def _summarise(name: str, rule: Published, validation: Validation, training: Training, out: Results) -> None:
    own = {scheme: error for (of, scheme), error in validation.rates.items() if of == name}
    out.summary.setdefault("rules", {})[name] = {
        "folds": validation.folds,
        "priors": training.priors_of(rule.fit.rule),
        "baseline": 1 - training.sample.priors.max(),
        "weighted": {scheme: error.weighted_rate for scheme, error in own.items()},
    }
    if own:
        out.summary.setdefault("discriminant", {})[name] = {scheme: error.rate for scheme, error in own.items()}
    if rule.test:
        out.summary.setdefault("test", {})[name] = error_numbers(rule.test)


def _write_errors(validation: Validation, published: Mapping[str, Published], training: Training, out: Results) -> None:
    rates = validation.rates | {(name, "test"): rule.test for name, rule in published.items() if rule.test}
    table = error_table(rates, KEYS)
    table.insert(7, "priors", [training.priors_of(published[name].fit.rule) for name, _ in rates])
    out.table("errors", table)
    write_details(rates, KEYS, "errors_by_group", "confusion", out)
    if answer := validation.answer:
        about = {"rule": answer.rule.name, "scheme": answer.scheme, "variables": training.variables}
        out.summary["answer"] = about | error_numbers(answer)
        if answer.positive is not None:
            out.summary["answer"]["positive"] = answer.positive
            measures = {key: error.diagnostics for key, error in rates.items() if key[1] in (answer.scheme, "test")}
            out.table("diagnostics", pd.concat(measures, names=KEYS))


def _next_step(
    specs: Sequence[Spec],
    published: Mapping[str, Published],
    validation: Validation,
    training: Training,
    new: NewData | None,
) -> NextStep | None:
    validated = {name for name, scheme in validation.rates if scheme != "apparent"}
    if training.settings["schemes"] == ["apparent"]:
        validated = set(published)
    working = [spec for spec in specs if name_of(spec) in validated]
    if new and working and published[name_of(working[0])].classified["new_data"]["incomplete"].mean() > 0.1:
        return remedies.for_new_rows(training, working[0], new)
    failed = [spec for spec in specs if spec not in working]
    if failed:
        return remedies.for_rules(training, failed, working)
    return remedies.for_errors(training, working, validation)
