"""The findings of a stored summary, in plain sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from mvflow.phrases import counted, listed
from mvflow.words import capital, level, names, percent, preferred_scheme, scheme_name

Summary = Mapping[str, Any]


def headlines(summary: Summary) -> list[str]:
    """What was found, and then any next step. The summary's notes say what was unavailable."""
    if "findings" not in summary:
        return list(_from_numbers(summary))
    step = summary.get("next_step")
    return [*summary["findings"], *([next_step_sentence(step["gain"], step["line"])] if step else [])]


def next_step_sentence(gain: str, line: str) -> str:
    return f"Next step: to get {gain}, set `{line}`."


def _from_numbers(summary: Summary) -> Iterator[str]:
    """The first release stored only the numbers."""
    rows, variables = summary["rows"], counted(len(summary["variables"]), "variable")
    yield f"{rows['used']:,} of {rows['read']:,} rows were used, with {variables}."
    if robust := summary.get("robust"):
        flagged = sum(fit["flagged"] for fit in robust["groups"].values())
        yield f"{robust['estimator'].upper()} flags {counted(flagged, 'row')}."
    for name, fit in summary.get("pca", {}).items():
        components = counted(fit["components"], "component")
        yield f"{capital(name)} PCA needs {components} to explain {level(fit['threshold'])} of the variance."
    if fits := summary.get("cca"):
        each = listed(f"{fit['correlations'][0]:.3f} ({name})" for name, fit in fits.items())
        yield f"The first canonical correlation is {each}."
    for rule, rates in summary.get("discriminant", {}).items():
        scheme = preferred_scheme(rates)
        yield f"The {scheme_name(scheme, summary['rules'][rule]['folds'])} error of {rule} is {percent(rates[scheme])}."
    for rule, searches in summary.get("selection", {}).items():
        for direction, search in searches.items():
            nested = f"; nested error {percent(search['nested'])}" if "nested" in search else ""
            yield f"{capital(direction)} selection for {rule} keeps {names(search['selected'])}{nested}."
