"""Panels, keys and notes, placed by arithmetic: matplotlib's own layout would draw each figure twice."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from mvflow.phrases import quoted
from mvflow.plots.canvas import StyledFigure
from mvflow.plots.style import GREY, SMALL, Style, shorten, shorten_all, text_width

# All lengths are in inches.
WIDTH = 6.5  # the text width of a journal page
LINE = 0.16
EDGE = 0.12
MAX_PANELS = 28
LOG_FROM = 25  # times the median distance
STEPS = [1, 2, 5, 10]

Key = Sequence[tuple[object, Style]]


def panels(
    titles: Sequence[object],
    *,
    columns: int | None = None,
    height: float | None = None,
    width: float | None = None,
    left: float = 0.64,
    gap: float | None = None,
    below: float = 0.45,
    key: Key = (),
    note: str = "",
) -> tuple[Figure, list[Axes]]:
    """A grid with a panel for each title, the key above it and the note below.

    `left`, `gap` and `below` are the room for labels before the first column, between two, and under a row.
    """
    count = len(titles)
    columns = columns or (2 if count <= 2 or count == 4 else 3 if count <= 12 else 4)
    columns = max(min(columns, count), 1)
    gap = gap or (0.66 if columns <= 2 else 0.48)
    room = WIDTH - left - EDGE - gap * (columns - 1)
    width = width or room / columns
    left += (room - columns * width) / 2
    height = height or min(0.85 * width, 2.5)
    above = 0.27 if any(title != "" for title in titles) else 0.1
    entries = _flow(key)
    top = LINE * (entries[-1][1] + 1) + 0.08 if entries else 0
    lines = textwrap.wrap(note, 118)
    total = top + math.ceil(count / columns) * (above + height + below) + LINE * len(lines) + 0.04
    figure = StyledFigure((WIDTH, total), dpi=72)
    inches = figure.dpi_scale_trans
    for x, row, label, style in entries:
        y = total - LINE * (row + 0.7)
        xs = [x + 0.16] if style.get("ls") == "" else [x, x + 0.12, x + 0.24]
        figure.add_artist(Line2D(xs, [y] * len(xs), transform=inches, markevery=[len(xs) // 2], **style))
        figure.text(x + 0.29, y - 0.04, label, size=SMALL, transform=inches)
    for row, line in enumerate(reversed(lines)):
        figure.text(EDGE, LINE * row + 0.06, line, size=SMALL, color=GREY, transform=inches)
    grid = []
    for i, title in enumerate(shorten_all(titles, width + 0.1, 9.5)):
        x = left + i % columns * (width + gap)
        y = total - top - (i // columns + 1) * (above + height + below) + below
        axes = figure.add_axes((x / WIDTH, y / total, width / WIDTH, height / total))
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(max(3, min(7, int(width * 2))), steps=STEPS))
        axes.yaxis.set_major_locator(MaxNLocator(6 if height > 1.5 else 4, steps=STEPS))
        axes.xaxis.set_label_coords(0.5, -0.25 / height)
        axes.yaxis.set_label_coords(0, 0.5)
        grid.append(axes)
    return figure, grid


def size(axes: Axes) -> tuple[float, float]:
    return axes.bbox.width / 72, axes.bbox.height / 72


def name_axes(axes: Axes, x: object = "", y: object = "") -> None:
    """Call it once the limits are set. A power of ten goes in the label, where it cannot meet a title."""
    width, height = size(axes)
    if width < 1.8 and axes.bbox.x0 > 72:  # narrow panels share the y label of the first column
        y = ""
    for axis, name, room in (axes.xaxis, x, width + 0.25), (axes.yaxis, y, height + 0.3):
        if not axis.get_visible():
            continue
        ticks = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
        offset = axis.get_major_formatter().get_offset()
        unit = f" ({'' if offset[0] in '+−' else '×'}{offset})" if offset else ""
        axis.get_offset_text().set_visible(False)
        axis.set_label_text(shorten(name, room - text_width(unit, 9), 9) + unit)
        if axis is axes.yaxis:
            axis.set_label_coords(-min(max(map(text_width, ticks), default=0) + 0.14, 0.46) / width, 0.5)


def segments(*corners: ArrayLike) -> np.ndarray:
    """Coordinates for many separate segments in one line, which is far quicker than a line for each."""
    return np.column_stack(np.broadcast_arrays(*corners, np.nan)).ravel()


def as_percent(axes: Axes, which: str) -> None:
    getattr(axes, f"{which}axis").set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))


def needs_log(distances: np.ndarray) -> bool:
    """Whether a far row would flatten all the others."""
    return bool(distances.max() > LOG_FROM * np.median(distances) > 0)


def log_scale(axes: Axes, which: str = "y") -> None:
    """With plain numbers at the ticks, and ticks between the powers of ten if the limits span few of them."""
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    axes.set(**{f"{which}scale": "log"})
    axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=9) if 0 < high < 200 * low else LogLocator(numticks=5))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}"))


def row_labels(labels: Sequence[object], most: float = 1.9) -> tuple[list[str], float]:
    """Labels cut to fit beside a panel, and the room that they need."""
    texts = shorten_all(labels, most)
    return texts, max(map(text_width, texts), default=0) + 0.2


def name_rows(axes: Axes, count: int, labels: Sequence[str] = ()) -> None:
    """Make the y axis a list of rows 0, 1, … from the top. Plain text is much quicker to draw than ticks."""
    axes.set_ylim(count - 0.5, -0.5)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    x, place = -0.07 / size(axes)[0], axes.get_yaxis_transform()
    for row, label in enumerate(labels):
        axes.text(x, row, label, size=SMALL, ha="right", va="center_baseline", transform=place)


def stripe_rows(axes: Axes, count: int) -> None:
    """Shade every other row, to lead the eye from a label to its marks."""
    ys = [y for row in range(0, count, 2) for y in (row - 0.5, row - 0.5, row + 0.5, row + 0.5)]
    xs = [0, 1, 1, 0] * (len(ys) // 4)
    axes.fill(xs, ys, color="#f3f3f3", lw=0, zorder=0, transform=axes.get_yaxis_transform())


def showing(shown: int, count: int, what: str) -> str:
    """A note for a figure that had to leave some out: `what` has {} where the number shown goes."""
    return f"Shown: {what.format(f'{shown} of {count:,}')}. " if shown < count else ""


def choose_groups(groups: list[str], available: list[str]) -> tuple[list[str], str]:
    """The groups that get a panel, and a note on the others."""
    missing = [shorten(group, 1.2) for group in groups if group not in available]
    note = f"Unavailable for {quoted(missing)}. " if any(missing) else "Unavailable. " if missing else ""
    shown = available[:MAX_PANELS]
    return shown, note + showing(len(shown), len(available), "the first {} groups")


def _flow(key: Key) -> list[tuple[float, int, str, Style]]:
    """Each entry of the key with its x and its line."""
    placed, x, row = [], EDGE, 0
    for label, (_, style) in zip(shorten_all([name for name, _ in key], 2.7), key, strict=True):
        room = text_width(label) + 0.42
        if x + room > WIDTH + EDGE:
            x, row = EDGE, row + 1
        placed.append((x, row, label, style))
        x += room
    return placed
