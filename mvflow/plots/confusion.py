"""Confusion matrices."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from mvflow.plots.canvas import styled
from mvflow.plots.layout import EDGE, WIDTH, name_rows, panels, row_labels, segments, showing, size
from mvflow.plots.style import BLUE, FAINT, GREY, INK, RED, SMALL, Style, text_width
from mvflow.stats.validation.result import ErrorRate

MAX_CONFUSED_GROUPS = 30


def confusion(rates: Mapping[str, ErrorRate]) -> Figure:
    """A confusion matrix for each title."""
    return confusion_plot({title: rate.confusion.round().astype(int) for title, rate in rates.items()})


@styled()
def confusion_plot(matrices: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each title's counts of actual × predicted groups. With many groups, pass few."""
    first = next(iter(matrices.values()))
    errors = first.sum(axis=1).to_numpy() - first.to_numpy().diagonal()
    kept = np.sort(np.argsort(-errors, kind="stable")[:MAX_CONFUSED_GROUPS])
    k = len(kept)
    labels, room = row_labels(list(first.index[kept]), 1.3)
    columns = min(3 if k <= 4 else 2 if k <= 8 else 1, len(matrices))
    cell = ((WIDTH - room - 0.15 - EDGE + 0.25) / columns - 0.25) / k
    upright = room - 0.2 < cell - 0.03
    note = showing(k, len(first), "the {} groups with the most errors")
    figure, grid = panels(
        list(matrices),
        columns=columns,
        height=k * min(cell, 0.3),
        left=room + 0.15,
        gap=0.25,
        below=0.4 if upright else room + 0.15,
        note=note + "Shading is the share of the actual group: blue where right, orange where wrong. Blank is 0.",
    )
    for i, (axes, matrix) in enumerate(zip(grid, matrices.values(), strict=True)):
        counts = matrix.to_numpy()
        _confusion_cells(axes, counts[np.ix_(kept, kept)], counts.sum(axis=1)[kept], cell)
        name_rows(axes, k, [] if i % columns else labels)
        axes.set_xlim(-0.5, k - 0.5)
        axes.set_axis_off()
        (width, height), place = size(axes), axes.get_xaxis_transform()
        turn: Style = {"ha": "center", "va": "top"} if upright else {"ha": "right", "va": "center_baseline"}
        turn |= {"rotation": 0 if upright else 90, "rotation_mode": "anchor"}
        for j, label in enumerate(labels):
            axes.text(j, -0.05 / height, label, size=SMALL, transform=place, **turn)
        middle: Style = {"size": SMALL, "color": GREY, "ha": "center", "transform": axes.transAxes}
        axes.text(0.5, -(0.32 if upright else room + 0.04) / height, "Predicted", **middle)
        if i % columns == 0:
            axes.text(-(room - 0.02) / width, 0.5, "Actual", rotation=90, rotation_mode="anchor", **middle)
    return figure


def _confusion_cells(axes: Axes, counts: np.ndarray, totals: np.ndarray, cell: float) -> None:
    actual, predicted = np.nonzero(counts)
    shares = counts[actual, predicted] / totals[actual]
    right = actual == predicted
    strength = np.where(right, 0.1 + 0.8 * shares, 0.1 + 0.8 * np.sqrt(shares))  # errors are mostly rare
    colors = 1 - strength[:, None] * (1 - np.where(right[:, None], to_rgb(BLUE), to_rgb(RED)))
    corners = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    squares = np.column_stack([predicted, actual])[:, None] + corners
    axes.add_collection(PolyCollection(list(squares), facecolors=colors, lw=0), autolim=False)
    lines, end = np.arange(len(counts) + 1) - 0.5, len(counts) - 0.5
    along, across = segments(np.full(len(lines), -0.5), end), segments(lines, lines)
    axes.plot(np.append(along, across), np.append(across, along), color=FAINT, lw=0.5, clip_on=False)
    points = min(SMALL, SMALL * (cell - 0.03) / text_width(str(counts.max())))
    if points >= 4.5:
        for i, j, dark in zip(actual.tolist(), predicted.tolist(), right & (strength > 0.65), strict=True):
            look: Style = {"size": round(points, 1), "color": "white" if dark else INK}
            axes.text(j, i, str(counts[i, j]), ha="center", va="center_baseline", **look)
