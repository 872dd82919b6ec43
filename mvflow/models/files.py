"""A model's JSON file."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from mvflow import __version__
from mvflow.errors import InputError
from mvflow.models.encoding import arrays_in, fields_from_json, from_json, to_json
from mvflow.models.model import Model
from mvflow.stats.catalogs import RULES
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.discriminant.base import FittedRule, Setup
from mvflow.stats.discriminant.fit import make_rule
from mvflow.stats.regions import Region
from mvflow.tables.source import Source

FORMAT = 2


def save_model(model: Model | FittedRule, path: str | Path) -> None:
    """Write a model as plain JSON, which `load_model` and `mvflow predict` read.

    Parameters
    ----------
    model : Model or FittedRule
        The result of `fit_model` or `discriminant`. The latter has no regions, so it cannot flag unusual rows.
    path : str or pathlib.Path

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.save_model(mvflow.fit_model(x, species), "penguins.json")
    """
    model = model if isinstance(model, Model) else Model(model)
    content = {
        "format": FORMAT,
        "mvflow": __version__,
        **_rule_content(model.rule),
        "transforms": model.transforms,
        "source": asdict(model.source),
        "regions": [r and {"alpha": r.alpha, "cutoff": r.cutoff, "scatter": r.scatter} for r in model.regions],
    }
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, default=to_json)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text + "\n", encoding="utf-8")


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
        content = json.loads(Path(path).read_bytes(), parse_constant=_refuse_constant)
        if content["format"] > FORMAT:
            raise InputError(f"The model '{path}' has format {content['format']}. Upgrade mvflow to open it.")
        if content["format"] == 1:
            content = _from_format_1(content)
        rule = _read_rule(content)
        regions = [
            r and Region(rule.variables, from_json(r["scatter"], Scatter), "jackknife", r["alpha"], r["cutoff"])
            for r in content["regions"]
        ]
        return Model(rule, regions, content["transforms"], Source(**content["source"]))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model '{path}': {error.strerror}.") from None
    except (LookupError, TypeError, ValueError, RecursionError):
        raise InputError(
            f"'{path}' is not a model that mvflow saved, or it is damaged. "
            "A run stores its models in discriminant/models/ and selection/models/."
        ) from None


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Its rules had no parameters, and its errors were weighted by the rule's own priors."""
    return content | {"parameters": {}, "weights": content["priors"]}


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
        "fit": {field.name: getattr(fitted, field.name) for field in fields(fitted) if field.name != "setup"},
    }


def _read_rule(content: dict[str, Any]) -> FittedRule:
    rule = make_rule({"name": content["rule"], **content["parameters"]}, content["estimator"])
    variables, groups = pd.Index(content["variables"]), pd.Index(content["groups"], name="group")
    priors, weights = (from_json(content[key], np.ndarray) for key in ("priors", "weights"))
    setup = Setup(rule, variables, (), variables, groups, priors, weights, content["positive"])
    values = fields_from_json(content["fit"], rule.fitted)
    fitted = rule.fitted(setup, **values)
    if not (_is_sound(setup) and _fits_its_columns(fitted, list(values.values()))):
        raise ValueError("The model's parts do not agree.")
    return fitted


def _is_sound(setup: Setup) -> bool:
    k = len(setup.groups)
    are_shares = all(
        s.shape == (k,) and (s > 0).all() and np.isclose(s.sum(), 1) for s in (setup.priors, setup.weights)
    )
    return are_shares and setup.groups.is_unique and setup.variables.is_unique and setup.positive in range(k)


def _fits_its_columns(fitted: FittedRule, values: list[Any]) -> bool:
    """Whether a trial row gets a cost for each group. A single column would be broadcast, so its width is sought."""
    width = len(fitted.columns)
    with np.errstate(all="ignore"):
        costs = fitted.costs(np.zeros((1, width)))
    has_width = any(array.shape[-1:] == (width,) for array in arrays_in(values))
    return has_width and costs.shape == (len(fitted.groups), 1) and not np.isnan(costs).any()


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"A model never holds {name}.")
