"""Prediction regions, drawn around the rows."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.errors import UnavailableError
from mvflow.plots.canvas import styled
from mvflow.plots.layout import choose_groups, name_axes, panels, segments
from mvflow.plots.points import MAX_POINTS, Points, jitter, members_of, panel_titles, points_note
from mvflow.plots.style import ORDINARY, RAW_NAMES, REGION_STYLES, Names
from mvflow.stats.core.row_labels import row_labels
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.regions import Region, group_region

Ellipse = tuple[np.ndarray, np.ndarray, float]  # centre, covariance, cutoff


def most_pulled(sample: Sample, robust: Estimator) -> list[int]:
    """The positions of the two variables whose variance outliers inflate most, since there the regions differ most."""
    inflation = np.zeros(len(sample.table.names))
    for j in range(len(sample.groups)):
        with suppress(UnavailableError):
            plain, resistant = (own.fit(sample, j).scatter.covariance.diagonal() for own in (CLASSICAL, robust))
            inflation += np.log(plain / resistant)
    return np.sort(np.argsort(-inflation, kind="stable")[:2]).tolist()


def ellipses(sample: Sample, robust: Estimator, alpha: float, names: Names = RAW_NAMES) -> Figure:
    """Each group's regions of every kind, fitted to a sample of one or two variables."""
    regions: dict[str, dict[str, Ellipse]] = {title: {} for title in panel_titles(sample)}
    for j, own in enumerate(regions.values()):
        for kind in REGION_STYLES:
            with suppress(UnavailableError):  # the figure names what it lacks
                region = group_region(sample, j, kind, alpha, robust)
                own[kind] = region.scatter.center, region.scatter.covariance, region.cutoff
    if not any(regions.values()):
        raise UnavailableError("No region can be fitted to the figure's variables. Set `regions.ellipse`.")
    return ellipse_plot(sample.table.frame().rename(columns=names), row_labels(sample), regions)


@styled()
def ellipse_plot(rows: pd.DataFrame, groups: pd.Series | None, regions: Mapping[str, Mapping[str, Ellipse]]) -> Figure:
    """Each group's rows in two variables, with its regions by kind, each fitted to those two variables.

    With one variable the regions are intervals.
    """
    members = members_of(groups, len(rows))
    shown, note = choose_groups(list(members), [group for group in members if regions.get(group)])
    x, flat = rows.iloc[:, 0].to_numpy(), rows.shape[1] == 1
    y = jitter(len(x)) if flat else rows.iloc[:, 1].to_numpy()
    budget = MAX_POINTS // max(len(shown), 1)
    drawn = [Points(x[own], y[own], members_of(None, len(own)), budget) for own in (members[group] for group in shown)]
    key = [(kind.capitalize(), REGION_STYLES[kind]) for kind in REGION_STYLES if any(kind in regions[g] for g in shown)]
    if any(len(regions[group]) < len(key) for group in shown):
        note += "A kind that a panel lacks cannot be fitted there. "
    figure, grid = panels(shown, key=key, note=note + points_note(drawn), height=1.2 if flat else None)
    for axes, group, points in zip(grid, shown, drawn, strict=True):
        # Make room for the regions, but not for one that a gross outlier has blown up.
        reach = points.high - points.low
        least, most = points.low - 2 * reach, points.high + 2 * reach
        for kind, ellipse in regions[group].items():
            outline = _outline(*ellipse)
            axes.plot(*outline.T, zorder=3, **REGION_STYLES[kind])
            low, high = np.nanmin(outline, axis=0) - 0.03 * reach, np.nanmax(outline, axis=0) + 0.03 * reach
            if (low > least).all() and (high < most).all():
                points.low, points.high = np.minimum(points.low, low), np.maximum(points.high, high)
        points.draw(axes, **ORDINARY, ms=3.4 if len(shown) <= 4 and points.count <= 400 else 2.2)
        name_axes(axes, *rows.columns[:2])
        axes.yaxis.set_visible(not flat)
    return figure


def _outline(center: np.ndarray, covariance: np.ndarray, cutoff: float) -> np.ndarray:
    sd = np.sqrt(covariance.diagonal())
    if len(center) == 1:
        ends = center[0] + cutoff * sd[0] * np.array([-1, 1])
        return np.column_stack([segments(ends, ends), segments([-0.6] * 2, 0.6)])
    turn = np.linspace(0, 2 * np.pi, 73)
    lag = np.arccos(np.clip(covariance[0, 1] / sd.prod(), -1, 1))
    return center + cutoff * sd * np.column_stack([np.cos(turn), np.cos(turn + lag)])


def _shadow_of(region: Region) -> Figure:
    """The region's shadow on its first two variables. Every row inside the region is inside this."""
    x = region.scatter.center[None] if region.training is None else region.training.table.x
    shadow = region.scatter.center[:2], region.scatter.covariance[:2, :2], region.cutoff
    return ellipse_plot(pd.DataFrame(x[:, :2], columns=region.variables[:2]), None, {"": {region.kind: shadow}})


KINDS = {"ellipse": _shadow_of}
