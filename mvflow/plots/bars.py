"""Bars by variable, for loadings and correlations: classical beside robust."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.layout import name_axes, name_rows, panels, row_labels, segments, showing, stripe_rows
from mvflow.plots.style import GREY, fit_style

MAX_ROWS = 60


def variable_bars(tables: Mapping[str, pd.DataFrame], most_axes: int, label: str) -> Figure:
    """A panel for each of the first axes of tables of variables × axes, with values from −1 to 1."""
    joined = pd.concat({name: table.iloc[:, :most_axes] for name, table in tables.items()}, axis=1)
    largest = np.argsort(-joined.abs().max(axis=1).to_numpy(), kind="stable")[:MAX_ROWS]
    shown = joined.iloc[np.sort(largest)]
    labels, room = row_labels(list(shown.index))
    pitch = 0.22 if len(shown) <= 20 else 0.135
    names = list(shown.columns.unique(1))
    figure, grid = panels(
        names,
        columns=most_axes,
        height=pitch * len(shown),
        left=room,
        gap=0.25,
        key=[(name.capitalize(), fit_style(name) | {"ls": "-"}) for name in tables],
        note=showing(len(shown), len(joined), "the {} variables with the largest values"),
    )
    top = shown.abs().max(axis=None)
    reach = 1.08 * (1 if top > 0.6 else top)
    for axes, axis in zip(grid, names, strict=True):
        stripe_rows(axes, len(shown))
        axes.plot([0, 0], [-0.5, len(shown) - 0.5], color=GREY, lw=0.6)
        for i, name in enumerate(tables):
            if (name, axis) in shown:
                values, style = shown[name, axis].to_numpy(), fit_style(name)
                y = np.arange(len(shown)) + 0.38 * (i - (len(tables) - 1) / 2)
                axes.plot(segments(0, values), segments(y, y), color=style["color"], solid_capstyle="butt")
                axes.plot(values, y, ms=min(4.5, 27 * pitch), **style)
        axes.set_xlim(-reach, reach)
        name_rows(axes, len(shown), labels if axes is grid[0] else [])
        name_axes(axes, label)
    return figure
