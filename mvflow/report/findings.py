"""The findings in plain sentences, from summary.json alone."""

from collections.abc import Iterator, Mapping
from typing import Any

from mvflow.phrases import counted, listed
from mvflow.words import capital, fixed, level, names, percent, preferred_scheme, priors_name, rule_name

Summary = Mapping[str, Any]

CLOSE = 0.01  # weighted rates this near the overall ones are left to the tables
ERRORS = {
    "kfold": "{folds}-fold cross-validated error",
    "loo": "Leave-one-out error",
    "holdout": "Holdout error",
    "apparent": "Apparent error (optimistic, since no row was left out)",
}


def headlines(summary: Summary) -> list[str]:
    """What was found. What was unavailable is in the summary's notes."""
    return [sentence for sentences in findings(summary).values() for sentence in sentences]


def findings(summary: Summary) -> dict[str, list[str]]:
    """The sentences, by the stage that they come from."""
    writers = {
        "robust": _outliers,
        "pca": _components,
        "cca": _correlations,
        "discriminant": _errors,
        "selection": _selections,
        "parity": _parity,
    }
    found = {stage: list(write(summary)) for stage, write in writers.items() if summary.get(stage)}
    return {"clean": list(_rows(summary))} | found


def _rows(summary: Summary) -> Iterator[str]:
    rows, groups = summary["rows"], summary.get("groups")
    used = f"All {rows['read']:,}" if rows["used"] == rows["read"] else f"{rows['used']:,} of {rows['read']:,}"
    shape = counted(len(summary["variables"]), "variable")
    shape += f" and {counted(len(groups), 'group')}" if groups else ""
    fates = {"dropped": "dropped as incomplete", "unlabelled": "without a group"}
    others = [f"{rows[key]:,} {_were(rows[key])} {fate}" for key, fate in fates.items() if rows.get(key)]
    yield f"{used} rows were used, with {shape}{'; ' if others else ''}{listed(others)}."
    if restore := rows.get("restore"):
        yield f"Excluding {names(restore['exclude'])} would restore {counted(restore['rows'], 'row')}."


def _outliers(summary: Summary) -> Iterator[str]:
    fits, groups = summary["robust"]["groups"], summary.get("groups") or {}
    rows, flagged = (sum(fit[key] for fit in fits.values()) for key in ("rows", "flagged"))
    expected = sum(fit["expected_share"] * fit["rows"] for fit in fits.values()) / rows
    where = f", in the {len(fits)} of {len(groups)} groups that it could fit" if len(fits) < len(groups) else ""
    sentence = (
        f"{summary['robust']['estimator'].upper()} flags {flagged:,} of {rows:,} rows as outliers "
        f"({percent(flagged / rows)}){where}; clean normal data would give about {percent(expected)}."
    )
    worst = max(fits, key=lambda group: fits[group]["share"] - fits[group]["expected_share"])
    if len(fits) > 1 and fits[worst]["share"] > 2 * fits[worst]["expected_share"] and fits[worst]["flagged"] > 4:
        sentence += (
            f" The excess is largest in group {names([worst])} ({fits[worst]['flagged']:,} of {fits[worst]['rows']:,})."
        )
    yield sentence


def _components(summary: Summary) -> Iterator[str]:
    (name, first), *others = summary["pca"].items()
    if len(first["sdev"]) == 1:
        return
    sentence = (
        f"{capital(name)} PCA needs {first['components']} of {len(first['sdev']):,} components to "
        f"explain {level(first['threshold'])} of the variance"
    )
    yield sentence + "".join(f"; {name} PCA needs {fit['components']}" for name, fit in others) + "."


def _correlations(summary: Summary) -> Iterator[str]:
    fits = summary["cca"]
    overall, within = (
        listed(f"{fixed(fit[key][0])} ({name})" for name, fit in fits.items() if key in fit)
        for key in ("correlations", "within_correlations")
    )
    yield f"The first canonical correlation is {overall}{'; within the groups it is ' if within else ''}{within}."


