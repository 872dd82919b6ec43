"""Rows drawn as points: by group, thinned when they are many, and safe from gross outliers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mvflow.plots.layout import Key, name_axes, name_rows, panels, row_labels, showing, size, stripe_rows
from mvflow.plots.style import INK, SMALL, Style, series_style, shorten, text_width
from mvflow.stats.core.sample import Sample
from mvflow.words import MINUS, capital

MAX_POINTS = 3000  # in one figure
MAX_NAMED_GROUPS = 40
FENCE = 12  # in spans of the bulk: a point farther out than this would flatten all the others
THINNED = "The bulk is thinned and the extremes are kept, so outer rows look more common than they are. "
CLIPPED = "× marks a row that lies far beyond the edge. "

Members = dict[str, np.ndarray]  # the row numbers of each group


class Cloud(NamedTuple):
    """One panel of a scatter plot. Without `y`, each group gets a strip along `x`."""

    title: str
    x: pd.Series  # its name labels the axis
    y: pd.Series | None = None


def members_of(groups: pd.Series | None, rows: int) -> Members:
    if groups is None:
        return {"": np.arange(rows)}
    labels = pd.Categorical(groups)
    return {str(label): np.flatnonzero(labels.codes == j) for j, label in enumerate(labels.categories)}


def panel_titles(sample: Sample) -> list[str]:
    """A title for each group's panel. The only group needs none."""
    return [str(group) for group in sample.groups] if len(sample.groups) > 1 else [""]


def group_key(labels: Sequence[str]) -> Key:
    named = 1 < len(labels) <= MAX_NAMED_GROUPS
    return [(label, series_style(j)) for j, label in enumerate(labels)] if named else []


def thin(points: np.ndarray, most: int) -> np.ndarray:
    """The numbers of at most `most` rows of two columns.

    The ends of each column keep the extremes, a row from each occupied cell of a grid keeps the outline and the
    isolated rows, and a seeded sample shows where the rows are dense.
    """
    if len(points) <= most:
        return np.arange(len(points))
    sample = np.random.default_rng(0).choice(len(points), most, replace=False)
    ends = min(max(most // 16, 1), 10)
    extremes = np.argpartition(points, [ends, -ends], axis=0)[np.r_[:ends, -ends:0]].ravel()
    low, middle, high = np.quantile(points[sample], [0.25, 0.5, 0.75], axis=0)
    # Far rows are drawn in, or they would leave the grid no cells for the others.
    place = np.arcsinh((points - middle) / np.where(high > low, 4 * (high - low), 1)).clip(-4, 4)
    place = (place - place[extremes].min(axis=0)) / (np.ptp(place[extremes], axis=0) + 1e-9)
    spread, side = np.arange(len(points)), 128
    while len(spread) > most // 2:
        column, row = (place[spread] * side).astype(int).T
        spread, side = spread[~pd.Index(column * side + row).duplicated()], side * 3 // 4
    return np.sort(pd.unique(np.concatenate([extremes, spread, sample]))[:most])


def share_of(budget: int, rows: int, total: int, groups: int) -> int:
    """A group's part of the points: half of them go by size and half equally, so that small groups show."""
    return rows if total <= budget else max(budget * rows // total // 2 + budget // groups // 2, 4)


def bulk_limits(parts: Sequence[np.ndarray]) -> tuple[float, float]:
    """Limits for an axis that hold every value but those past the fence."""
    quartiles = np.array([np.quantile(part, [0.25, 0.75]) for part in parts if len(part)])
    low, high = quartiles.min(), quartiles.max()
    values = np.concatenate(parts)
    if high > low:
        values = values[(values >= low - FENCE * (high - low)) & (values <= high + FENCE * (high - low))]
    margin = 0.05 * (np.ptp(values) or abs(values[0]) or 1)
    return values.min() - margin, values.max() + margin


class Points:
    """The points of one panel, ready to draw, so that the figure's note can be known first."""

    def __init__(self, x: np.ndarray, y: np.ndarray, members: Members, budget: int) -> None:
        self.parts = []
        for rows in members.values():
            part = np.column_stack([x[rows], y[rows]])
            self.parts.append(part[thin(part, share_of(budget, len(rows), len(x), len(members)))])
        self.count = sum(map(len, self.parts))
        self.thinned = self.count < sum(map(len, members.values()))
        self.low, self.high = np.array([bulk_limits([p[:, i] for p in self.parts]) for i in (0, 1)]).T

    def beyond(self, part: np.ndarray) -> np.ndarray:
        return ((part < self.low) | (part > self.high)).any(axis=1)

    def draw(self, axes: Axes, **look: object) -> None:
        marker = 4.2 if self.count <= 400 else 3
        for j, part in enumerate(self.parts):
            style: Style = {**series_style(j), "ms": marker, "alpha": 0.7, **look}
            far = self.beyond(part)
            axes.plot(*part[~far].T, **style)
            if far.any():
                style |= {"marker": "x", "mew": 1.2, "ms": 5, "clip_on": False}
                axes.plot(*np.clip(part[far], self.low, self.high).T, **style)
        axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]))


