"""The methods paragraph. It describes what was computed, with the settings that were used, and nothing else."""

from collections.abc import Iterator

from mvflow.phrases import counted, listed
from mvflow.report.sections.discriminant import held_out_share
from mvflow.report.sheets import Analysis
from mvflow.words import clip, level, names, rule_name, scheme_name, spell_priors

ESTIMATORS = {
    "dgk": "the DGK estimator (Devlin et al., 1981; Olive, 2017)",
    "mb": "the median ball estimator (Olive, 2004)",
}
RULES = {
    "lda": "linear discriminant analysis (LDA; Johnson and Wichern, 1988)",
    "qda": "quadratic discriminant analysis (QDA)",
    "distance": "the smallest Mahalanobis distance",
    "density": "Gaussian kernel densities with Scott's bandwidth (Scott, 1992)",
    "logistic": "logistic regression",
    "ddiscr": "the ddiscr rule of covering ellipsoids (after Olive, 2017)",
    "ddiscr2": "the ddiscr2 rule of covering ellipsoids (after Olive, 2017)",
}
TRANSFORMS = {"log": "the natural logarithm", "log10": "the base-10 logarithm", "sqrt": "the square root"}


def methods_paragraph(analysis: Analysis) -> str:
    writers = {
        "rows": _data,
        "robust": _estimator,
        "regions": _regions,
        "coverage": _simulation,
        "pca": _pca,
        "cca": _cca,
        "rules": _rules,
        "discriminant": _error_rates,
        "selection": _selection,
        "provenance": _whole_run,
    }
    return " ".join(
        sentence for key, write in writers.items() if analysis.summary.get(key) for sentence in write(analysis)
    )


def _data(analysis: Analysis) -> Iterator[str]:
    summary, clean = analysis.summary, analysis.stages["clean"].details
    rows, groups = summary["rows"], summary["groups"]
    grouping = f" in {counted(len(groups), 'group')} defined by {clip(clean['group'])}" if groups else ""
    yield f"We analysed {counted(len(summary['variables']), 'variable')} on {rows['used']:,} cases{grouping}."
    reasons = {"dropped": "with missing values", "unlabelled": "with no group"}
    if left := [f"{counted(rows[key], 'case')} {reason}" for key, reason in reasons.items() if rows[key]]:
        yield f"This excludes {listed(left)}; no value was imputed."
    for how in dict.fromkeys(clean["transforms"].values()):
        columns = [column for column, transform in clean["transforms"].items() if transform == how]
        yield f"We took {TRANSFORMS.get(how, how)} of {names(columns)}."
    kept = set(analysis.stages["robust"].details["variables"])
    if redundant := [name for name in summary["variables"] if name not in kept]:
        yield f"Fits that invert the covariance matrix of all variables omitted {names(redundant)} as redundant."


def _estimator(analysis: Analysis) -> Iterator[str]:
    robust, groups = analysis.summary["robust"], analysis.summary["groups"]
    name = robust["estimator"]
    estimator = ESTIMATORS.get(name, f"the {name.upper()} estimator (Zhang et al., 2012; Olive, 2017)")
    unfitted = [group for group in groups if group not in robust["groups"]]
    where = " within each group" * bool(groups) + f" except {names(unfitted)}" * bool(unfitted)
    yield f"Location and dispersion were estimated robustly{where} with {estimator}."
    yield (
        "Cases whose squared robust distance exceeded the 0.975 quantile of the chi-squared distribution were "
        "flagged as outliers but not removed."
    )
    if "regions" in analysis.stages and analysis.stages["regions"].links("dd.svg"):
        yield "Robust and classical distances were compared in DD plots (Rousseeuw and Van Driessen, 1999)."


def _regions(analysis: Analysis) -> Iterator[str]:
    regions = [item for kinds in analysis.summary["regions"].values() for item in kinds.items()]
    kinds = list(dict.fromkeys(kind for kind, _ in regions))
    olives = listed(kind for kind in kinds if kind != "jackknife")
    jackknife = ", and a jackknife region from the leave-one-out distances" * ("jackknife" in kinds)
    checked = any("held_out_coverage" in region for _, region in regions)
    yield (
        f"We computed {olives} {level(1 - analysis.config['regions']['alpha'])} prediction regions "
        f"(Olive, 2013){jackknife}{'; their coverage was estimated by cross-validation' * checked}."
    )


def _simulation(analysis: Analysis) -> Iterator[str]:
    run = analysis.stages["coverage"].details
    yield (
        f"The coverage of {level(1 - run['alpha'])} regions was simulated on {listed(analysis.summary['coverage'])} "
        f"data, with {run['samples']:,} samples of {run['rows']:,} cases in "
        f"{counted(run['variables'], 'variable')} and {run['future_rows']:,} future cases each."
    )


def _pca(analysis: Analysis) -> Iterator[str]:
    fits, settings = analysis.summary["pca"], analysis.config["pca"]
    yield (
        f"Principal components were computed from the {'correlation' if settings['scale'] else 'covariance'} "
        f"matrix of {_fitted_rows(fits, 'of')}, retaining enough to explain {level(settings['threshold'])} of the "
        "variance."
    )