def _errors(summary: Summary) -> Iterator[str]:
    rates, about = summary["discriminant"], summary["rules"]
    by_scheme: dict[str, list[str]] = {}
    for rule, schemes in rates.items():
        by_scheme.setdefault(preferred_scheme(schemes), []).append(rule)
    baseline = _baseline(summary)
    for scheme, rules in by_scheme.items():
        priors = {rule: about[rule]["priors"] for rule in rules}
        usual = min(priors.values(), key=lambda name: (name == "none", name == "sample proportions"))
        overall = [
            f"{rule_name(rule)} {percent(rates[rule][scheme])}"
            + (f" ({priors_name(priors[rule])})" if priors[rule] != usual else "")
            for rule in rules
        ]
        sentence = (
            f"{ERRORS[scheme].format(folds=about[rules[0]]['folds'])}, with {priors_name(usual)}: {', '.join(overall)}"
        )
        sentence += f", against a baseline of {percent(baseline)}."
        if poor := [rule for rule in rules if rates[rule][scheme] >= baseline]:
            sentence += f" Always choosing the largest group errs no more often than {listed(map(rule_name, poor))}"
            has_remedy = any(priors[rule] == "equal" for rule in poor)
            sentence += "; `priors: proportional` aims at the fewest errors." if has_remedy else "."
        weighted = {rule: about[rule]["weighted"][scheme] for rule in rules if priors[rule] != "sample proportions"}
        own = max((about[rule]["baseline"] for rule in weighted), default=baseline)
        if max([abs(own - baseline), *(abs(rate - rates[rule][scheme]) for rule, rate in weighted.items())]) > CLOSE:
            each = ", ".join(f"{rule_name(rule)} {percent(rate)}" for rule, rate in weighted.items())
            sentence += f" Weighted by the priors: {each}, against {percent(own)}."
        yield sentence


def _baseline(summary: Summary) -> float:
    """The overall error of always choosing the largest group."""
    return 1 - max(summary["groups"].values()) / sum(summary["groups"].values())


def _nested(search: Summary) -> str:
    if "nested" not in search:
        return "not estimated (so the choice is untested)"
    weighted, baseline = search["nested_weighted"], search["baseline"]
    remarks = [f"weighted {percent(weighted)}"] * (abs(weighted - search["nested"]) > CLOSE)
    remarks += [f"not below the baseline of {percent(baseline)}"] * (weighted >= baseline)
    return percent(search["nested"]) + f" ({', '.join(remarks)})" * bool(remarks)


def _selections(summary: Summary) -> Iterator[str]:
    """A sentence for each subset, which several searches often share."""
    subsets: dict[frozenset[str], dict[tuple[str, str], Summary]] = {}
    for rule, directions in summary["selection"].items():
        for direction, search in directions.items():
            subsets.setdefault(frozenset(search["selected"]), {})[rule_name(rule), direction] = search
    for searches in subsets.values():
        selected = next(iter(searches.values()))["selected"]
        kept = names(selected, 5)
        kept = f"{len(selected):,} variables ({kept})" if len(selected) > 6 else kept
        errors = [_nested(search) for search in searches.values()]
        rules, directions = (dict.fromkeys(column) for column in zip(*searches, strict=True))
        if len(set(errors)) == 1 and len(searches) == len(rules) * len(directions):
            yield f"{capital(listed(directions))} selection for {listed(rules)} keeps {kept}; nested error {errors[0]}."
        else:
            who: dict[str, list[str]] = {}
            for error, search in zip(errors, searches, strict=True):
                who.setdefault(error, []).append(" ".join(search))
            each = "; ".join(f"{error} for {listed(who[error])}" for error in who)
            yield f"Selection keeps {kept}. Nested error: {each}."


def _parity(summary: Summary) -> Iterator[str]:
    parity = summary["parity"]
    yield f"R {parity['r_version']} agrees on all {parity['quantities']:,} quantities that were compared."


def _were(count: int) -> str:
    return "was" if count == 1 else "were"
