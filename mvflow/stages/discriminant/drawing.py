"""The figures of the discriminant stage, and the tables of numbers behind them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from mvflow.plots import rule as rule_figures
from mvflow.plots.confusion import confusion
from mvflow.plots.densities import density_curves, density_plot
from mvflow.plots.error_rate import errors
from mvflow.plots.roc import roc
from mvflow.stages.classify import Published
from mvflow.stages.discriminant.validate import Validation
from mvflow.stages.results import Results
from mvflow.stages.training import Training
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.discriminant.densities import most_separating
from mvflow.stats.discriminant.rules.lda import LinearFit
from mvflow.stats.discriminant.rules.logistic import LogisticFit, slice_table
from mvflow.stats.validation.result import ErrorRate
from mvflow.words import capital

MOST_CURVES = 4


def draw_errors(validation: Validation, published: Mapping[str, Published], out: Results) -> None:
    out.figure("errors", errors(list(validation.rates.values()), validation.folds))
    quoted = validation.answer or next(iter(validation.rates.values()))
    title, test = capital(quoted.rule.title), published[quoted.rule.name].test
    both = {title: quoted} | ({f"{title}, test set": test} if test else {})
    out.figure("confusion", confusion(both))
    rivals = {capital(error.rule.title): error for error in validation.under(quoted.scheme).values()}
    scored = [(name, error) for name, error in (both | rivals).items() if error.auc is not None]
    if scored and validation.answer:
        _draw_roc(dict(scored[:MOST_CURVES]), out)


def _draw_roc(rates: Mapping[str, ErrorRate], out: Results) -> None:
    curves = {(error.rule.name, error.scheme): error.roc for error in rates.values()}
    out.table("roc", pd.concat(curves, names=["rule", "scheme", None]))
    out.figure("roc", roc(rates))


def draw_rules(training: Training, fits: Mapping[str, FittedRule], out: Results) -> None:
    x, groups = training.rows.x, training.rows.groups
    linear = {}
    for name, fit in fits.items():
        if isinstance(fit, LinearFit) and len(fit.singular_values):
            scores = fit.transform(x)
            out.table(f"{name}/scores", training.labelled(scores))
            linear[fit.rule.title] = rule_figures.with_shares(fit, scores)
        if isinstance(fit, LogisticFit):
            esp = fit.esp(x)
            slices = slice_table(esp.to_numpy(), np.asarray(groups == fit.positive), training.settings["slices"])
            out.table(f"{name}/esp", training.labelled(esp.to_frame()))
            out.table(f"{name}/slices", slices)
            out.figure("response", rule_figures.response(fit, esp, groups, slices))
    with out.attempt("the figure of discriminant axes"):
        if linear:
            out.figure("axes", rule_figures.discriminant_axes(linear, groups))
        else:
            out.figure("axes", rule_figures.separation(training.sample.excerpt()))
    if variable := _density_variable(training):
        with out.attempt("the figure of group densities"):
            curves = density_curves(variable).rename_axis(training.shown(variable.table.names)[0])
            out.table("densities", curves)
            out.figure("densities", density_plot(curves))


def _density_variable(training: Training) -> Sample | None:
    """The rows that have a value of the variable to draw. Categories alone have no densities."""
    name = training.settings["density_variable"]
    if name is None:
        measured = training.sample.excerpt().prepared().measurements()
        if not len(measured.table.names):
            return None
        name = measured.table.names[most_separating(measured)]
    clean = replace(training.clean, impute=False)
    return Training.of(clean, {**training.settings, "variables": [name]}).sample
