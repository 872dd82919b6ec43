"""What the discriminant and selection stages both do with a fitted rule."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.models import Model, jackknife_regions, save_model
from mvflow.stages.inputs import Inputs
from mvflow.stages.results import Results, read_record
from mvflow.stats.discriminant.base import Method, Rule
from mvflow.stats.discriminant.names import ROBUST
from mvflow.stats.sample import Sample
from mvflow.stats.validation import ErrorRate


def rule_settings(name: str, data: Inputs, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that make a rule of the config into a method."""
    estimator = data.estimator if name.startswith(ROBUST) else "classical"
    return {"estimator": estimator, "priors": settings["priors"], "positive": settings["positive"]}


def describe_priors(method: Method, priors: Any) -> str:
    given = priors if isinstance(priors, str) else "given"
    return {"given": given, "sample": "sample proportions", "none": "none"}[method.rule.prior_source]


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
    rule: Rule,
    sample: Sample,
    data: Inputs,
    inputs: Mapping[str, Path],
    alpha: float,
    out: Results,
) -> Model:
    """Save the rule, write its tables, and classify the unlabelled and new rows. Returns it for clean rows."""
    transforms = {column: how for column, how in data.clean.transforms.items() if column in rule.variables}
    id_column = read_record(inputs["clean"])["details"]["id"]
    model = Model(rule, jackknife_regions(sample, alpha), transforms, id_column, data.clean.missing)
    save_model(model, out.path(f"models/{name}.json"))
    for table_name, table in rule.tables().items():
        out.table(f"{name}/{table_name}", table)
    for remark in rule.remarks():
        out.note("info", name, remark)
    if "new_data" in inputs:
        out.table(f"{name}/new_data", model.classify_file(inputs["new_data"]))
    model = replace(model, transforms={})
    if len(data.clean.unlabelled):
        out.table(f"{name}/unlabelled", model.classify(data.clean.unlabelled))
    return model
