"""Figures of canonical correlations. Several fits are drawn together, each under its name."""

from collections.abc import Mapping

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
