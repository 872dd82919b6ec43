"""What the value labels of an SPSS, Stata or R column make of its codes: categories, ratings or numbers."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import groupby

import numpy as np

from mvflow.errors import InputError
from mvflow.tables.raw import Kind, RawTable
from mvflow.tables.spelling import NUMBER_LIKE

Labels = Mapping[float, str]

NO_ANSWER = re.compile(
    r"(?i)\b(refus\w*|missing|unknown|(don.?t|do not) know|no (answer|response|opinion|data)|inapplicable|skip\w*"
    r"|not (applicable|asked|answered|available|stated|known|recorded)|prefer not|declined|dk|n/?a|iap"
    r"|can(no|.)?t (say|choose)|weiß nicht|keine angabe|ne sait pas|no sabe)\b"
)
DEGREE = re.compile(
    r"(?i)\b((dis)?agree|(dis|un)?satisfied|(un)?likely|(un)?important|(in)?accurate|strongly|very|somewhat|slightly"
    r"|extremely|moderate(ly)?|not at all|a little|a lot|never|rarely|seldom|sometimes|often|always|poor|fair|good"
    r"|excellent|low|medium|high|mild|severe|daily|weekly|monthly)\b"
)
NOTHING = re.compile(r"(?i)(none|no|never|zero|nil|nothing|absent|not at all)\b")
LONGEST_SCALE = 11


def declare_kinds(table: RawTable, measures: Mapping[str, str]) -> None:
    """Give each column that has value labels its kind. `measures` are SPSS's: nominal, ordinal or scale."""
    coded = {name: _answers(_by_number(table, name)) for name in table.value_labels if name not in table.kinds}
    sharers = Counter(frozenset(answers.items()) for answers in coded.values())
    for name, answers in coded.items():
        values = _answered(table.columns[name].to_numpy().astype(float), _by_number(table, name))
        is_labelled = np.isin(values, list(answers))
        if len(answers) > 1 and is_labelled.all() and all(re.fullmatch(NUMBER_LIKE, text) for text in answers.values()):
            table.columns[name], table.kinds[name] = table.text(name), "category"  # the labels are the numbers
            del table.value_labels[name]
        elif is_labelled.all():
            table.kinds[name] = _kind(answers, sharers[frozenset(answers.items())], measures.get(name))
        elif is_labelled.mean() > 0.5 and len(answers.keys() - _amounts(answers, values)) > 1:
            table.kinds[name] = "category"  # of which a few have lost their label


def check_labelled_codes(table: RawTable, name: str, values: np.ndarray, is_settled: bool) -> None:
    """Refuse a labelled code among a variable's values, unless its label shows it to be an amount or a rating.

    Once `missing` has settled this column's codes, only a label such as 'Refused' is still refused.
    """
    labels = _by_number(table, name)
    amounts = set(_answers(labels)) if is_settled else _amounts(_answers(labels), _answered(values, labels))
    if len(rows := np.flatnonzero(np.isin(values, list(labels.keys() - amounts)))):
        code = values[rows[0]]
        raise InputError(
            f"Column '{name}' has the value label '{labels[code]}' in {table.where(int(rows[0]))}. If its code, "
            f"{code:.15g}, marks a gap, list the label under `missing`. If it is a value, set "
            f"`missing: {{{name}: []}}` or save the column without labels. Or `exclude` the column."
        )


def _kind(answers: Labels, sharers: int, measure: str | None) -> Kind:
    """The kind of a column whose every code has a label. `sharers` counts the columns with the same labels."""
    if len(_longest_run(answers)) < 3:
        return "category"
    is_ordered = measure == "ordinal" or _speak_of_degree(answers) or (sharers > 2 and measure != "nominal")
    if not is_ordered:
        return "category"
    return "item" if sharers > 1 else "rating"


def _amounts(answers: Labels, values: np.ndarray) -> set[float]:
    """The labelled codes that are values like any other: the steps of a scale or its ends, 0 for none, '5 or more'."""
    amounts = {code for code, label in answers.items() if re.match(rf"[<>≤≥= ]*{code:g}\b", label)}
    if NOTHING.match(answers.get(0, "")):
        amounts.add(0)
    if _speak_of_degree(answers):
        amounts.update(code for code, label in answers.items() if DEGREE.search(label))
    unlabelled = values[~np.isin(values, list(answers))]
    if not len(unlabelled):
        return amounts.union(_longest_run(answers))
    low, high = min(answers, default=0), max(answers, default=0)
    are_ends = len(answers) <= 3 and high - low < LONGEST_SCALE and low < unlabelled.min() <= unlabelled.max() < high
    return amounts.union(answers) if are_ends else amounts


def _by_number(table: RawTable, name: str) -> Labels:
    labels = table.value_labels[name]
    return {float(code): label for code, label in labels.items() if re.fullmatch("-?[0-9.]*[0-9]", code)}


def _answers(labels: Labels) -> Labels:
    return {code: label.casefold() for code, label in labels.items() if not NO_ANSWER.search(label)}


def _answered(values: np.ndarray, labels: Labels) -> np.ndarray:
    return values[~np.isnan(values) & ~np.isin(values, list(labels.keys() - _answers(labels).keys()))]


def _speak_of_degree(answers: Labels) -> bool:
    return sum(1 for label in answers.values() if DEGREE.search(label)) >= max(2, len(answers) / 2)


def _longest_run(answers: Labels) -> list[float]:
    """The most codes that follow one another."""
    runs = groupby(enumerate(sorted(answers)), key=lambda entry: entry[1] - entry[0])
    return max(([code for _, code in run] for _, run in runs), key=len, default=[])
