"""ROC curves of the tested rows."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mvflow.errors import UnavailableError
from mvflow.plots.canvas import styled
from mvflow.plots.layout import Key, as_percent, name_axes, panels, showing
from mvflow.plots.style import GREY, INK, Style, curve_style, shorten
from mvflow.stats.validation.result import ErrorRate

MAX_CURVES = 8
SIDE = 2.5  # inches
CHANCE: Style = {"color": GREY, "lw": 0.6}
DECISION: Style = {"color": INK, "marker": "o", "ms": 5, "ls": "", "mfc": "white", "mew": 1.2}


@styled()
def roc(rates: Mapping[str, ErrorRate]) -> Figure:
    """With two groups, a curve for each title. With more, a curve for each group under the first title's rule."""
    scored = {title: rate for title, rate in rates.items() if rate.auc is not None}
    if not scored:
        raise UnavailableError("A ROC curve needs a rule with posteriors, and tested rows of two groups or more.")
    title, first = next(iter(scored.items()))
    if len(first.groups) > 2:
        return _by_group(title, first)
    key = [(f"{name}: AUC {rate.auc:.3f}", curve_style(i)) for i, (name, rate) in enumerate(scored.items())]
    figure, axes = _square(f"Finding {shorten(first.positive, 1.8)}", [*key, (f"{title} as it decides", DECISION)])
    for i, rate in reversed(list(enumerate(scored.values()))):  # the first on top
        _draw(axes, rate, rate.positive, curve_style(i))
    if first.sensitivity is not None and first.specificity is not None:
        axes.plot(1 - first.specificity, first.sensitivity, clip_on=False, **DECISION)
    return figure


def _by_group(title: str, rate: ErrorRate) -> Figure:
    every = rate.auc_by_group
    assert every is not None
    areas = every[every.index.isin(every.nsmallest(MAX_CURVES).index)]
    styles = {group: curve_style(rate.groups.get_loc(group)) for group in areas.index}
    key = [(f"{shorten(group, 1.2)}: AUC {area:.3f}", styles[group]) for group, area in areas.items()]
    note = showing(len(areas), len(every), "the {} groups with the smallest areas")
    figure, axes = _square(f"{title}: each group against the rest", key, note)
    for group, style in styles.items():
        _draw(axes, rate, group, style)
    return figure


def _square(title: str, key: Key, note: str = "") -> tuple[Figure, Axes]:
    figure, (axes,) = panels([title], height=SIDE, width=1.25 * SIDE, key=key, note=note)
    axes.plot([0, 1], [0, 1], **CHANCE)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    as_percent(axes, "x")
    as_percent(axes, "y")
    name_axes(axes, "1 − specificity", "Sensitivity")
    return figure, axes


def _draw(axes: Axes, rate: ErrorRate, group: object, style: Style) -> None:
    curves = rate.roc
    assert curves is not None
    curve = curves[curves["group"] == group]
    axes.plot(1 - curve["specificity"].to_numpy(), curve["sensitivity"].to_numpy(), **style)
