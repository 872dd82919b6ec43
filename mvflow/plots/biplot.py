"""The biplot: the rows' first two scores, with an arrow for each variable."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mvflow.errors import UnavailableError
from mvflow.plots.canvas import styled
from mvflow.plots.layout import name_axes, panels, segments, showing, size
from mvflow.plots.points import MAX_POINTS, Points, group_key, members_of, points_note
from mvflow.plots.style import INK, RAW_NAMES, SMALL, Names, shorten_all, text_width
from mvflow.stats.pca import PCA

MAX_ARROWS = 12
LINE_HEIGHT = 0.135  # inches


@styled()
def biplot(fit: PCA, names: Names = RAW_NAMES) -> Figure:
    """The scores have variance 1, and an arrow gives a variable's correlations with the two components."""
    if len(fit.sdev) < 2 or not fit.sdev.iloc[1] > 1e-8 * fit.sdev.iloc[0]:
        raise UnavailableError("A biplot needs two components, and the data have only one.")
    scores = fit.scores.iloc[:, :2].to_numpy() / fit.sdev.to_numpy()[:2]
    arrows = fit.correlations.iloc[:, :2].rename(index=names)
    longest = arrows.iloc[np.argsort(-np.hypot(*arrows.to_numpy().T), kind="stable")[:MAX_ARROWS]]
    members = members_of(fit.groups, len(scores))
    points = Points(scores[:, 0], scores[:, 1], members, MAX_POINTS // 2)
    note = showing(len(longest), len(arrows), "the {} variables that these components explain best")
    figure, (axes,) = panels([""], height=3.1, key=group_key(list(members)), note=note + points_note([points]))

    # Both axes get the same scale, so that angles are true. Their span leaves room for the arrows.
    reach = np.maximum(np.abs([points.low, points.high]).max(axis=0), 2)
    inches = np.array(size(axes))
    half = (reach / inches).max() * inches
    points.low, points.high = -half, half
    points.draw(axes, alpha=0.45)
    tips = longest.to_numpy() * 0.88 * half[1]
    axes.plot(segments(0, tips[:, 0]), segments(0, tips[:, 1]), color=INK, lw=0.8)
    axes.plot(*tips.T, color=INK, marker="o", ms=3, ls="")
    _name_tips(axes, tips, shorten_all(longest.index, 1.4), LINE_HEIGHT * 2 * half[1] / inches[1])
    shares = fit.importance.iloc[1, :2]
    name_axes(axes, *(f"{component} ({share:.0%}), standardised" for component, share in shares.items()))
    return figure


def _name_tips(axes: Axes, tips: np.ndarray, labels: list[str], line: float) -> None:
    """Name each arrow beyond its tip. A name that would cover another moves down, with a thread to its tip."""
    box = {"facecolor": "white", "alpha": 0.75, "lw": 0, "pad": 0.5}
    per_inch = line / LINE_HEIGHT
    taken: list[tuple[float, float, float]] = []
    for i in np.argsort(-tips[:, 1], kind="stable").tolist():
        (x, y), side = tips[i], 1 if tips[i, 0] >= 0 else -1
        start = x + side * 0.07 * per_inch
        low, high = sorted([start, start + side * text_width(labels[i]) * per_inch])
        level = min([y, *(other - line for left, right, other in taken if left < high and low < right)])
        taken.append((low, high, level))
        if level < y:
            axes.plot([x, start], [y, level], color=INK, lw=0.3)
        axes.text(start, level, labels[i], size=SMALL, ha="left" if side > 0 else "right", va="center", bbox=box)
