"""The stage's sentences of the methods paragraph."""

from collections.abc import Iterator, Mapping

from mvflow.citations import cite
from mvflow.phrases import listed
from mvflow.report.section import Section
from mvflow.stages.classify import Published
from mvflow.stages.discriminant.findings import how_tested
from mvflow.stages.discriminant.validate import Validation
from mvflow.stages.training import Training
from mvflow.stats.core.catalog import Procedure
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.discriminant.gaussian import GaussianRule
from mvflow.stats.validation.intervals import WILSON_1927
from mvflow.stats.validation.result import ErrorRate
from mvflow.stats.validation.roc import DELONG_1988, HAND_2001
from mvflow.words import clip, level, names, rule_phrase, spell_priors


def sentences(
    section: Section, training: Training, published: Mapping[str, Published], validation: Validation
) -> Iterator[str]:
    yield from _rules(section, training, published)
    yield from preparation(training)
    if validation.rates:
        yield from _errors(section, training, validation)
    if tests := [rule.test for rule in published.values() if rule.test]:
        yield f"The rules were then scored on a test set of {tests[0].rows:,} cases."


def _rules(section: Section, training: Training, published: Mapping[str, Published]) -> Iterator[str]:
    fits = [rule.fit for rule in published.values()]
    using = f", using {names(training.shown(training.variables))}," if training.settings["variables"] else ""
    first, *others = _described(section, [fit.rule for fit in fits])
    yield f"Cases were classified{using} by {first}."
    if others:
        yield f"For comparison we also used {'; '.join(others)}."
    if weighing := [rule_phrase(fit.rule.title) for fit in fits if fit.rule.prior_source == "given"]:
        yield f"Prior probabilities for {listed(weighing)} were {spell_priors(training.settings['priors'])}."
    for fit in fits:
        for sentence, citations in fit.how_fitted():
            section.references.update(citations)
            yield sentence


def _described(section: Section, rules: list[Rule]) -> Iterator[str]:
    """A rule or an estimator that comes again is spelled out only once."""
    spelled: set[str] = set()
    for rule in rules:
        if isinstance(rule, GaussianRule) and (estimator := rule.estimator).robust:
            cited = f"{estimator.description} {cite(*estimator.citations)}"
            section.short_forms[cited] = f"the {estimator.label} estimator"
        plain, words = Procedure.describe(rule), section.describe(rule)
        yield words.replace(plain, rule.label) if plain in spelled else words
        spelled.add(plain)


def preparation(training: Training) -> Iterator[str]:
    table = training.sample.table
    if table.levels:
        yield f"We entered {names(map(str, table.levels))} as categories, by indicators of their levels."
    if table.has_gaps:
        yield (
            "Missing values were replaced by their conditional means under a regularised normal model, fitted by the "
            "EM algorithm to the training cases alone and without the groups."
        )


def _errors(section: Section, training: Training, validation: Validation) -> Iterator[str]:
    rules = {name: rule_phrase(error.rule.title) for (name, _), error in validation.rates.items()}
    used = []
    for scheme in training.settings["schemes"]:
        if errors := validation.under(scheme):
            words = _scheme(next(iter(errors.values())), training, validation.folds)
            used.append(
                words if len(errors) == len(rules) else f"{words} ({listed(rules[name] for name in errors)} only)"
            )
    yield f"Error rates were estimated by {listed(used)}."
    if not (answer := validation.answer):
        return
    yield (
        f"We report the error of {rule_phrase(answer.rule.title)} by {how_tested(answer, validation.folds)}, a choice "
        "fixed before any error was seen."
    )
    yield "Every estimate but the priors was made again without the left-out cases."
    yield (
        f"Intervals are 95% score intervals {section.cite(WILSON_1927)}, on an effective number of cases where "
        "weights, blocks or repeated folds call for it, which is mvflow's own allowance."
    )
    if answer.auc is not None and answer.positive is not None:
        yield (
            f"With {clip(str(answer.positive))} as the positive group, sensitivity, specificity and the area under the "
            f"ROC curve {section.cite(DELONG_1988)} were computed from the left-out cases."
        )
    elif answer.auc is not None:
        yield f"The area under the ROC curve was averaged over the groups {section.cite(HAND_2001)}."


def _scheme(error: ErrorRate, training: Training, folds: int) -> str:
    words = {
        "apparent": "resubstitution",
        "loo": "leave-one-out cross-validation",
        "kfold": f"stratified {folds}-fold cross-validation",
        "holdout": f"a stratified {level(round(error.rows / len(training.rows.x), 2))} holdout sample",
    }
    return words[error.scheme]
