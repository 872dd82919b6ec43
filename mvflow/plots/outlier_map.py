"""The outlier map of a PCA: how far each row lies within the components' space, and how far from it."""

import numpy as np
from matplotlib.figure import Figure

from mvflow.phrases import counted
from mvflow.plots.canvas import styled
from mvflow.plots.labels import clear_share, name_points
from mvflow.plots.layout import log_scale, name_axes, needs_log, panels
from mvflow.plots.points import MAX_POINTS, THINNED, thin
from mvflow.plots.style import FLAGGED, GUIDE, ORDINARY, SMALL, shorten_all
from mvflow.stats.pca import PCA

MOST_NAMED = 8


@styled()
def outlier_map(fit: PCA, components: int | None = None) -> Figure:
    """The rows that the fit set aside are marked, and the farthest of them named."""
    table = fit.outlier_map(components)
    shown = thin(table[["score_distance", "orthogonal_distance"]].to_numpy(), MAX_POINTS)
    x, y = table["score_distance"].to_numpy()[shown], table["orthogonal_distance"].to_numpy()[shown]
    x_cutoff, y_cutoff = table["score_cutoff"].iloc[0], table["orthogonal_cutoff"].iloc[0]
    aside = ~fit.support.to_numpy()[shown]
    key = [("Fitted row", ORDINARY), ("Row set aside", FLAGGED), ("Cut-off", GUIDE)]
    if not aside.any():
        del key[1]
    title = "" if components is None else counted(components, "component")
    figure, (axes,) = panels([title], height=2.4, key=key, note=THINNED if len(shown) < len(table) else "")

    excess = np.maximum(x / x_cutoff, y / y_cutoff if y_cutoff else 0)
    named = np.argsort(-excess, kind="stable")[: min(np.count_nonzero(excess > 1), MOST_NAMED)]
    named = named[np.argsort(-y[named], kind="stable")]
    labels = shorten_all(table.index[shown[named]], 1.1, SMALL - 1)
    used = 1 - clear_share(axes, labels)
    right, top = 1.04 * max(x.max(), x_cutoff), 1.06 * max(y.max(), y_cutoff) or 1
    left, bottom = (np.median(values) / 10 if needs_log(values) else 0 for values in (x, y))
    if left:
        log_scale(axes, "x")
    if bottom:
        log_scale(axes, "y")
    end = left * (right / left) ** (1.02 / used) if left else right / used
    axes.set(xlim=(left, end), ylim=(bottom, bottom * (top / bottom) ** 1.04 if bottom else top))
    x, y = np.maximum(x, left), np.maximum(y, bottom)
    marker = 4 if len(x) <= 400 else 2.6
    axes.plot(x[~aside], y[~aside], ms=marker, clip_on=False, **ORDINARY)
    axes.plot(x[aside], y[aside], ms=1.3 * marker, clip_on=False, **FLAGGED)
    axes.plot([x_cutoff, x_cutoff, np.nan, left, right], [bottom, top, np.nan, y_cutoff, y_cutoff], **GUIDE)
    name_points(axes, x[named], y[named], labels, used)
    name_axes(axes, "Score distance, within the components", "Orthogonal distance")
    return figure