def _cca(analysis: Analysis) -> Iterator[str]:
    fits, blocks = analysis.summary["cca"], analysis.stages["cca"].details["blocks"]
    within = any("within_correlations" in fit for fit in fits.values())
    yield (
        f"Canonical correlations (Hotelling, 1936) between ({names(blocks['x'])}) and ({names(blocks['y'])}) "
        f"were computed from {_fitted_rows(fits, 'from')}{', both overall and within the groups' * within}."
    )
    if "classical" in fits:
        yield "The classical correlations were tested sequentially by Wilks' lambda with Rao's F approximation."


def _fitted_rows(fits: dict[str, dict[str, int]], joint: str) -> str:
    rows = {"classical": "all cases", "robust": "the {:,} cases in the robust estimator's support"}
    return f" and, for the robust analysis, {joint} ".join(rows[name].format(fit["rows"]) for name, fit in fits.items())


def _rules(analysis: Analysis) -> Iterator[str]:
    rules, details = analysis.summary["rules"], analysis.stages["discriminant"].details
    described = [RULES.get(rule, rule_name(rule) if "_" in rule else f"the {rule} rule") for rule in rules]
    using = f", using {names(details['variables'])}," if analysis.config["discriminant"]["variables"] else ""
    yield f"Cases were classified{using} by {listed(described)}."
    if any(rule.startswith("robust_") for rule in rules):
        yield "The robust rules used the robust estimates in place of the means and covariance matrices."
    if weighing := _rules_with_priors(rules):
        priors = spell_priors(analysis.config["discriminant"]["priors"])
        yield f"Prior probabilities for {listed(map(rule_name, weighing))} were {priors}."
    if logistic := details["rules"].get("logistic"):
        how = (
            "Firth's penalised likelihood (Firth, 1993), because the groups were separated"
            if logistic["firth"]
            else "maximum likelihood"
        )
        yield f"The logistic model for the probability of {clip(logistic['positive'])} was fitted by {how}."


def _rules_with_priors(rules: dict[str, dict[str, str]]) -> list[str]:
    return [rule for rule, about in rules.items() if about["priors"] not in ("none", "sample proportions")]


def _error_rates(analysis: Analysis) -> Iterator[str]:
    rates, folds = analysis.summary["discriminant"], analysis.stages["discriminant"].details["folds"]
    schemes = {
        "apparent": "resubstitution (the apparent error)",
        "loo": "leave-one-out cross-validation",
        "kfold": f"stratified {folds}-fold cross-validation",
        "holdout": f"a stratified {level(held_out_share(analysis))} holdout sample",
    }
    used = []
    for scheme, words in schemes.items():
        if rules := [rule_name(rule) for rule in rates if scheme in rates[rule]]:
            used.append(words if len(rules) == len(rates) else f"{words} ({listed(rules)} only)")
    yield f"Error rates were estimated by {listed(used)}, with 95% Wilson intervals (Wilson, 1927)."
    if any(set(by_scheme) != {"apparent"} for by_scheme in rates.values()):
        yield "Every estimate except the priors was recomputed without the left-out cases."


def _selection(analysis: Analysis) -> Iterator[str]:
    settings, folds = analysis.config["selection"], analysis.stages["discriminant"].details["folds"]
    by_plan: dict[tuple[str, str, bool], list[str]] = {}
    searches = []
    for rule, directions in analysis.summary["selection"].items():
        searches += directions.values()
        by_priors = settings["weights"] == "priors" and searches[-1]["priors"] != "sample proportions"
        by_plan.setdefault((listed(directions), searches[-1]["criterion"], by_priors), []).append(rule_name(rule))
    for (directions, criterion, by_priors), rules in by_plan.items():
        how = (
            "using the partial F test of Wilks' lambda at the 0.15 level"
            if criterion == "wilks"
            else f"minimising the {scheme_name(criterion, folds)} error rate{' weighted by the priors' * by_priors}"
        )
        yield f"Variables for {listed(rules)} were selected by {directions} search, {how}."
    is_said = _rules_with_priors(analysis.summary.get("rules", {}))
    if not is_said and any(search["priors"] != "sample proportions" for search in searches):
        yield f"Prior probabilities were {spell_priors(analysis.config['discriminant']['priors'])}."
    if settings["criterion"] != "wilks":
        yield "We chose the smallest subset within one standard error of the best (Breiman et al., 1984)."
    limits = [f"{names(settings['force'])} always stayed in"] if settings["force"] else []
    if settings["max_variables"]:
        limits.append(f"subsets were limited to {counted(settings['max_variables'], 'variable')}")
    if limits:
        yield f"In these searches, {listed(limits)}."
    if any("nested" in search for search in searches):
        yield (
            f"The error of a selected rule was estimated by nested {folds}-fold cross-validation, repeating the "
            "whole selection within each fold (Ambroise and McLachlan, 2002)."
        )


def _whole_run(analysis: Analysis) -> Iterator[str]:
    provenance = analysis.summary["provenance"]
    if block := analysis.stages["clean"].details["block"]:
        yield f"Whenever cases were left out for validation, those with the same {clip(block)} were left out together."
    yield (
        f"The analysis was run with mvflow {provenance['versions']['mvflow']}, a Snakemake workflow "
        f"(Mölder et al., 2021), with random seed {provenance['seed']}."
    )
