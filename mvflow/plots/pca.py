"""Figures of principal components. Each mapping has the key `classical`, `robust` or both."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mvflow.plots.bars import variable_bars
from mvflow.plots.canvas import styled
from mvflow.plots.layout import STEPS, as_percent, name_axes, panels, showing
from mvflow.plots.points import first_two, scatter_figure
from mvflow.plots.style import DASHES, GREY, Style, fit_style

MAX_COMPONENTS = 100


@styled()
def scree_plot(sdev: Mapping[str, pd.Series], threshold: float) -> Figure:
    """The eigenvalues and their cumulative share, from each fit's standard deviations."""
    count = max(map(len, sdev.values()))
    shown = min(count, MAX_COMPONENTS)
    styles: dict[str, Style] = {name: fit_style(name) | {"ls": "-", "ms": 4.5 if shown <= 20 else 2.8} for name in sdev}
    guide: Style = {"color": GREY, "ls": DASHES[1], "lw": 0.8}
    key = [(name.capitalize(), style) for name, style in styles.items()]
    figure, (left, right) = panels(
        ["Scree plot", "Variance explained"],
        height=2.1,
        gap=0.75,
        key=[*key, (f"Threshold, {100 * threshold:g}%", guide)],
        note=showing(shown, count, "the first {} components"),
    )
    for name, values in sdev.items():
        eigenvalues = np.asarray(values) ** 2
        numbers = np.arange(1, len(eigenvalues) + 1)[:shown]
        left.plot(numbers, eigenvalues[:shown], clip_on=False, **styles[name])
        right.plot(numbers, eigenvalues.cumsum()[:shown] / eigenvalues.sum(), **styles[name])
    right.plot([0.5, shown + 0.5], [threshold] * 2, **guide)
    left.set_ylim(bottom=0)
    right.set_ylim(0, 1.04)
    as_percent(right, "y")
    for axes, label in (left, "Eigenvalue"), (right, "Cumulative share"):
        axes.set_xlim(0.5, shown + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=STEPS, min_n_ticks=1))
        name_axes(axes, "Component", label)
    return figure


@styled()
def loadings_plot(rotations: Mapping[str, pd.DataFrame]) -> Figure:
    """The first three columns of each fit's rotation (variables × components)."""
    return variable_bars(rotations, 3, "Loading")


@styled()
def scores_plot(scores: Mapping[str, pd.DataFrame], groups: pd.Series | None = None) -> Figure:
    """The first two columns of each fit's scores (rows × components). The column names label the axes."""
    return scatter_figure(first_two(scores), groups)