def points_note(drawn: Sequence[Points]) -> str:
    clipped = any(points.beyond(part).any() for points in drawn for part in points.parts)
    thinned = any(points.thinned for points in drawn)
    return (THINNED if thinned else "") + (CLIPPED if clipped else "")


def jitter(count: int) -> np.ndarray:
    """Evenly spread offsets from −0.5 to 0.5, the same on every run."""
    return (np.arange(count) * 0.6180339887 + 0.5) % 1 - 0.5


def scatter_figure(clouds: Sequence[Cloud], groups: pd.Series | None) -> Figure:
    """Panels of the same rows, two to a line, marked by group."""
    members = members_of(groups, len(clouds[0].x))
    if any(cloud.y is None for cloud in clouds):
        return _strip_figure(clouds, members)
    drawn = [Points(np.asarray(c.x), np.asarray(c.y), members, MAX_POINTS // len(clouds)) for c in clouds]
    crowded = len(members) > 7  # the colours repeat, so each group is also named at its median
    figure, grid = panels(
        [cloud.title for cloud in clouds],
        columns=1 if crowded and len(clouds) <= 2 else 2,
        height=3.4 if crowded and len(clouds) <= 2 else None,
        key=group_key(list(members)),
        note=points_note(drawn) + ("Groups are named at their medians, where there is room." if crowded else ""),
    )
    for axes, cloud, points in zip(grid, clouds, drawn, strict=True):
        points.draw(axes)
        name_axes(axes, cloud.x.name, getattr(cloud.y, "name", ""))
        if crowded:
            _name_medians(axes, points, list(members))
    return figure


def first_two(scores: Mapping[str, pd.DataFrame]) -> list[Cloud]:
    """For each fit, its first two axes, or its only one. An axis that mirrors the first fit's is negated."""
    fits = {name: [axis for _, axis in table.iloc[:, :2].items()] for name, table in scores.items()}
    first, *others = fits.values()
    for axes in others:
        for i, (axis, guide) in enumerate(zip(axes, first, strict=False)):
            same_side = (axis.to_numpy() > axis.median()) == (guide.to_numpy() > guide.median())
            if same_side.mean() < 1 / 3:
                axes[i] = (-axis).rename(f"{MINUS}{axis.name}")
    return [Cloud(capital(name), *axes) for name, axes in fits.items()]


def _strip_figure(clouds: Sequence[Cloud], members: Members) -> Figure:
    shown = dict(list(members.items())[:MAX_NAMED_GROUPS])
    y = 0.7 * jitter(len(clouds[0].x))
    for j, rows in enumerate(shown.values()):
        y[rows] += j
    drawn = [Points(np.asarray(cloud.x), y, shown, MAX_POINTS // len(clouds)) for cloud in clouds]
    labels, room = row_labels(list(shown), 1.3)
    note = showing(len(shown), len(members), "the first {} groups") + points_note(drawn)
    height = max(1.2, 0.2 * len(shown))
    figure, grid = panels([c.title for c in clouds], columns=2, height=height, left=room, gap=0.25, note=note)
    for i, (axes, cloud, points) in enumerate(zip(grid, clouds, drawn, strict=True)):
        points.draw(axes)
        stripe_rows(axes, len(shown))
        name_rows(axes, len(shown), [] if i % 2 else labels)
        name_axes(axes, cloud.x.name)
    return figure


def _name_medians(axes: Axes, points: Points, labels: Sequence[str]) -> None:
    """Name each group at its median, unless that would cover another name."""
    inches = np.array(size(axes)) / (points.high - points.low)
    box = {"facecolor": "white", "alpha": 0.8, "lw": 0, "pad": 0.8}
    taken: list[tuple[np.ndarray, float]] = []
    for label, part in zip(labels, points.parts, strict=True):
        if not len(part):
            continue
        text, middle = shorten(label, 0.9), np.median(part, axis=0)
        at, half = middle * inches, text_width(text) / 2 + 0.02
        if all(abs(at[0] - other[0]) > half + room or abs(at[1] - other[1]) > 0.12 for other, room in taken):
            taken.append((at, half))
            axes.text(
                middle[0], middle[1], text, size=SMALL, weight="bold", color=INK, ha="center", va="center", bbox=box
            )
