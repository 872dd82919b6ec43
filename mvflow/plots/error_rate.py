"""Figures of error rates."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from mvflow.plots.canvas import styled
from mvflow.plots.confusion import confusion
from mvflow.plots.layout import as_percent, name_axes, name_rows, panels, row_labels, segments, stripe_rows
from mvflow.plots.roc import roc
from mvflow.plots.style import BLUE, GREEN, GREY, GUIDE, INK, PINK, RED, Style
from mvflow.stats.validation.result import ErrorRate
from mvflow.words import SCHEMES, capital

SCHEME_STYLES: dict[str, Style] = {
    "apparent": {"color": GREY, "marker": "o", "mfc": "white", "mew": 0.9},  # hollow: not to be relied on
    "loo": {"color": BLUE, "marker": "o"},
    "kfold": {"color": RED, "marker": "s"},
    "nested": {"color": INK, "marker": "D"},
    "test": {"color": PINK, "marker": "v"},
    "holdout": {"color": GREEN, "marker": "^"},
}


@styled()
def errors(rates: Sequence[ErrorRate], folds: int | None = None) -> Figure:
    """Error rates with their intervals: a line for each rule, and a mark for each scheme."""
    rules = list(dict.fromkeys(rate.rule.title for rate in rates))
    schemes = [scheme for scheme in SCHEME_STYLES if any(rate.scheme == scheme for rate in rates)]
    labels, room = row_labels([capital(rule) for rule in rules])
    names = {scheme: capital(name) for scheme, name in SCHEMES.items()}
    names |= {"kfold": f"{folds or 'k'}-fold", "nested": "Nested", "test": "Test set"}
    key = [(names[scheme], SCHEME_STYLES[scheme] | {"ls": "-"}) for scheme in schemes]
    rows = rates[0].by_group["rows"]
    baseline = 1 - rows.max() / rows.sum()
    near = baseline < 2 * max(rate.interval[1] for rate in rates)  # a far one would squeeze the intervals together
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
        own, style = [rate for rate in rates if rate.scheme == scheme], SCHEME_STYLES[scheme]
        y = np.array([rules.index(rate.rule.title) for rate in own]) + (i + 1) / (len(schemes) + 1) - 0.5
        low, high = np.array([rate.interval for rate in own]).T
        axes.plot(segments(low, high), segments(y, y), color=style["color"], lw=1)
        axes.plot([rate.rate for rate in own], y, ls="", clip_on=False, **style)
    if near:
        axes.plot([baseline] * 2, [-0.5, len(rules) - 0.5], **GUIDE)
    axes.set_xlim(left=0)
    as_percent(axes, "x")
    name_rows(axes, len(rules), labels)
    name_axes(axes, "Overall error rate, with its 95% interval")
    return figure


KINDS = {
    "confusion": lambda rate: confusion({capital(rate.rule.title): rate}),
    "roc": lambda rate: roc({capital(rate.rule.title): rate}),
    "errors": lambda rate: errors([rate]),
}
