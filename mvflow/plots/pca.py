"""Figures of principal components. Several fits are drawn together, each under its name."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mvflow.plots.bars import variable_bars
from mvflow.plots.biplot import biplot
from mvflow.plots.canvas import styled
from mvflow.plots.layout import STEPS, as_percent, name_axes, panels, showing
from mvflow.plots.outlier_map import outlier_map
from mvflow.plots.points import first_two, scatter_figure
from mvflow.plots.style import DASHES, INK, LEVEL, RAW_NAMES, Names, Style, fit_style
from mvflow.stats.pca import PCA
from mvflow.words import capital

MAX_COMPONENTS = 40
NOISE: Style = {"color": INK, "ls": DASHES[2], "lw": 1.1}


@styled()
def scree(fits: Mapping[str, PCA], threshold: float = 0.9) -> Figure:
    """The eigenvalues beside those that noise would give, and their cumulative share."""
    count = max(len(fit.sdev) for fit in fits.values())
    shown = min(count, MAX_COMPONENTS)
    styles: dict[str, Style] = {name: fit_style(name) | {"ls": "-", "ms": 4.5 if shown <= 20 else 2.8} for name in fits}
    key = [(capital(name), style) for name, style in styles.items()]
    first = next(iter(fits.values()))
    if first.scaled:  # parallel analysis is of the correlation matrix
        key.append(("Noise (parallel analysis)", NOISE))
    figure, (left, right) = panels(
        ["Scree plot", "Variance explained"],
        height=1.8,
        gap=0.75,
        key=[*key, (f"Threshold, {100 * threshold:g}%", LEVEL)],
        note=showing(shown, count, "the first {} components"),
    )
    for name, fit in fits.items():
        eigenvalues = fit.sdev.to_numpy() ** 2
        numbers = np.arange(1, len(eigenvalues) + 1)[:shown]
        left.plot(numbers, eigenvalues[:shown], clip_on=False, **styles[name])
        right.plot(numbers, eigenvalues.cumsum()[:shown] / eigenvalues.sum(), **styles[name])
    if first.scaled:
        noise = first.parallel_table["threshold"].to_numpy()[:shown]
        left.plot(np.arange(1, len(noise) + 1), noise, **NOISE)
    right.plot([0.5, shown + 0.5], [threshold] * 2, **LEVEL)
    left.set_ylim(bottom=0)
    right.set_ylim(0, 1.04)
    as_percent(right, "y")
    for axes, label in (left, "Eigenvalue"), (right, "Cumulative share"):
        axes.set_xlim(0.5, shown + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=STEPS, min_n_ticks=1))
        name_axes(axes, "Component", label)
    return figure


@styled()
def loadings(fits: Mapping[str, PCA], names: Names = RAW_NAMES) -> Figure:
    """The first three columns of each fit's rotation."""
    return variable_bars(
        {name: fit.rotation.iloc[:, :3].rename(index=names) for name, fit in fits.items()}, 3, "Loading"
    )


@styled()
def scores(fits: Mapping[str, PCA]) -> Figure:
    """Every row's first two scores under each fit."""
    return scatter_figure(
        first_two({name: _titled(fit) for name, fit in fits.items()}), next(iter(fits.values())).groups
    )


def _titled(fit: PCA) -> pd.DataFrame:
    titles = [f"{component} ({share:.0%})" for component, share in fit.importance.iloc[1, :2].items()]
    return fit.scores.iloc[:, :2].set_axis(titles, axis=1)


KINDS = {
    "scree": lambda fit: scree({fit.estimator: fit}),
    "scores": lambda fit: scores({fit.estimator: fit}),
    "loadings": lambda fit: loadings({fit.estimator: fit}),
    "biplot": biplot,
    "outlier_map": outlier_map,
}
