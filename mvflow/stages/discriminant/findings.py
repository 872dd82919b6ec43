"""The answer in a few sentences, and what became of the new rows."""

from collections.abc import Iterator

import pandas as pd

from mvflow.phrases import counted
from mvflow.stages.classify import Published
from mvflow.stages.error_rates import against_chance, with_interval
from mvflow.stages.new_data import NewData
from mvflow.stages.training import Training
from mvflow.stats.validation.result import ErrorRate
from mvflow.tables.columns import as_setting
from mvflow.words import capital, clip, fixed, names, percent, rule_phrase

MOST_NAMED = 8  # variables


def how_tested(error: ErrorRate, folds: int) -> str:
    if error.scheme != "kfold":
        return {"loo": "leave-one-out cross-validation", "holdout": "a holdout sample"}[error.scheme]
    plain = f"{folds}-fold cross-validation"
    return plain if error.repeats == 1 else f"{plain} repeated {error.repeats} times"


def answer(error: ErrorRate, training: Training, folds: int) -> str:
    variables = training.shown(training.variables)
    if len(variables) <= MOST_NAMED:
        used = names(variables)
    else:
        used = f"{'all ' if len(variables) == training.clean.values.shape[1] else ''}{len(variables):,} variables"
    sentence = (
        f"{capital(rule_phrase(error.rule.title))} on {used} misclassifies "
        f"{with_interval(error.rate, error.interval)} of left-out rows, by {how_tested(error, folds)}"
    )
    if (blocks := training.rows.blocks) is not None:
        sentence += f", in which rows with the same {clip(str(blocks.name))} stay together"
    return " ".join([f"{sentence}.", *against_chance(error), *_label_copies(training)])


def _label_copies(training: Training) -> Iterator[str]:
    if copies := training.label_copies():
        yield (
            f"But {names(copies, 6)} never {'varies' if len(copies) == 1 else 'vary'} within a group, like a copy of "
            f"the label, so this error may mean nothing. To leave that out, set {as_setting('exclude', copies)}."
        )


def no_answer(rule: Published) -> str:
    return (
        f"{capital(rule_phrase(rule.fit.rule.title))} was fitted, but no rule has an error from left-out rows, "
        "so there is none to quote."
    )


def new_rows(rule: Published, new: NewData, training: Training) -> Iterator[str]:
    found, title = rule.classified["new_data"], rule_phrase(rule.fit.rule.title)
    classified = int((~found["incomplete"]).sum())
    sentence = f"{capital(title)} classified {classified:,} of {counted(len(found), 'new row')}"
    if classified < len(found):
        if classified == len(found) - 1:
            others = "one has"
        elif classified:
            others = "the rest have"
        else:
            others = "they all have"
        sentence += f": {others} {new.why_unclassified(training.variables)}"
    yield f"{sentence}."
    if test := rule.test:
        area = "" if test.auc is None else f", with an AUC of {fixed(test.auc)}"
        error = with_interval(test.rate, test.interval)
        yield f"On the {test.rows:,} with a known group, it misclassifies {error}{area}."
        repeated = _count_repeated(new.x, training.rows.x)
        if repeated > max(len(found) / 2, _expected_repeats(training, new)):
            yield f"But {repeated:,} of the new rows repeat training rows, so that is no independent test."
    unusual, alpha = int(found["outside_all_regions"].sum()), rule.model.chance_outside
    if alpha and unusual > 2 * alpha * classified:
        yield f"{unusual:,} of them lie outside every group's region, where at most {percent(alpha)} would by chance."


def _count_repeated(new: pd.DataFrame, known: pd.DataFrame) -> int:
    new_rows, known_rows = (pd.util.hash_pandas_object(rows[new.columns], index=False) for rows in (new, known))
    return int(new_rows.isin(known_rows).sum())


def _expected_repeats(training: Training, new: NewData) -> float:
    """A generous bound. Rows of a few coarse variables repeat by chance, among the training rows too."""
    return 2 * len(new.x) * training.rows.x[new.x.columns].duplicated().mean()
