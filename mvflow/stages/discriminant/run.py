"""The discriminant rules on all chosen variables, and their error rates."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.stages.classify import configured_rule, confusion_counts, describe_priors, error_row, publish
from mvflow.stages.discriminant.figures import draw_errors, draw_rules
from mvflow.stages.inputs import load_inputs
from mvflow.stages.results import Results
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.advice import too_few_in_groups
from mvflow.stats.core.catalog import name_of
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.validation.allocation import allocate_all
from mvflow.stats.validation.folds import Scheme
from mvflow.stats.validation.result import ErrorRate
from mvflow.words import SCHEMES, capital, rule_phrase

log = logging.getLogger("mvflow")

USUAL_RULES = ["lda", "qda", "robust_lda", "robust_qda", "distance"]
QUICK_BLOCK_REFITS = 500  # up to this many blocks, a classical Gaussian rule leaves each out unasked

Errors = dict[tuple[str, str], ErrorRate]  # by rule and scheme


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    data = load_inputs(inputs)
    sample = data.invertible(data.subset(settings["variables"]), out, "Each rule")
    sample = sample.weighted(settings["priors"], settings["positive"])
    rules: dict[str, FittedRule] = {}
    for spec in settings["rules"] or USUAL_RULES + ["logistic"] * (len(sample.groups) == 2):
        name = name_of(spec)
        log.info("fitting %s", name)
        with out.attempt(rule_phrase(RULES.make(name).title)):
            rules[name] = configured_rule(spec, data, sample).fit(sample)
    errors = _validate(rules, sample, settings, out)
    folds = Scheme("kfold", settings["folds"]).count(sample)
    for name, rule in rules.items():
        log.info("writing the results of %s", name)
        model = publish(name, rule, sample, data, inputs, settings, out)
        predictions = model.classify(data.clean.x).drop(columns="incomplete")
        for (of, scheme), error in errors.items():
            if of == name and scheme != "apparent":
                predictions[f"predicted_{scheme}"] = error.allocated
        out.table(f"{name}/predictions", data.labelled(predictions))
        if rule.rule.advised_rows:
            out.advise(
                name, too_few_in_groups(sample, rule.rule.advised_rows, capital(rule_phrase(RULES.make(name).title)))
            )
        out.summary.setdefault("rules", {})[name] = {
            "folds": folds,
            "priors": describe_priors(rule.rule, settings["priors"]),
            "baseline": 1 - sample.priors.max(),
            "weighted": {scheme: error.weighted_rate for (of, scheme), error in errors.items() if of == name},
        }
        out.details.setdefault("rules", {})[name] = {"tables": list(rule.tables())}
    out.details |= {"variables": sample.table.names.tolist(), "folds": folds}
    if errors:
        _write_errors(errors, out)
        draw_errors(errors, sample, out)
    if rules:
        draw_rules(data, sample, rules, settings, out)


def _validate(rules: dict[str, FittedRule], sample: Sample, settings: Mapping[str, Any], out: Results) -> Errors:
    errors = {}
    refit_loo = settings["refit_loo"] or not {"kfold", "holdout"} & set(settings["schemes"])  # else no fair error
    for name in settings["schemes"]:
        scheme = Scheme(name, settings["folds"], settings["holdout"], settings["seed"])
        methods = {of: rule.rule for of, rule in rules.items()}
        if name == "loo" and not refit_loo:
            quick = sample.blocks is None or scheme.count(sample) <= QUICK_BLOCK_REFITS
            methods = {of: method for of, method in methods.items() if quick and method.has_closed_form}
        outcomes = allocate_all(list(methods.values()), sample, scheme, progress=True)
        for (of, method), outcome in zip(methods.items(), outcomes, strict=True):
            if isinstance(outcome, UnavailableError):
                out.unavailable(f"the {SCHEMES[name]} error of {rule_phrase(method.title)}", outcome)
            else:
                errors[of, name] = ErrorRate(name, method, sample, outcome)
    return {(of, name): errors[of, name] for of in rules for name in settings["schemes"] if (of, name) in errors}


def _write_errors(errors: Errors, out: Results) -> None:
    keys = ["rule", "scheme"]
    for (rule, scheme), error in errors.items():
        out.summary.setdefault("discriminant", {}).setdefault(rule, {})[scheme] = error.rate
    rows = [error_row(error) | {"priors": out.summary["rules"][of]["priors"]} for (of, _), error in errors.items()]
    out.table("errors", pd.DataFrame(rows, pd.MultiIndex.from_tuples(errors, names=keys)))
    out.table("errors_by_group", pd.concat({key: error.by_group for key, error in errors.items()}, names=keys))
    out.table("confusion", pd.concat({key: confusion_counts(error) for key, error in errors.items()}, names=keys))
