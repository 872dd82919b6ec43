"""Old homes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.bars import segments
from mvflow.plots.canvas import styled
from mvflow.plots.confusion import confusion_plot  # noqa: F401
from mvflow.plots.densities import density_plot  # noqa: F401
from mvflow.plots.layout import (
    as_percent,
    name_axes,
    name_rows,
    panels,
    row_labels,
    stripe_rows,
)
from mvflow.plots.points import (
    first_two,
    scatter_figure,
)
from mvflow.plots.rule import response_plot  # noqa: F401
from mvflow.plots.style import (
    BLUE,
    GREEN,
    GREY,
    GUIDE,
    RED,
    Style,
)
from mvflow.words import capital, rule_name, scheme_name

SCHEME_STYLES: dict[str, Style] = {
    "apparent": {"color": GREY, "marker": "o", "mfc": "white", "mew": 0.9},  # hollow: not to be relied on
    "loo": {"color": BLUE, "marker": "o"},
    "kfold": {"color": RED, "marker": "s"},
    "holdout": {"color": GREEN, "marker": "^"},
}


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
