"""How the groups differ, variable by variable."""

import numpy as np
from matplotlib.figure import Figure

from mvflow.plots.canvas import styled
from mvflow.plots.layout import name_axes, name_rows, panels, row_labels, showing, stripe_rows
from mvflow.plots.points import group_key
from mvflow.plots.style import GREY, RAW_NAMES, Names, series_style
from mvflow.stats.compare_groups import GroupComparison

MAX_VARIABLES = 15


@styled()
def means(comparison: GroupComparison, names: Names = RAW_NAMES) -> Figure:
    """The groups' means of the variables with the largest F, in units of the spread within the groups."""
    spread = np.sqrt((comparison.sds**2).mean())
    order = comparison.by_variable["f"].sort_values(ascending=False, kind="stable").index
    shown = order[spread[order] > 0][:MAX_VARIABLES]
    gaps = ((comparison.means - comparison.means.mean()) / spread)[shown]
    labels, room = row_labels([names.get(variable, variable) for variable in shown])
    figure, (axes,) = panels(
        [""],
        height=max(0.19 * len(shown), 0.6),
        left=room,
        key=group_key([str(group) for group in gaps.index]),
        note=showing(len(shown), len(order), "the {} variables with the largest F"),
    )
    stripe_rows(axes, len(shown))
    axes.plot([0, 0], [-0.5, len(shown) - 0.5], color=GREY, lw=0.6)
    for j, values in enumerate(gaps.to_numpy()):
        axes.plot(values, np.arange(len(shown)), ms=5.5 if len(gaps) <= 8 else 3, alpha=0.85, **series_style(j))
    name_rows(axes, len(shown), labels)
    name_axes(axes, "Group mean − mean of the groups, in standard deviations within them")
    return figure


KINDS = {"means": means}
