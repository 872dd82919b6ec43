"""Figures of discriminant rules and their errors."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from mvflow.plots.bars import segments
from mvflow.plots.canvas import styled
from mvflow.plots.layout import (
    EDGE,
    WIDTH,
    as_percent,
    name_axes,
    name_rows,
    panels,
    row_labels,
    showing,
    size,
    stripe_rows,
)
from mvflow.plots.points import (
    MAX_NAMED_GROUPS,
    MAX_POINTS,
    Points,
    first_two,
    jitter,
    points_note,
    scatter_figure,
)
from mvflow.plots.style import (
    BLUE,
    DASHES,
    FAINT,
    GREEN,
    GREY,
    INK,
    RED,
    SMALL,
    Style,
    series_style,
    shorten,
    text_width,
)
from mvflow.words import capital, rule_name, scheme_name

SCHEME_STYLES: dict[str, Style] = {
    "apparent": {"color": GREY, "marker": "o", "mfc": "white", "mew": 0.9},  # hollow: not to be relied on
    "loo": {"color": BLUE, "marker": "o"},
    "kfold": {"color": RED, "marker": "s"},
    "holdout": {"color": GREEN, "marker": "^"},
}
GUIDE: Style = {"color": INK, "ls": DASHES[1], "lw": 0.7}
MAX_CONFUSED_GROUPS = 30


@styled()
def axes_plot(scores: Mapping[str, pd.DataFrame], groups: pd.Series) -> Figure:
    """The rows on the first two discriminant axes, from the `classical` and `robust` scores (rows × axes)."""
    return scatter_figure(first_two(scores), groups)


@styled()
def errors_plot(errors: pd.DataFrame, baseline: float, folds: int = 10) -> Figure:
    """Overall error rates from a table with the columns `rule`, `scheme`, `rate`, `low` and `high`.

    `baseline` is the overall rate of always choosing the largest group.
    """
    rules = list(errors["rule"].unique())
    schemes = [scheme for scheme in SCHEME_STYLES if scheme in set(errors["scheme"])]
    labels, room = row_labels([capital(rule_name(rule)) for rule in rules])
    key = [(capital(scheme_name(scheme, folds)), SCHEME_STYLES[scheme] | {"ls": "-"}) for scheme in schemes]
    near = baseline < 2 * errors["high"].max()  # a far baseline would squeeze the intervals together
    about = f"Always choosing the largest group errs on {baseline:.1%} of the rows"
    figure, (axes,) = panels(
        [""],
        height=len(rules) * (0.085 * len(schemes) + 0.1),
        left=room,
        key=[*key, ("Baseline", GUIDE)] if near else key,
        note=about + (" (the baseline)." if near else ", beyond the right edge."),
    )
    stripe_rows(axes, len(rules))
    for i, scheme in enumerate(schemes):
        table, style = errors[errors["scheme"] == scheme], SCHEME_STYLES[scheme]
        y = np.array([rules.index(rule) for rule in table["rule"]]) + (i + 1) / (len(schemes) + 1) - 0.5
        axes.plot(segments(table["low"], table["high"]), segments(y, y), color=style["color"], lw=1)
        axes.plot(table["rate"].to_numpy(), y, ls="", clip_on=False, **style)
    if near:
        axes.plot([baseline] * 2, [-0.5, len(rules) - 0.5], **GUIDE)
    axes.set_xlim(left=0)
    as_percent(axes, "x")
    name_rows(axes, len(rules), labels)
    name_axes(axes, "Overall error rate, with its 95% interval")
    return figure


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


@styled()
def density_plot(densities: pd.DataFrame) -> Figure:
    """Each group's prior × density of one variable, and where the rule changes group.

    `densities` has a column for each group, and as its index an increasing grid, named after the variable.
    """
    grid, values = densities.index.to_numpy(), densities.to_numpy()
    count = values.shape[1]
    styles = [{"color": series_style(j)["color"], "ls": DASHES[j % len(DASHES)]} for j in range(count)]
    key = list(zip(densities.columns, styles, strict=True)) if count <= MAX_NAMED_GROUPS else []
    note = "The band at the top names the group to which the rule allocates each value."
    figure, (axes,) = panels([""], height=2.3, key=[*key, ("Boundary", GUIDE)], note=note)
    top = values.max()
    for j, style in enumerate(styles):
        axes.plot(grid, values[:, j], lw=1.3 if count <= 8 else 0.8, **style)
    known = values.max(axis=1) > 0  # far from every row the densities underflow
    winners, at = values[known].argmax(axis=1), grid[known]
    changes = np.flatnonzero(np.diff(winners))
    edges = np.array([grid[0], *(at[changes] + at[changes + 1]) / 2, grid[-1]])
    axes.plot(segments(edges[1:-1], edges[1:-1]), segments(0 * changes, 1.1 * top), **GUIDE)
    for j, start, end in zip(winners[[0, *changes + 1]], edges, edges[1:], strict=False):
        axes.plot([start, end], [1.1 * top] * 2, c=styles[j]["color"], lw=4, solid_capstyle="butt")
        room, label = (end - start) / np.ptp(grid) * size(axes)[0], shorten(densities.columns[j], 1.5)
        if text_width(label) < room or room > 0.5:
            axes.text((start + end) / 2, 1.135 * top, shorten(label, room), size=SMALL, ha="center")
    axes.set(xlim=(grid[0], grid[-1]), ylim=(0, 1.2 * top))
    name_axes(axes, densities.index.name, "Prior × density")
    return figure


@styled()
def response_plot(esp: np.ndarray, positive: np.ndarray, slices: pd.DataFrame, labels: tuple[str, str]) -> Figure:
    """The logistic response plot, from each row's ESP and whether it is in group 1.

    `slices` has each slice's `low` and `high` ESP and its `observed` share. `labels` name groups 0 and 1.
    """
    esp, positive = np.asarray(esp), np.asarray(positive, bool)
    members = {"0": np.flatnonzero(~positive), "1": np.flatnonzero(positive)}
    points = Points(esp, positive + 0.06 * jitter(len(esp)), members, MAX_POINTS // 2)
    points.low[1], points.high[1] = -0.08, 1.08
    curve: Style = {"color": INK, "lw": 1.1}
    steps: Style = {"color": GREEN, "lw": 1.6, "ls": (0, (3, 1))}
    key = [(f"{shorten(label, 1.3)} (Y = {j})", series_style(j)) for j, label in enumerate(labels)]
    key += [("Logistic curve", curve), ("Share in each slice", steps)]
    figure, (axes,) = panels([""], height=2.3, key=key, note=points_note([points]))
    axes.plot([0, 0], [-0.08, 1.08], color=FAINT, lw=0.8)
    points.draw(axes)
    x = np.concatenate([points.low[:1], np.linspace(-8, 8, 129), points.high[:1]])
    x = np.clip(np.sort(x), points.low[0], points.high[0])
    axes.plot(x, (1 + np.tanh(x / 2)) / 2, **curve)
    low, high, observed = (slices[name].to_numpy() for name in ("low", "high", "observed"))
    edges = np.clip([low[0], *(high[:-1] + low[1:]) / 2, high[-1]], points.low[0], points.high[0])
    axes.plot(np.repeat(edges, 2)[1:-1], np.repeat(observed, 2), **steps)
    axes.set_yticks([0, 0.5, 1])
    name_axes(axes, "Estimated sufficient predictor (ESP)", "Y, and probability that Y = 1")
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
    along, across = segments(-0.5 + 0 * lines, end), segments(lines, lines)
    axes.plot(np.append(along, across), np.append(across, along), color=FAINT, lw=0.5, clip_on=False)
    points = min(SMALL, SMALL * (cell - 0.03) / text_width(str(counts.max())))
    if points >= 4.5:
        for i, j, dark in zip(actual.tolist(), predicted.tolist(), right & (strength > 0.65), strict=True):
            look: Style = {"size": round(points, 1), "color": "white" if dark else INK}
            axes.text(j, i, str(counts[i, j]), ha="center", va="center_baseline", **look)
