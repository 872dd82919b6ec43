"""Figures of a fitted rule."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.errors import UnavailableError
from mvflow.plots.canvas import styled
from mvflow.plots.densities import density_curves, density_plot
from mvflow.plots.layout import name_axes, panels
from mvflow.plots.points import MAX_POINTS, Points, first_two, jitter, points_note, scatter_figure
from mvflow.plots.style import FAINT, GREEN, INK, Style, series_style, shorten
from mvflow.stats.core.axes import axis_names
from mvflow.stats.core.blocks import project, take_rows
from mvflow.stats.core.diagnosis import robust_scale
from mvflow.stats.core.row_labels import row_labels
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.discriminant.densities import most_separating
from mvflow.stats.discriminant.rules.lda import LDA, LinearFit
from mvflow.stats.discriminant.rules.logistic import LogisticFit


@styled()
def discriminant_axes(scores: Mapping[str, pd.DataFrame], groups: pd.Series | None) -> Figure:
    """The rows on the first two discriminant axes, with a panel for each title."""
    return scatter_figure(first_two(scores), groups)


def separation(sample: Sample) -> Figure:
    """The rows where the groups lie farthest apart: on LDA's axes, or without LDA on those of the groups' centres."""
    ready = replace(sample.prepared(), applied=())  # so that the fit below takes the prepared columns
    try:
        fit = cast(LinearFit, LDA().fit(ready))
    except UnavailableError:
        return discriminant_axes({"axes of the standardised centres": _on_centre_axes(ready)}, row_labels(ready))
    scores = with_shares(fit, fit.transform(ready.table.frame()))
    return discriminant_axes({"linear discriminant axes": scores}, row_labels(ready))


def response(fit: LogisticFit, esp: pd.Series, groups: pd.Series, slices: pd.DataFrame) -> Figure:
    """The response plot of a fit, from its rows' ESP and groups."""
    labels = str(fit.groups[1 - fit.setup.positive]), str(fit.positive)
    return response_plot(esp.to_numpy(), np.asarray(groups == fit.positive), slices, labels)


@styled()
def response_plot(esp: np.ndarray, positive: np.ndarray, slices: pd.DataFrame, labels: tuple[str, str]) -> Figure:
    """The logistic response plot, from each row's ESP and whether it is in group 1.

    `slices` has each slice's `low` and `high` ESP and its `observed` share. `labels` name groups 0 and 1.
    """
    esp, positive = np.asarray(esp), np.asarray(positive, bool)
    members = {"0": np.flatnonzero(~positive), "1": np.flatnonzero(positive)}
    points = Points(esp, positive + 0.06 * jitter(len(esp)), members, MAX_POINTS // 2)
    points.low[1], points.high[1] = -0.08, 1.08
    curve: Style = {"color": INK, "lw": 1.1}
    steps: Style = {"color": GREEN, "lw": 1.6, "ls": (0, (3, 1))}
    key = [(f"{shorten(label, 1.3)} (Y = {j})", series_style(j)) for j, label in enumerate(labels)]
    key += [("Logistic curve", curve), ("Share in each slice", steps)]
    figure, (axes,) = panels([""], height=2.3, key=key, note=points_note([points]))
    axes.plot([0, 0], [-0.08, 1.08], color=FAINT, lw=0.8)
    points.draw(axes)
    x = np.concatenate([points.low[:1], np.linspace(-8, 8, 129), points.high[:1]])
    x = np.clip(np.sort(x), points.low[0], points.high[0])
    axes.plot(x, (1 + np.tanh(x / 2)) / 2, **curve)
    low, high, observed = (slices[name].to_numpy() for name in ("low", "high", "observed"))
    edges = np.clip([low[0], *(high[:-1] + low[1:]) / 2, high[-1]], points.low[0], points.high[0])
    axes.plot(np.repeat(edges, 2)[1:-1], np.repeat(observed, 2), **steps)
    axes.set_yticks([0, 0.5, 1])
    name_axes(axes, "Estimated sufficient predictor (ESP)", "Y, and probability that Y = 1")
    return figure


def with_shares(fit: LinearFit, scores: pd.DataFrame) -> pd.DataFrame:
    """The scores, each axis named with its share of the separation."""
    shares = fit.trace["proportion_of_trace"]
    if shares.empty:
        raise UnavailableError("The groups have the same centre, so there is no discriminant axis to draw.")
    titles = [f"{axis} ({share:.0%})" for axis, share in shares.items()]
    return scores.set_axis(titles, axis=1) if len(titles) > 1 else scores


def _on_centre_axes(sample: Sample) -> pd.DataFrame:
    center, scale = robust_scale(sample.table.x)
    centers = np.array([np.median(take_rows(sample.table.x, rows), axis=0) for rows in sample.members])
    directions = np.linalg.svd((centers - centers.mean(axis=0)) / scale, full_matrices=False)[2]
    axes = directions[: min(len(centers) - 1, 2)].T / scale[:, None]
    return pd.DataFrame(project(sample.table.x, center, axes), columns=axis_names("Axis ", axes.shape[1]))


def _training(fit: FittedRule) -> Sample:
    if fit.setup.training is None:
        raise UnavailableError("A saved rule does not keep its training rows, so they cannot be drawn. Fit it again.")
    return fit.setup.training


def _training_rows(fit: FittedRule) -> tuple[pd.DataFrame, pd.Series]:
    sample = _training(fit)
    return sample.table.frame(), row_labels(sample)


def _axes_of(fit: FittedRule) -> Figure:
    if isinstance(fit, LinearFit):
        x, groups = _training_rows(fit)
        return discriminant_axes({fit.rule.title: with_shares(fit, fit.transform(x))}, groups)
    return separation(_training(fit))


def _densities_of(fit: FittedRule) -> Figure:
    sample = _training(fit).prepared().measurements()
    if not len(sample.table.names):
        raise UnavailableError("The rule has only categories, and those have no densities to draw.")
    return density_plot(density_curves(sample.columns([most_separating(sample)])))


def _response_of(fit: FittedRule) -> Figure:
    if not isinstance(fit, LogisticFit):
        raise UnavailableError(f"Only the logistic rule has a response plot, and this is {fit.rule.title}.")
    x, groups = _training_rows(fit)
    return response(fit, fit.esp(x), groups, fit.slices(x, groups))


KINDS = {"axes": _axes_of, "densities": _densities_of, "response": _response_of}
