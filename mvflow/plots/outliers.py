"""Each row's distance beside the cut-off past which it is an outlier."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.canvas import styled
from mvflow.plots.labels import name_beside
from mvflow.plots.layout import log_scale, name_axes, panels, segments, size
from mvflow.plots.points import MAX_POINTS, THINNED, thin
from mvflow.plots.style import FAINT, FLAGGED, GUIDE, ORDINARY, SMALL, shorten, shorten_all, text_width
from mvflow.stats.covariance.outliers import Outliers

MOST_NAMED = 12
FLOOR = 0.05  # of the cut-off; nearer rows are drawn here


def distances(found: Outliers) -> Figure:
    """The rows group by group, in the table's order, with the worst outliers named."""
    return distance_plot(found.distances / found.cutoffs, found.groups, "Outlier")


@styled()
def distance_plot(ratios: pd.Series, groups: pd.Series, beyond: str) -> Figure:
    """`ratios` are distances ÷ the cut-off, by ID. `groups` is categorical, and `beyond` names a row past the line."""
    order = np.argsort(groups.cat.codes.to_numpy(), kind="stable")
    y = np.clip(ratios.to_numpy()[order], FLOOR, 1e300)
    x = thin(np.column_stack([np.arange(len(y)), np.log(y)]), MAX_POINTS)
    y, ids = y[x], ratios.index[order[x]]
    key = [("Row", ORDINARY), (beyond, FLAGGED), ("Cut-off", GUIDE)]
    figure, (axes,) = panels([""], height=1.9, below=0.4, key=key, note=THINNED if len(x) < len(order) else "")
    far = y > 1
    named = np.argsort(-y, kind="stable")[: min(far.sum(), MOST_NAMED)]
    labels = shorten_all(ids[named], 1.1, SMALL - 1)
    left, right = -0.5 - 0.01 * len(order), 1.01 * len(order) - 0.5
    axes.set(xlim=(left, right), ylim=(y.min() / 1.15, max(y.max() ** 1.08 * 1.1, 1.6)))
    log_scale(axes)
    marker = 3.6 if len(x) <= 400 else 2.4
    axes.plot(x[~far], y[~far], ms=marker, **ORDINARY)
    axes.plot(x[far], y[far], ms=1.4 * marker, **FLAGGED)
    axes.plot([left, right], [1, 1], **GUIDE)
    name_beside(axes, x[named], y[named], labels)

    counts = groups.value_counts(sort=False)
    ends = counts.cumsum().to_numpy() - 0.5
    borders, place = ends[:-1], axes.get_xaxis_transform()
    axes.plot(segments(borders, borders), segments(np.zeros(len(borders)), 1), c=FAINT, transform=place)
    rooms = counts / len(order) * size(axes)[0]
    has_room = [len(counts) > 1 and room > min(text_width(str(group)), 0.45) for group, room in rooms.items()]
    names = [shorten(group, room) for group, room in rooms[has_room].items()]
    axes.set_xticks((ends - counts.to_numpy() / 2)[has_room], names)
    name_axes(
        axes, "Rows, in the table's order" + (" within each group" if len(counts) > 1 else ""), "Distance ÷ cut-off"
    )
    return figure


KINDS = {"distances": distances}
