"""The figures of the discriminant stage, and the tables that only they use."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import pandas as pd

from mvflow.plots.discriminant import axes_plot, confusion_plot, density_plot, errors_plot, response_plot
from mvflow.plots.points import bulk_limits
from mvflow.stages.classify import error_row
from mvflow.stages.inputs import Inputs
from mvflow.stages.results import Results
from mvflow.stats.core.limits import MAX_PAIRWISE_ROWS
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import is_noise
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.discriminant.rules.density import Density, DensityFit
from mvflow.stats.discriminant.rules.lda import LinearFit
from mvflow.stats.discriminant.rules.logistic import LogisticFit
from mvflow.stats.validation.result import ErrorRate
from mvflow.tables.transforms import transformed_name
from mvflow.words import capital, preferred_scheme, rule_name, scheme_name

GRID_POINTS = 400


def draw_errors(errors: Mapping[tuple[str, str], ErrorRate], sample: Sample, out: Results) -> None:
    table = pd.DataFrame([{"rule": of, "scheme": name} | error_row(e) for (of, name), e in errors.items()])
    out.figure("errors", errors_plot(table, 1 - sample.counts.max() / sample.counts.sum(), out.details["folds"]))
    scheme = preferred_scheme(table["scheme"])
    rules = [rule for rule, name in errors if name == scheme]
    if len(sample.groups) > 8:  # each matrix then takes half a page
        rules = sorted(rules, key=lambda rule: errors[rule, scheme].rate)[:2]
    how = scheme_name(scheme, out.details["folds"])
    out.figure(
        "confusion", confusion_plot({f"{capital(rule_name(r))}, {how}": errors[r, scheme].confusion for r in rules})
    )


def draw_rules(
    data: Inputs, sample: Sample, rules: dict[str, FittedRule], settings: Mapping[str, Any], out: Results
) -> None:
    scores = {}
    for name, rule in rules.items():
        if isinstance(rule, LinearFit) and len(rule.singular_values):
            table, squares = rule.transform(data.clean.x), rule.singular_values**2
            out.table(f"{name}/scores", data.labelled(table))
            titles = {axis: f"{axis} ({share:.0%})" for axis, share in (squares / squares.sum()).items()}
            fit = "classical" if rule.rule.has_closed_form else "robust"
            scores[fit] = table.rename(columns=titles) if len(titles) > 1 else table
        if isinstance(rule, LogisticFit):
            _draw_response(data, name, rule, settings["slices"], out)
    if scores:
        out.figure("axes", axes_plot(dict(sorted(scores.items())), data.clean.groups))
    with out.attempt("the figure of group densities"):
        variable = settings["density_variable"] or _most_separating(sample)
        densities = _densities(data.subset([variable]), settings["priors"], out)
        densities.index.name = transformed_name(densities.index.name, data.clean.transforms)
        out.table("densities", densities)
        out.figure("densities", density_plot(densities))


def _draw_response(data: Inputs, name: str, rule: LogisticFit, count: int, out: Results) -> None:
    x, groups, one = data.clean.x, data.clean.groups, rule.setup.positive
    esp, slices = rule.esp(x), rule.slices(x, groups, count)
    out.details["rules"][name] |= {"positive": rule.positive, "firth": bool(rule.firth)}
    out.table(f"{name}/esp", data.labelled(esp.to_frame()))
    out.table(f"{name}/slices", slices)
    labels = rule.groups[1 - one], rule.groups[one]
    out.figure("response", response_plot(esp.to_numpy(), np.asarray(groups == rule.positive), slices, labels))


def _most_separating(sample: Sample) -> str:
    """The variable with the largest one-way F, among those that vary in every group."""
    means = np.array([group.mean for group in sample.moments])
    squares = np.array([group.products.diagonal() for group in sample.moments])
    between = sample.counts @ (means - np.average(means, axis=0, weights=sample.counts)) ** 2
    varies = ~is_noise(np.sqrt(squares / sample.counts[:, None]), means).any(axis=0)
    ratios = np.divide(between, squares.sum(axis=0), out=np.full(len(between), -1.0), where=varies)
    return sample.table.names[ratios.argmax()]


def _densities(sample: Sample, priors: Any, out: Results) -> pd.DataFrame:
    """Prior × density by group, on a grid over the sample's one variable."""
    sample, values = sample.weighted(priors), sample.table.x[:, 0]
    if len(values) > MAX_PAIRWISE_ROWS:
        most = out.details["density_rows"] = MAX_PAIRWISE_ROWS // len(sample.groups)
        random = np.random.default_rng(0)
        sample = sample.only([np.sort(random.permutation(rows)[:most]) for rows in sample.members])
    rule = cast(DensityFit, Density().fit(sample))
    low, high = bulk_limits([values[rows] for rows in sample.members])
    grid = np.linspace(low - 0.05 * (high - low), high + 0.05 * (high - low), GRID_POINTS)
    densities = np.exp(rule.log_densities(grid[:, None])).T * sample.priors
    return pd.DataFrame(densities, pd.Index(grid, name=sample.table.names[0]), sample.groups)
