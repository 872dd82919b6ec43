"""Each rule's error under each scheme, and which of them is the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stages.discriminant.defaults import has_quick_loo, usual_repeats
from mvflow.stages.results import Results
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule, Rule
from mvflow.stats.validation.allocation import allocate_all
from mvflow.stats.validation.folds import Scheme
from mvflow.stats.validation.outcomes import Allocation
from mvflow.stats.validation.result import ErrorRate
from mvflow.words import PREFERRED_SCHEMES, SCHEMES, preferred_scheme, rule_phrase

MOST_POSTERIORS = 2_000_000  # rows × groups, past which only the quoted rule keeps them for its ROC curve


@dataclass(frozen=True, eq=False)
class Validation:
    rates: dict[tuple[str, str], ErrorRate]  # by rule and scheme, in the order of the settings
    folds: int

    @property
    def answer(self) -> ErrorRate | None:
        """The error to quote. The order of the rules and of the schemes decides, and no error that was seen."""
        rules = dict.fromkeys(rule for rule, _ in self.rates)
        fair = ((rule, scheme) for rule in rules for scheme in PREFERRED_SCHEMES if scheme != "apparent")
        return next((self.rates[key] for key in fair if key in self.rates), None)

    def under(self, scheme: str) -> dict[str, ErrorRate]:
        return {rule: error for (rule, name), error in self.rates.items() if name == scheme}


def validate(fits: Mapping[str, FittedRule], sample: Sample, settings: Mapping[str, Any], out: Results) -> Validation:
    rules, rates = [fit.rule for fit in fits.values()], {}
    for name in settings["schemes"]:
        with_costs = _with_posteriors(rules, sample) if name == preferred_scheme(settings["schemes"]) else []
        tested, scheme = _tested(name, rules, sample, settings), _scheme(name, sample, settings)
        outcomes: Sequence[Allocation | UnavailableError]
        if name == "apparent":
            outcomes = [_apparent(fit, sample, fit.rule in with_costs) for fit in fits.values()]
        else:
            unrepeated = [] if settings["repeats"] else rules[1:]  # unasked, only the quoted rule is repeated
            outcomes = allocate_all(tested, sample, scheme, with_costs, unrepeated, progress=True)
        for rule, outcome in zip(tested, outcomes, strict=True):
            if isinstance(outcome, UnavailableError):
                out.unavailable(f"the {SCHEMES[name]} error of {rule_phrase(rule.title)}", outcome)
            else:
                rates[rule.name, name] = ErrorRate(name, rule, sample, outcome)
    in_order = [(rule, name) for rule in fits for name in settings["schemes"] if (rule, name) in rates]
    return Validation({key: rates[key] for key in in_order}, Scheme("kfold", settings["folds"]).count(sample))


def _with_posteriors(rules: list[Rule], sample: Sample) -> list[Rule]:
    return rules if len(sample.rows) * len(sample.groups) <= MOST_POSTERIORS else rules[:1]


def _tested(name: str, rules: list[Rule], sample: Sample, settings: Mapping[str, Any]) -> list[Rule]:
    is_the_only_fair_one = not {"kfold", "holdout"} & set(settings["schemes"])
    if name == "loo" and not (settings["refit_loo"] or is_the_only_fair_one):
        return [rule for rule in rules if has_quick_loo(rule, sample)]
    return rules


def _scheme(name: str, sample: Sample, settings: Mapping[str, Any]) -> Scheme:
    is_repeated = name == "kfold" == preferred_scheme(settings["schemes"])
    repeats = (settings["repeats"] or usual_repeats(sample)) if is_repeated else 1
    return Scheme(name, settings["folds"], settings["holdout"], settings["seed"], repeats)


def _apparent(fit: FittedRule, sample: Sample, keep_costs: bool) -> Allocation:
    """The rule on all rows is fitted already."""
    allocation = Allocation.empty(sample, keep_costs=keep_costs and fit.has_posterior)
    allocation.classify(fit.decide, sample.prepared().table.x, np.arange(len(sample.table.x)))
    return allocation
