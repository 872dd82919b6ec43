"""Figures of distances and prediction regions. Without groups, the one group's label is ""."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from mvflow.phrases import quoted
from mvflow.plots.bars import segments
from mvflow.plots.canvas import styled
from mvflow.plots.layout import MAX_PANELS, as_percent, name_axes, panels, showing, size
from mvflow.plots.points import (
    MAX_POINTS,
    THINNED,
    Points,
    group_key,
    jitter,
    members_of,
    points_note,
    thin,
)
from mvflow.plots.style import (
    BLUE,
    DASHES,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    RED,
    SMALL,
    Style,
    series_style,
    shorten,
    shorten_all,
    text_width,
)

KINDS: dict[str, Style] = {
    "classical": {"color": ORANGE, "ls": "-"},
    "nonparametric": {"color": BLUE, "ls": DASHES[1]},
    "semiparametric": {"color": GREEN, "ls": DASHES[3]},
    "parametric": {"color": PINK, "ls": DASHES[2], "lw": 1.5},
    "jackknife": {"color": INK, "ls": "-", "lw": 0.7},
}
IDENTITY: Style = {"color": GREY, "lw": 0.7}
ORDINARY: Style = {"color": "#555555", "marker": "o", "ls": "", "alpha": 0.6}
FLAGGED: Style = {"color": RED, "marker": "^", "ls": "", "alpha": 0.85}
LOG_FROM = 25  # times the median robust distance

Ellipse = tuple[np.ndarray, np.ndarray, float]  # centre, covariance, cutoff


@styled()
def dd_plot(distances: Mapping[str, pd.DataFrame], cutoffs: Mapping[str, Mapping[str, float]]) -> Figure:
    """Robust against classical distances, a panel for each group.

    A group's `distances` are indexed by ID and have the columns `classical`, `robust` and `outlier`; one
    without both distances is named in a note. Its `cutoffs` give h for the kinds of region that it has.
    """
    whole = {
        group: table
        for group, table in distances.items()
        if {"classical", "robust"} <= set(table) and table[["classical", "robust"]].notna().all(axis=None)
    }
    shown, note = _choose_groups(list(distances), list(whole))
    budget = MAX_POINTS // max(len(shown), 1)
    lines = ("nonparametric", "semiparametric", "parametric")
    key = [("Row", ORDINARY), ("Outlier", FLAGGED), ("Identity", IDENTITY)]
    key += [(kind.capitalize(), KINDS[kind]) for kind in lines if any(kind in own for own in cutoffs.values())]
    if any(_needs_log(whole[group]["robust"]) for group in shown):
        note += "A far row puts its panel on a log scale. "
    if any(len(whole[group]) > budget for group in shown):
        note += THINNED
    figure, grid = panels(shown, key=key, note=note)
    for axes, group in zip(grid, shown, strict=True):
        drawn = {kind: h for kind, h in cutoffs.get(group, {}).items() if kind in lines and np.isfinite(h)}
        _dd_panel(axes, whole[group], drawn, budget)
    return figure


@styled()
def ellipse_plot(rows: pd.DataFrame, groups: pd.Series | None, regions: Mapping[str, Mapping[str, Ellipse]]) -> Figure:
    """Each group's rows in two variables, with its regions by kind, each fitted to those two variables.

    With one variable the regions are intervals.
    """
    members = members_of(groups, len(rows))
    shown, note = _choose_groups(list(members), [group for group in members if regions.get(group)])
    x, flat = rows.iloc[:, 0].to_numpy(), rows.shape[1] == 1
    y = jitter(len(x)) if flat else rows.iloc[:, 1].to_numpy()
    drawn = [
        Points(x[members[g]], y[members[g]], members_of(None, len(members[g])), MAX_POINTS // len(shown)) for g in shown
    ]
    key = [(kind.capitalize(), KINDS[kind]) for kind in KINDS if any(kind in regions[g] for g in shown)]
    if any(len(regions[group]) < len(key) for group in shown):
        note += "A kind that a panel lacks cannot be fitted there. "
    figure, grid = panels(shown, key=key, note=note + points_note(drawn), height=1.2 if flat else None)
    for axes, group, points in zip(grid, shown, drawn, strict=True):
        # Make room for the regions, but not for one that a gross outlier has blown up.
        reach = points.high - points.low
        least, most = points.low - 2 * reach, points.high + 2 * reach
        for kind, ellipse in regions[group].items():
            outline = _outline(*ellipse)
            axes.plot(*outline.T, zorder=3, **KINDS[kind])
            low, high = np.nanmin(outline, axis=0) - 0.03 * reach, np.nanmax(outline, axis=0) + 0.03 * reach
            if (low > least).all() and (high < most).all():
                points.low, points.high = np.minimum(points.low, low), np.maximum(points.high, high)
        points.draw(axes, **ORDINARY, ms=3.4 if len(shown) <= 4 and points.count <= 400 else 2.2)
        name_axes(axes, *rows.columns[:2])
        axes.yaxis.set_visible(not flat)
    return figure


@styled()
def coverage_plot(coverage: Mapping[str, pd.DataFrame], alpha: float, label: str = "Held-out coverage") -> Figure:
    """Coverage with its interval, by kind of region.

    Each group's table is indexed by kind and has the columns `coverage`, `low` and `high`. An empty one
    keeps the later groups in the colours that they have in other figures.
    """
    kinds = [kind for kind in KINDS if any(kind in table.index for table in coverage.values())]
    nominal: Style = {"color": GREY, "ls": DASHES[1], "lw": 0.8}
    key = [(group, style) for group, style in group_key(list(coverage)) if len(coverage[str(group)])]
    key.append((f"Nominal, {100 * (1 - alpha):g}%", nominal))
    figure, (axes,) = panels([""], height=2.2, below=0.3, key=key)
    axes.plot([-0.5, len(kinds) - 0.5], [1 - alpha] * 2, **nominal)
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


@styled()
def simulation_plot(coverage: Mapping[str, pd.DataFrame], alpha: float) -> Figure:
    """As `coverage_plot`, with a table for each simulated distribution."""
    return coverage_plot(coverage, alpha, "Simulated coverage")


def _choose_groups(groups: list[str], available: list[str]) -> tuple[list[str], str]:
    """The groups that get a panel, and a note on the others."""
    missing = [shorten(group, 1.2) for group in groups if group not in available]
    note = f"Unavailable for {quoted(missing)}. " if any(missing) else "Unavailable. " if missing else ""
    shown = available[:MAX_PANELS]
    return shown, note + showing(len(shown), len(available), "the first {} groups")


def _needs_log(distances: pd.Series) -> bool:
    return bool(distances.max() > LOG_FROM * distances.median() > 0)


def _dd_panel(axes: Axes, table: pd.DataFrame, cutoffs: Mapping[str, float], budget: int) -> None:
    logged, start = _needs_log(table["robust"]), 0.0
    if logged:
        start = table["robust"].median() / 10
    table = table.iloc[thin(table[["classical", "robust"]].to_numpy(), budget)]
    x, y, flagged = table["classical"].to_numpy(), table["robust"].to_numpy(), table["outlier"].to_numpy(bool)
    width, height = size(axes)
    named = np.argsort(-y, kind="stable")[: min(flagged.sum(), 6 if height > 2 else 3)]
    labels = shorten_all(table.index[named], 0.36 * width, SMALL - 1)
    clear = (max(text_width(label, SMALL - 1) for label in labels) + 0.14) / width if labels else 0
    right = max(x.max(), cutoffs.get("nonparametric", 0))
    top = max(y.max(), cutoffs.get("semiparametric", 0), cutoffs.get("parametric", 0))
    y = np.maximum(y, start)
    end = (top / start) ** 1.05 * start if logged else 1.05 * top
    axes.set(xlim=(0, 1.04 * right / (1 - clear)), ylim=(start, end))
    if logged:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(numticks=5))
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}"))
    diagonal = np.linspace(start, 1.04 * right, 60 if logged else 2)
    axes.plot(diagonal, diagonal, **IDENTITY)
    marker = 3.8 if width > 2 and len(x) <= 400 else 2.6
    axes.plot(x[~flagged], y[~flagged], ms=marker, **ORDINARY)
    axes.plot(x[flagged], y[flagged], ms=1.3 * marker, **FLAGGED)
    for kind, h in cutoffs.items():
        axes.plot(
            *(([h, h], [start, end]) if kind == "nonparametric" else ([0, 1.04 * right], [h, h])),
            **KINDS[kind],
        )
    _name_points(axes, x[named], y[named], labels, 1 - clear)
    name_axes(axes, "Classical distance", "Robust distance")


def _name_points(axes: Axes, x: np.ndarray, y: np.ndarray, labels: list[str], column: float) -> None:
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


def _outline(center: np.ndarray, covariance: np.ndarray, cutoff: float) -> np.ndarray:
    center, covariance = np.asarray(center), np.asarray(covariance)
    sd = np.sqrt(covariance.diagonal())
    if len(center) == 1:
        ends = center[0] + cutoff * sd[0] * np.array([-1, 1])
        return np.column_stack([segments(ends, ends), segments([-0.6] * 2, 0.6)])
    turn = np.linspace(0, 2 * np.pi, 73)
    lag = np.arccos(np.clip(covariance[0, 1] / sd.prod(), -1, 1))
    return center + cutoff * sd * np.column_stack([np.cos(turn), np.cos(turn + lag)])
