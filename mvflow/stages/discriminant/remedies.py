"""One line of config that gets what the stage could not give. Each is tried on the data before it is offered."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mvflow.report.section import NextStep
from mvflow.stages.changes import MOST_LISTED, Trial, config_line, mildest_step, passes
from mvflow.stages.discriminant.validate import Validation
from mvflow.stages.new_data import NewData
from mvflow.stages.training import Training
from mvflow.stats.core.catalog import Spec, name_of
from mvflow.stats.validation.allocation import allocate
from mvflow.stats.validation.folds import Scheme
from mvflow.words import SCHEMES, rule_phrase

MOST_TRIED_CELLS = 2_000_000  # a larger table is tried by one fit, and not by all its folds


def for_new_rows(training: Training, rule: Spec, new: NewData) -> NextStep | None:
    """A step that lets the rule classify the new rows that have gaps."""
    clean, settings, trial = training.clean, training.settings, partial(_try_rule, rule, "kfold")
    gaps = new.gaps(training.variables)
    absent = gaps.index[gaps > len(new.x) / 2]
    kept = [name for name in training.variables if name not in absent]
    if len(absent) and 0 < len(kept) <= MOST_LISTED:
        if new.x[kept].notna().all(axis=1).any() and passes(trial, clean, {**settings, "variables": kept}):
            line = config_line("discriminant", {"variables": kept})
            return NextStep("a rule that can classify the new rows", line, excludes=absent.tolist())
    elif not clean.impute and passes(trial, replace(clean, impute=True), settings):
        return NextStep("a class for the new rows with gaps", config_line("gaps", "impute"))
    return None


def for_rules(training: Training, failed: Sequence[Spec], working: Sequence[Spec]) -> NextStep | None:
    """A step that gives some of the `failed` rules, with their errors."""
    trials = {rule_phrase(training.rule(spec).title): partial(_try_rule, spec, "kfold") for spec in failed}
    if step := mildest_step(training, trials):
        return step
    shrunk = [name for name in ("robust_rda", "rda") if name not in map(name_of, working)]
    scheme = "kfold" if len(shrunk) == 2 else None  # if one of the two has worked in every fold, so does the other
    if shrunk and passes(partial(_try_rule, shrunk[0], scheme), training.clean, training.settings):
        gain = f"{training.rule(shrunk[0]).title}, which these data support, in place of the unavailable rules"
        return NextStep(gain, config_line("discriminant", {"rules": [*working, shrunk[0]]}))
    return None


def for_errors(training: Training, rules: Sequence[Spec], validation: Validation) -> NextStep | None:
    """Where every rule was fitted, a step that gives an error to quote, or one that was asked for and is lacking."""
    schemes = training.settings["schemes"]
    if schemes == ["apparent"]:
        if passes(partial(_try_rule, rules[0], "kfold"), training.clean, training.settings):
            return NextStep("an error to quote", config_line("discriminant", {"schemes": [*schemes, "kfold"]}))
        return None
    trials: dict[str, Trial] = {}
    for spec in rules:
        for scheme in ("kfold", "holdout"):  # leave-one-out is skipped on purpose where it is slow
            if scheme in schemes and (name_of(spec), scheme) not in validation.rates:
                gain = f"the {SCHEMES[scheme]} error of {rule_phrase(training.rule(spec).title)}"
                trials[gain] = partial(_try_rule, spec, scheme)
    return mildest_step(training, trials) if trials else None


def _try_rule(spec: Spec, scheme: str | None, training: Training) -> None:
    """Fit the rule, and test it under the scheme."""
    rule, settings = training.rule(spec), training.settings
    rule.fit(training.sample)
    if scheme and training.sample.table.x.size <= MOST_TRIED_CELLS:
        allocate(rule, training.sample, Scheme(scheme, settings["folds"], settings["holdout"], settings["seed"]))
