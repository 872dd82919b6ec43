"""The DD plot: robust against classical distances."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mvflow.errors import UnavailableError
from mvflow.plots import outliers as screen_figures
from mvflow.plots.canvas import styled
from mvflow.plots.labels import clear_share, name_points
from mvflow.plots.layout import choose_groups, log_scale, name_axes, needs_log, panels, size
from mvflow.plots.points import MAX_POINTS, THINNED, panel_titles, thin
from mvflow.plots.style import FLAGGED, GREY, ORDINARY, REGION_STYLES, SMALL, Style, shorten_all
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator, as_estimator
from mvflow.stats.covariance.estimate import Estimate
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.covariance.outliers import outliers_of
from mvflow.stats.regions import Region

IDENTITY: Style = {"color": GREY, "lw": 0.7}


def dd(
    sample: Sample, robust: Estimator, outliers: np.ndarray, regions: Mapping[int, Mapping[str, Region]] | None = None
) -> Figure:
    """A panel for each group that has both fits.

    `outliers` has a boolean for each row of the table. `regions`, by group number and kind, are drawn as lines.
    """
    titles, distances, causes = panel_titles(sample), {}, []
    for j, rows in enumerate(sample.members):
        try:
            columns = {"classical": CLASSICAL.fit(sample, j).squared, "robust": robust.fit(sample, j).squared}
            table = pd.DataFrame(columns, sample.table.index[rows]) ** 0.5
            distances[titles[j]] = table.assign(outlier=outliers[rows])
        except UnavailableError as cause:
            distances[titles[j]] = pd.DataFrame()
            causes.append(cause)
    if len(causes) == len(titles):
        raise causes[0]
    cutoffs = {titles[j]: {kind: region.cutoff for kind, region in own.items()} for j, own in (regions or {}).items()}
    return dd_plot(distances, cutoffs)


@styled()
def dd_plot(distances: Mapping[str, pd.DataFrame], cutoffs: Mapping[str, Mapping[str, float]]) -> Figure:
    """Robust against classical distances, a panel for each group.

    A group's `distances` are indexed by ID and have the columns `classical`, `robust` and `outlier`; one
    without both distances is named in a note. Its `cutoffs` give h for the kinds of region that it has.
    """
    whole = {
        group: table
        for group, table in distances.items()
        if {"classical", "robust"} <= set(table) and table[["classical", "robust"]].notna().all(axis=None)
    }
    shown, note = choose_groups(list(distances), list(whole))
    budget = MAX_POINTS // max(len(shown), 1)
    lines = ("nonparametric", "semiparametric", "parametric")
    key = [("Row", ORDINARY), ("Outlier", FLAGGED), ("Identity", IDENTITY)]
    key += [(kind.capitalize(), REGION_STYLES[kind]) for kind in lines if any(kind in own for own in cutoffs.values())]
    if any(needs_log(whole[group]["robust"].to_numpy()) for group in shown):
        note += "A far row puts its panel on a log scale. "
    if any(len(whole[group]) > budget for group in shown):
        note += THINNED
    figure, grid = panels(shown, key=key, note=note)
    for axes, group in zip(grid, shown, strict=True):
        drawn = {kind: h for kind, h in cutoffs.get(group, {}).items() if kind in lines and np.isfinite(h)}
        _dd_panel(axes, whole[group], drawn, budget)
    return figure


def _dd_panel(axes: Axes, table: pd.DataFrame, cutoffs: Mapping[str, float], budget: int) -> None:
    logged = needs_log(table["robust"].to_numpy())
    start = table["robust"].median() / 10 if logged else 0.0
    table = table.iloc[thin(table[["classical", "robust"]].to_numpy(), budget)]
    x, y, flagged = table["classical"].to_numpy(), table["robust"].to_numpy(), table["outlier"].to_numpy(bool)
    width, height = size(axes)
    named = np.argsort(-y, kind="stable")[: min(flagged.sum(), 6 if height > 2 else 3)]
    labels = shorten_all(table.index[named], 0.36 * width, SMALL - 1)
    clear = clear_share(axes, labels)
    right = max(x.max(), cutoffs.get("nonparametric", 0))
    top = max(y.max(), cutoffs.get("semiparametric", 0), cutoffs.get("parametric", 0))
    y = np.maximum(y, start)
    end = (top / start) ** 1.05 * start if logged else 1.05 * top
    axes.set(xlim=(0, 1.04 * right / (1 - clear)), ylim=(start, end))
    if logged:
        log_scale(axes)
    diagonal = np.linspace(start, 1.04 * right, 60 if logged else 2)
    axes.plot(diagonal, diagonal, **IDENTITY)
    marker = 3.8 if width > 2 and len(x) <= 400 else 2.6
    axes.plot(x[~flagged], y[~flagged], ms=marker, **ORDINARY)
    axes.plot(x[flagged], y[flagged], ms=1.3 * marker, **FLAGGED)
    for kind, h in cutoffs.items():
        if kind == "nonparametric":  # the only one that rests on the classical distance
            axes.plot([h, h], [start, end], **REGION_STYLES[kind])
        else:
            axes.plot([0, 1.04 * right], [h, h], **REGION_STYLES[kind])
    name_points(axes, x[named], y[named], labels, 1 - clear)
    name_axes(axes, "Classical distance", "Robust distance")


def _dd_of(estimate: Estimate) -> Figure:
    robust = estimate.method if estimate.method.robust else as_estimator("auto", estimate.sample)
    try:
        return dd(estimate.sample, robust, estimate.outliers.to_numpy())
    except UnavailableError:  # there are no classical distances, as with more variables than rows
        return _distances_of(estimate)


def _distances_of(estimate: Estimate) -> Figure:
    return screen_figures.distances(outliers_of(estimate.sample))


KINDS = {"dd": _dd_of, "distances": _distances_of}
