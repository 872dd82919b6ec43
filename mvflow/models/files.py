"""A model's JSON file."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow import __version__
from mvflow.errors import InputError, UnavailableError
from mvflow.models.checks import is_sound
from mvflow.models.encoding import fields_from_json, from_json, to_json
from mvflow.models.model import Model
from mvflow.phrases import quoted
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.discriminant.base import FittedRule, Setup
from mvflow.stats.discriminant.fit import make_rule
from mvflow.stats.monitoring.metric import Metric
from mvflow.stats.monitoring.monitor import Monitor
from mvflow.stats.monitoring.region import OrdinaryRegion
from mvflow.stats.prepare.training import FITTED_STEPS
from mvflow.tables.source import Source

FORMAT = 2
STEP_KINDS = {step: kind for kind, step in FITTED_STEPS.items()}


def save_model(model: Model | FittedRule, path: str | Path) -> None:
    """Write a model as JSON, which `load_model` and `mvflow predict` read.

    Parameters
    ----------
    model : Model or FittedRule
        The result of `fit_model` or `discriminant`. The latter has no regions, so it cannot flag unusual rows.
    path : str or pathlib.Path

    Returns
    -------
    None
        A file that is already there is replaced only once the new one is whole.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.save_model(mvflow.fit_model(x, species), "penguins.json")
    """
    model = model if isinstance(model, Model) else Model(model)
    if nested := [name for name in model.variables if isinstance(name, tuple)]:
        raise InputError(f"A saved model's variables must be named by text or numbers. Rename {quoted(nested)}.")
    content = {
        "format": FORMAT,
        "mvflow": __version__,
        **(_rule_content(model.rule) if model.rule else {"rule": None}),
        "transforms": model.transforms,
        "source": model.source,
        "monitor": model.monitor,
    }
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, default=to_json)
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.unfinished")  # a full disk must not cost the old model
    try:
        unfinished.write_text(text + "\n", encoding="utf-8")
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def load_model(path: str | Path) -> Model:
    """Read a model that a run or `save_model` wrote, with this or any earlier version.

    Parameters
    ----------
    path : str or pathlib.Path

    Returns
    -------
    Model

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.save_model(mvflow.fit_model(x, species), "penguins.json")
    >>> mvflow.load_model("penguins.json").variables
    ['bill_len', 'bill_dep', 'flipper_len', 'body_mass']
    """
    try:
        content = json.loads(Path(path).read_bytes())
        if "unavailable" in content:  # a run leaves this in place of a model that it could not fit
            raise UnavailableError(f"'{path}' holds no model. {content['unavailable']}")
        if content["format"] > FORMAT:
            raise InputError(f"The model '{path}' has format {content['format']}. Upgrade mvflow to open it.")
        model = _read_format_1(content) if content["format"] == 1 else _read(content)
        if not is_sound(model):
            raise ValueError("The model's parts do not agree.")
        return model
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model '{path}': {error.strerror}.") from None
    except ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError:
        raise InputError(
            f"'{path}' is not a model that mvflow saved, or it is damaged. A run stores its models in models/ folders."
        ) from None


def _read(content: dict[str, Any]) -> Model:
    rule = None if content["rule"] is None else _read_rule(content)
    monitor = from_json(content["monitor"], Monitor | None)
    return Model(rule, monitor, content["transforms"], Source(**content["source"]))


def _read_format_1(content: dict[str, Any]) -> Model:
    """Its rules had no parameters or steps, and its regions were plain ellipsoids."""
    added = {"parameters": {}, "weights": content["priors"], "steps": [], "columns": content["variables"]}
    rule = _read_rule(content | added)
    alphas = [region["alpha"] for region in content["regions"] if region]
    regions = [_format_1_region(region) if region else None for region in content["regions"]]
    monitor = Monitor(rule.variables, rule.groups, alphas[0], regions) if alphas else None
    return Model(rule, monitor, content["transforms"], Source(**content["source"]))


def _format_1_region(region: dict[str, Any]) -> OrdinaryRegion:
    return OrdinaryRegion(Metric.of(from_json(region["scatter"], Scatter)), region["cutoff"])


def _rule_content(fitted: FittedRule) -> dict[str, Any]:
    rule, setup = fitted.rule, fitted.setup
    if rule.name not in RULES.names:
        raise InputError(f"Only mvflow's own rules can be saved as JSON, and {rule.title} is not one of them.")
    parameters = rule.parameters()
    return {
        "rule": rule.name,
        "estimator": parameters.pop("estimator", "classical"),
        "parameters": parameters,
        "groups": setup.groups,
        "priors": setup.priors,
        "weights": setup.weights,
        "positive": setup.positive,
        "variables": setup.variables,
        "columns": setup.columns,
        "steps": [{"kind": STEP_KINDS[type(step)], "fit": step} for step in setup.steps],
        "fit": {field.name: getattr(fitted, field.name) for field in fields(fitted) if field.name != "setup"},
    }


def _read_rule(content: dict[str, Any]) -> FittedRule:
    rule = make_rule({"name": content["rule"], **content["parameters"]}, content["estimator"])
    variables, groups = pd.Index(content["variables"]), pd.Index(content["groups"], name="group")
    priors, weights = (from_json(content[key], np.ndarray) for key in ("priors", "weights"))
    steps = tuple(from_json(step["fit"], FITTED_STEPS[step["kind"]]) for step in content["steps"])
    setup = Setup(rule, variables, steps, pd.Index(content["columns"]), groups, priors, weights, content["positive"])
    return rule.fitted(setup, **fields_from_json(content["fit"], rule.fitted))
