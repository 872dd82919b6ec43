"""The groups' densities of one variable."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.canvas import styled
from mvflow.plots.layout import name_axes, panels, segments, size
from mvflow.plots.points import MAX_NAMED_GROUPS, bulk_limits
from mvflow.plots.style import GUIDE, SMALL, curve_style, shorten, text_width
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.densities import group_densities

GRID_POINTS = 400


def density_curves(sample: Sample) -> pd.DataFrame:
    """Prior × density of the sample's one variable. The curves stop where its values do, which may be a bound."""
    shown = sample.excerpt()
    values = shown.table.x[:, 0]
    low, high = bulk_limits([values[rows] for rows in shown.members])
    return group_densities(shown, np.linspace(max(low, values.min()), min(high, values.max()), GRID_POINTS))


@styled()
def density_plot(densities: pd.DataFrame) -> Figure:
    """Each group's prior × density of one variable, and where the rule changes group.

    `densities` has a column for each group, and as its index an increasing grid, named after the variable.
    """
    grid, values = densities.index.to_numpy(), densities.to_numpy()
    count = values.shape[1]
    styles = [curve_style(j) for j in range(count)]
    key = list(zip(densities.columns, styles, strict=True)) if count <= MAX_NAMED_GROUPS else []
    note = "The band at the top names the group to which the rule allocates each value."
    figure, (axes,) = panels([""], height=2.3, key=[*key, ("Boundary", GUIDE)], note=note)
    top = values.max()
    for j, style in enumerate(styles):
        axes.plot(grid, values[:, j], lw=1.3 if count <= 8 else 0.8, **style)
    known = values.max(axis=1) > 0  # far from every row the densities underflow
    winners, at = values[known].argmax(axis=1), grid[known]
    changes = np.flatnonzero(np.diff(winners))
    edges = np.array([grid[0], *(at[changes] + at[changes + 1]) / 2, grid[-1]])
    axes.plot(segments(edges[1:-1], edges[1:-1]), segments(np.zeros(len(changes)), 1.1 * top), **GUIDE)
    for j, start, end in zip(winners[[0, *changes + 1]], edges, edges[1:], strict=False):
        axes.plot([start, end], [1.1 * top] * 2, c=styles[j]["color"], lw=4, solid_capstyle="butt")
        room, label = (end - start) / np.ptp(grid) * size(axes)[0], shorten(densities.columns[j], 1.5)
        if text_width(label) < room or room > 0.5:
            axes.text((start + end) / 2, 1.135 * top, shorten(label, room), size=SMALL, ha="center")
    axes.set(xlim=(grid[0], grid[-1]), ylim=(0, 1.2 * top))
    name_axes(axes, densities.index.name, "Prior × density")
    return figure
