"""How often the regions hold new rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.canvas import styled
from mvflow.plots.layout import as_percent, name_axes, panels, segments
from mvflow.plots.points import group_key
from mvflow.plots.style import INK, LEVEL, REGION_STYLES, series_style


@styled()
def coverage_plot(coverage: Mapping[str, pd.DataFrame], alpha: float, label: str = "Held-out coverage") -> Figure:
    """Coverage with its interval, by kind of region.

    Each group's table is indexed by kind and has the columns `coverage`, `low` and `high`. An empty one
    keeps the later groups in the colours that they have in other figures.
    """
    kinds = [kind for kind in REGION_STYLES if any(kind in table.index for table in coverage.values())]
    key = [(group, style) for group, style in group_key(list(coverage)) if len(coverage[str(group)])]
    key.append((f"Nominal, {100 * (1 - alpha):g}%", LEVEL))
    figure, (axes,) = panels([""], height=2.2, below=0.3, key=key)
    axes.plot([-0.5, len(kinds) - 0.5], [1 - alpha] * 2, **LEVEL)
    step, few = min(0.14, 0.8 / max(len(coverage), 1)), len(coverage) <= 8
    for j, table in enumerate(coverage.values()):
        if table.empty:
            continue
        x = np.array([kinds.index(kind) for kind in table.index]) + step * (j - (len(coverage) - 1) / 2)
        style = series_style(j)
        axes.plot(segments(x, x), segments(table["low"], table["high"]), c=style["color"], lw=1 if few else 0.4)
        axes.plot(x, table["coverage"].to_numpy(), ms=5 if few else 3, **style)
    axes.set_xticks(range(len(kinds)), [kind.capitalize() for kind in kinds], color=INK, size=9)
    axes.set_xlim(-0.5, max(len(kinds), 1) - 0.5)
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.008))
    as_percent(axes, "y")
    name_axes(axes, y=label)
    return figure
