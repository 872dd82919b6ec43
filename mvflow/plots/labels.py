"""Names beside the points that matter."""

import numpy as np
from matplotlib.axes import Axes

from mvflow.plots.bars import segments
from mvflow.plots.layout import size
from mvflow.plots.style import (
    SMALL,
)


def name_points(axes: Axes, x: np.ndarray, y: np.ndarray, labels: list[str], column: float) -> None:
    """List the labels, highest first, in a clear column at the right, each with a line to its point."""
    width, height = size(axes)
    at = (axes.transData - axes.transAxes).transform(np.column_stack([x, y]))
    levels = at[:, 1].copy()
    for i in range(1, len(levels)):
        levels[i] = min(levels[i], levels[i - 1] - 0.115 / height)
    place = axes.transAxes
    ends = column + 0.08 / width
    axes.plot(segments(at[:, 0], ends), segments(at[:, 1], levels), c="#aaaaaa", lw=0.4, zorder=1, transform=place)
    for level, label in zip(levels, labels, strict=True):
        axes.text(ends + 0.03 / width, level, label, size=SMALL - 1, va="center_baseline", transform=place)
