"""Figures of canonical correlations. Each mapping has the key `classical`, `robust` or both."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.bars import variable_bars
from mvflow.plots.canvas import styled
from mvflow.plots.points import Cloud, scatter_figure
from mvflow.plots.style import RAW_NAMES, Names
from mvflow.stats.cca import CCA


@styled()
def pairs(fits: Mapping[str, CCA]) -> Figure:
    """The first two canonical pairs of each fit. The fits must be of the same rows."""
    clouds = [
        Cloud(
            f"{name.capitalize()}, pair {i + 1}: r = {fit.correlations.iloc[i]:.3f}",
            fit.variates[0].iloc[:, i].rename(f"x variate {i + 1}"),
            fit.variates[1].iloc[:, i].rename(f"y variate {i + 1}"),
        )
        for i in range(2)
        for name, fit in fits.items()
        if i < len(fit.correlations)
    ]
    return scatter_figure(clouds, next(iter(fits.values())).groups)


@styled()
def structure(fits: Mapping[str, CCA], names: Names = RAW_NAMES) -> Figure:
    """Each fit's correlations of the variables with their own block's variates."""
    tables = {
        name: fit.structure.set_axis(
            [f"{names.get(variable, variable)} ({block})" for block, variable in fit.structure.index]
        )
        for name, fit in fits.items()
    }
    return variable_bars(tables, 3, "Correlation")


KINDS = {
    "pairs": lambda fit: pairs({fit.estimator: fit}),
    "structure": lambda fit: structure({fit.estimator: fit}),
}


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
