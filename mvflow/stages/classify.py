"""What the discriminant and selection stages both do with a fitted rule."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import InputError
from mvflow.models.files import save_model
from mvflow.models.model import Model, jackknife_regions
from mvflow.stages.inputs import Inputs
from mvflow.stages.results import Results
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.catalog import Spec
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule, Rule
from mvflow.stats.validation.result import ErrorRate


def configured_rule(spec: Spec, data: Inputs, sample: Sample) -> Rule:
    """A rule of the config. A robust one that names no estimator has that of the robust stage."""
    return RULES.make(spec).with_default_estimator(data.estimator).chosen_for(sample)


def describe_priors(rule: Rule, priors: Any) -> str:
    given = priors if isinstance(priors, str) else "given"
    return {"given": given, "sample": "sample proportions", "none": "none"}[rule.prior_source]


def error_row(error: ErrorRate) -> dict[str, float]:
    low, high = error.interval
    counts = {"rows": error.rows, "errors": error.errors, "rate": error.rate, "low": low, "high": high}
    return counts | {"weighted_rate": error.weighted_rate, "baseline": error.baseline}


def confusion_counts(error: ErrorRate) -> pd.DataFrame:
    """The confusion matrix with a line for each cell that has rows."""
    counts = error.confusion.stack()
    return counts[counts > 0].to_frame("rows")


def publish(
    name: str,
    rule: FittedRule,
    sample: Sample,
    data: Inputs,
    inputs: Mapping[str, Path],
    settings: Mapping[str, Any],
    out: Results,
) -> Model:
    """Save the rule, write its tables, and classify the unlabelled and new rows. Returns it for clean rows."""
    transforms = {column: how for column, how in data.clean.transforms.items() if column in rule.variables}
    model = Model(rule, jackknife_regions(sample, settings["alpha"]), transforms, data.clean.source)
    save_model(model, out.path(f"models/{name}.json"))
    for table_name, table in rule.tables().items():
        out.table(f"{name}/{table_name}", table)
    for remark in rule.remarks():
        out.note("info", name, remark)
    if "new_data" in inputs:
        out.table(f"{name}/new_data", _classify_new(model, inputs["new_data"], settings, out))
    model = replace(model, transforms={})
    if len(data.clean.unlabelled):
        out.table(f"{name}/unlabelled", model.classify(data.clean.unlabelled))
    return model


def _classify_new(model: Model, path: Path, settings: Mapping[str, Any], out: Results) -> pd.DataFrame:
    options = settings["new_reading"] | {"encoding": settings["new_reading"]["encoding"] or settings["encoding"]}

    def say(message: str) -> None:
        message = _for_new_rows(message, options)  # every rule reads the file again, and once is enough to say it
        if out.stage == "discriminant" and all(note["message"] != message for note in out.notes):
            out.note("advice", "New rows", message)

    try:
        return model.classify_file(path, say=say, **options)
    except InputError as error:
        raise InputError(f"In 'new_data': {_for_new_rows(str(error), options)}") from None


def _for_new_rows(message: str, keys: Iterable[str]) -> str:
    """The reader's message, naming the settings that apply to new rows."""
    return re.sub(f"`(?=({'|'.join(keys)})[`:])", "`new_reading.", message)
