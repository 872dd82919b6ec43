"""Each rule's error under each scheme, and which of them is the answer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from mvflow.errors import UnavailableError
from mvflow.stages.discriminant.defaults import has_quick_loo, usual_repeats
from mvflow.stages.results import Results
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import Rule
from mvflow.stats.validation.allocation import allocate_all
from mvflow.stats.validation.folds import Scheme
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


def validate(rules: Mapping[str, Rule], sample: Sample, settings: Mapping[str, Any], out: Results) -> Validation:
    rates, quoted = {}, preferred_scheme(settings["schemes"])
    for name in settings["schemes"]:
        with_costs = _with_posteriors(list(rules.values()), sample) if name == quoted else []
        for batch, scheme in _batches(name, list(rules.values()), sample, settings):
            outcomes = allocate_all(batch, sample, scheme, with_costs, progress=True)
            for rule, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, UnavailableError):
                    out.unavailable(f"the {SCHEMES[name]} error of {rule_phrase(rule.title)}", outcome)
                else:
                    rates[rule.name, name] = ErrorRate(name, rule, sample, outcome)
    in_order = [(rule, name) for rule in rules for name in settings["schemes"] if (rule, name) in rates]
    return Validation({key: rates[key] for key in in_order}, Scheme("kfold", settings["folds"]).count(sample))


def _with_posteriors(rules: list[Rule], sample: Sample) -> list[Rule]:
    return rules if len(sample.rows) * len(sample.groups) <= MOST_POSTERIORS else rules[:1]


def _batches(
    name: str, rules: list[Rule], sample: Sample, settings: Mapping[str, Any]
) -> list[tuple[list[Rule], Scheme]]:
    """The rules that are tested together, and so share each fold's estimates, and their scheme.

    Unless `repeats` is set, only the quoted rule is repeated. The others have its first round of folds.
    """
    scheme = Scheme(name, settings["folds"], settings["holdout"], settings["seed"])
    is_the_only_fair_one = not {"kfold", "holdout"} & set(settings["schemes"])
    if name == "loo" and not (settings["refit_loo"] or is_the_only_fair_one):
        rules = [rule for rule in rules if has_quick_loo(rule, sample)]
    if name != "kfold" or name != preferred_scheme(settings["schemes"]):
        return [(rules, scheme)]
    repeated = replace(scheme, repeats=settings["repeats"] or usual_repeats(sample))
    if settings["repeats"] or repeated == scheme:
        return [(rules, repeated)]
    return [(rules[:1], repeated), (rules[1:], scheme)]
