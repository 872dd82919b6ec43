"""Names beside the points that matter."""

import numpy as np
from matplotlib.axes import Axes

from mvflow.plots.layout import segments, size
from mvflow.plots.style import SMALL, Style, text_width


def _as_shares(axes: Axes, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Where points lie, as shares of the panel's width and height."""
    return (axes.transData - axes.transAxes).transform(np.column_stack([x, y]))


def name_beside(axes: Axes, x: np.ndarray, y: np.ndarray, labels: list[str]) -> None:
    """Name each point on its right, the first ones first, unless that would cover another name."""
    width, height = size(axes)
    inches = _as_shares(axes, x, y) * [width, height]
    taken: list[tuple[float, float, float]] = []
    for (at, level), label in zip(inches, labels, strict=True):
        room = text_width(label, SMALL - 1)
        left = at + 0.05 if at + 0.05 + room < width else at - 0.05 - room
        if all(left > end or left + room < start or abs(level - other) > 0.1 for start, end, other in taken):
            taken.append((left - 0.08, left + room + 0.03, level))
            place: Style = {"va": "center_baseline", "transform": axes.transAxes}
            axes.text(left / width, level / height, label, size=SMALL - 1, **place)


def clear_share(axes: Axes, labels: list[str]) -> float:
    """The share of the panel's width that `name_points` needs kept clear at the right."""
    return (max(text_width(label, SMALL - 1) for label in labels) + 0.14) / size(axes)[0] if labels else 0


def name_points(axes: Axes, x: np.ndarray, y: np.ndarray, labels: list[str], column: float) -> None:
    """List the labels, highest first, in a clear column at the right, each with a line to its point."""
    width, height = size(axes)
    at = _as_shares(axes, x, y)
    levels = at[:, 1].copy()
    for i in range(1, len(levels)):
        levels[i] = min(levels[i], levels[i - 1] - 0.115 / height)
    levels += max(0.06 / height - levels.min(initial=1), 0)  # the list must not run off the bottom
    place = axes.transAxes
    ends = column + 0.08 / width
    axes.plot(segments(at[:, 0], ends), segments(at[:, 1], levels), c="#aaaaaa", lw=0.4, zorder=1, transform=place)
    for level, label in zip(levels, labels, strict=True):
        axes.text(ends + 0.03 / width, level, label, size=SMALL - 1, va="center_baseline", transform=place)
