"""Figures of canonical correlations. Each mapping has the key `classical`, `robust` or both."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.bars import variable_bars
from mvflow.plots.canvas import styled
from mvflow.plots.points import Cloud, scatter_figure


@styled()
def pairs_plot(
    variates: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]],
    correlations: Mapping[str, pd.Series],
    groups: pd.Series | None = None,
) -> Figure:
    """The first two canonical pairs, from each fit's x and y variates (rows × pairs) and its correlations."""
    clouds = [
        Cloud(
            f"{name.capitalize()}, pair {i + 1}: r = {correlations[name].iloc[i]:.3f}",
            x.iloc[:, i].rename(f"x variate {i + 1}"),
            y.iloc[:, i].rename(f"y variate {i + 1}"),
        )
        for i in range(2)
        for name, (x, y) in variates.items()
        if i < x.shape[1]
    ]
    return scatter_figure(clouds, groups)


@styled()
def structure_plot(structures: Mapping[str, pd.DataFrame]) -> Figure:
    """Each fit's correlations of the variables, indexed by block and variable, with their own variates."""
    named = {
        name: table.set_axis([f"{variable} ({block})" for block, variable in table.index])
        for name, table in structures.items()
    }
    return variable_bars(named, 3, "Correlation")
