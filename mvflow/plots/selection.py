"""Figures of variable selection. Each mapping is keyed by a search's title, such as "LDA, forward"."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mvflow.plots.bars import MAX_ROWS
from mvflow.plots.canvas import styled
from mvflow.plots.layout import (
    STEPS,
    as_percent,
    name_axes,
    name_rows,
    panels,
    row_labels,
    segments,
    showing,
    stripe_rows,
)
from mvflow.plots.style import BLUE, DASHES, GREY, INK, RAW_NAMES, RED, Names, Style
from mvflow.stats.selection.nested import NestedError
from mvflow.stats.selection.select import Selection

PATH: Style = {"color": BLUE, "marker": "o", "ms": 3.2}
CHANCE: Style = {"color": "#b5b5b5", "marker": "o", "ms": 3.2}
CHOSEN: Style = {"color": RED, "marker": "o", "ms": 9, "mfc": "none", "mew": 1.5, "ls": ""}
WITHIN: Style = {"color": GREY, "ls": DASHES[2], "lw": 0.9}
NESTED: Style = {"color": INK, "marker": "D", "ms": 4.5, "ls": ""}


def paths(selections: Mapping[str, Selection], nested: Mapping[str, NestedError], weighted: bool = True) -> Figure:
    """Each search's error by subset size, with its nested error. `weighted` says which rate the searches minimised."""
    rates = {title: error.weighted_rate if weighted else error.rate for title, error in nested.items()}
    label = "Weighted error rate" if weighted else "Overall error rate"
    return paths_plot({title: selection.path for title, selection in selections.items()}, rates, label)


def frequencies(nested: Mapping[str, NestedError], names: Names = RAW_NAMES) -> Figure:
    return frequency_plot({title: error.frequency.rename(index=names) for title, error in nested.items()})


@styled()
def paths_plot(
    paths: Mapping[str, pd.DataFrame], nested: Mapping[str, float] | None = None, label: str = "Error rate"
) -> Figure:
    """Each search's error by subset size, with the chosen subset marked.

    A path has the columns `size`, `criterion`, `std_error` and `chosen`, and `f` if it went by Wilks' Λ.
    `nested` holds the searches' nested errors, weighted as the criterion is.
    """
    nested = nested or {}
    by_error = not any("f" in path for path in paths.values())
    key = [("Error seen by the search", PATH), ("Chosen subset", CHOSEN)]
    if by_error:
        key.append(("Best + 1 SE", WITHIN))
    if any("noise" in path and path["noise"].any() for path in paths.values()):
        key.append(("Could be chance", CHANCE))
    if nested:
        key.append(("Nested error", NESTED))
    figure, grid = panels(list(paths), columns=2, height=1.6, key=key)
    top = max(*(path["criterion"].max() for path in paths.values()), *nested.values(), 0.01)
    most = max(path["size"].max() for path in paths.values())
    for axes, (title, path) in zip(grid, paths.items(), strict=True):
        sizes, errors, chosen = (path[name].to_numpy() for name in ("size", "criterion", "chosen"))
        ends = (0.5 - 0.02 * most, 1.02 * most + 0.5)
        noise = path["noise"].to_numpy() if "noise" in path else np.zeros(len(path), bool)
        if by_error:
            best = np.lexsort([sizes, errors, noise])[0]
            axes.plot(ends, [errors[best] + path["std_error"].iloc[best]] * 2, **WITHIN)
        marked: list[int] | None = None if most <= 40 else []
        if noise.any():
            axes.plot(sizes, errors, markevery=marked, **CHANCE)
        is_batch = np.diff(sizes, prepend=sizes[0]) > 1
        axes.plot(sizes[~noise & ~is_batch], errors[~noise & ~is_batch], markevery=marked, **PATH)
        for step in np.flatnonzero(is_batch):  # no subset on the way was visited
            axes.plot(sizes[step - 1 : step + 1], errors[step - 1 : step + 1], ls=DASHES[1], **PATH)
        axes.plot(sizes[chosen], errors[chosen], clip_on=False, **CHOSEN)
        if title in nested:
            axes.plot(sizes[chosen], [nested[title]], clip_on=False, **NESTED)
        axes.set(xlim=ends, ylim=(-0.04 * top, 1.1 * top))
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=STEPS, min_n_ticks=1))
        as_percent(axes, "y")
        name_axes(axes, "Number of variables", label)
    return figure


@styled()
def frequency_plot(frequencies: Mapping[str, pd.Series]) -> Figure:
    """For each search, the share of the outer folds in which each variable was chosen."""
    table = pd.DataFrame(dict(frequencies)).fillna(0)
    means = table.mean(axis=1).to_numpy()
    ever = np.count_nonzero(means)
    shown = table.iloc[np.argsort(-means, kind="stable")[: min(max(ever, 12), MAX_ROWS)]]
    labels, room = row_labels(list(shown.index), 1.6)
    which = "the {} variables chosen most often" if ever > len(shown) else "{} variables; no other was ever chosen"
    pitch = 0.18 if len(shown) <= 20 else 0.135
    figure, grid = panels(
        list(shown),
        columns=4,
        height=pitch * len(shown),
        left=room,
        gap=0.22,
        note=showing(len(shown), len(table), which),
    )
    y = np.arange(len(shown))
    for i, (axes, title) in enumerate(zip(grid, shown, strict=True)):
        stripe_rows(axes, len(shown))
        axes.plot(segments(0, shown[title]), segments(y, y), color=BLUE, lw=45 * pitch, solid_capstyle="butt")
        axes.set_xlim(0, 1)
        axes.set_xticks([0, 0.5, 1], ["0", "50", "100"])
        name_rows(axes, len(shown), [] if i % 4 else labels)
        name_axes(axes, "% of folds")
    return figure


KINDS = {"path": lambda selection: paths_plot({f"{selection.direction.capitalize()} selection": selection.path})}
