"""Columns of labels: groups, blocks, categories and IDs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stats.core.labels import sorted_labels
from mvflow.stats.core.limits import MAX_GROUPS
from mvflow.tables.cells.missing import codes_in
from mvflow.tables.columns import tidy
from mvflow.tables.raw import RawTable
from mvflow.tables.source import Missing
from mvflow.tables.spelling import GAPS

MAX_LEVELS = 1_000
WORDS_FOR_GAPS = {"NA", "na", "N/A", "n/a", "NULL", "null", "NAN", "nan"}  # each is somebody's label too
ANOTHER_GROUP = "Set `group` to a column of labels, or cut this one into a few classes first."
BY_COLUMN = "To say which columns a code is for, give `missing` by column, as in {mass: [0]}."
SUBTOTAL = re.compile("(?i)(?:sub)?total|mean|(.+) (?:total|average|mean)")  # spreadsheets write "setosa Total"
WHOLE = re.compile("-?[0-9]+")
# pandas writes 1 as 1.0 beside a gap. Three zeros may be thousands, as in 1,000.
WHOLE_WITH_ZEROS = re.compile("(-?[0-9]+)(?:[.,](?:0{1,2}|0{4,}))?")
NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")


def whole_label(label: str) -> str:
    """1 for 1.0, and any other label as it is."""
    found = WHOLE_WITH_ZEROS.fullmatch(label)
    return found[1] if found else label


def read_labels(
    table: RawTable, name: str, missing: Missing, label_case: str | None
) -> tuple[pd.Categorical, list[str]]:
    """A column's labels, NaN where a row has none, and a note on each doubtful one."""
    encoded = table.codes(name).combine_chunks().dictionary_encode()
    codes = encoded.indices.to_numpy()
    spellings = [tidy(label) for label in encoded.dictionary.to_pylist()]
    listed = codes_in(table, name, missing)
    plain = set(spellings) - GAPS - set(listed or [])
    if all(map(WHOLE_WITH_ZEROS.fullmatch, plain)):
        spellings = [whole_label(label) if label in plain else label for label in spellings]
    counts: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        counts[spelling] += count

    notes: list[str] = []
    if table.kinds.get(name) == "category":  # the file's own gaps are empty, so NA is one of its levels
        gaps = {"", *(listed or [])}
    else:
        gaps, notes = _gaps(table, name, counts, listed)
    if not isinstance(missing, Mapping):
        others = counts.keys() - gaps
        for code in listed or []:
            if code in counts and code in map(str, missing or []) and _is_among_labels(code, others):
                gaps.discard(code)
                notes.append(f"In column '{name}', '{code}' was taken for a label in spite of `missing`. {BY_COLUMN}")
    value_labels = table.value_labels.get(name, {})
    meaning = {code: value_labels.get(code, code) for code, _ in counts.most_common() if code not in gaps}
    if label_case != "keep":
        merged = _case_variants(name, list(dict.fromkeys(meaning.values())), label_case)
        meaning = {code: merged.get(label, label) for code, label in meaning.items()}
    labels = sorted_labels(set(meaning.values()))
    places = {label: place for place, label in enumerate(labels)}
    recode = np.array([places.get(meaning.get(spelling), -1) for spelling in spellings])
    return pd.Categorical.from_codes(recode[codes], pd.Index(labels, dtype=str)), notes


def read_groups(
    table: RawTable, name: str, missing: Missing, label_case: str | None
) -> tuple[pd.Categorical, list[str]]:
    """As `read_labels`, but refuse a column that cannot be the group: a measurement, an ID, or an empty one."""
    if (count := pc.count_distinct(table.columns[name]).as_py()) > 2 * MAX_GROUPS:  # before the work on each label
        raise _too_many(name, count)
    groups, notes = read_labels(table, name, missing, label_case)
    sizes = np.bincount(groups.codes[groups.codes >= 0])
    if not len(sizes):
        raise InputError(f"The group column '{name}' has no labels. Set `group` to another column.")
    if len(sizes) > MAX_GROUPS:
        raise _too_many(name, len(sizes))
    coded = [table.value_labels.get(name, {}).get(code, code) for code in codes_in(table, name, missing) or []]
    if len(sizes) > 2 and (doubtful := groups.categories.intersection(coded)).size:
        raise InputError(f"In the group column '{name}', {quoted(doubtful)} could be a group or a gap. {BY_COLUMN}")
    for label, size in zip(groups.categories, sizes, strict=True):
        found = SUBTOTAL.fullmatch(label)
        if found and size <= len(sizes) and (not found[1] or found[1] in groups.categories):
            row = int(np.argmax(groups == label))
            raise InputError(
                f"The group column '{name}' has '{label}' in {table.where(row)}, which looks like a summary of "
                "other rows. Delete such rows, or rename the label if they are cases."
            )
    if sizes.max() == 1 and groups.codes[0] >= 0 and len(groups) > 2 * len(sizes):
        raise InputError(
            f"The group column '{name}' has each label on one row only, and the other rows are empty. "
            "If a label holds for the rows below it, fill it down."
        )
    has = f"The group column '{name}' has {len(sizes):,} different values in {sizes.sum():,} rows"
    if len(sizes) > 10 and np.mean(sizes <= 2) >= 0.1 and all(map(NUMBER.fullmatch, groups.categories)):
        raise InputError(f"{has}, so it looks like a continuous measurement. {ANOTHER_GROUP}")
    if len(sizes) > 5 and np.median(sizes) == 1:
        raise InputError(f"{has}, so it looks like an ID. Set `group` to a column whose labels repeat.")
    return groups, notes


def read_category(
    table: RawTable, name: str, missing: Missing, label_case: str | None
) -> tuple[pd.Categorical, list[str]]:
    """As `read_labels`, but refuse a column whose values hardly repeat."""
    count = pc.count_distinct(table.columns[name]).as_py()
    if count > MAX_LEVELS or count > max(0.9 * len(table), 10):
        raise InputError(
            f"Column '{name}' has {count:,} different values in {len(table):,} rows, too many for a category, which "
            f"takes up to {MAX_LEVELS:,} that repeat. It may be an ID or a measurement. Take it out of the setting."
        )
    return read_labels(table, name, missing, label_case)


def _too_many(name: str, count: int) -> InputError:
    return InputError(
        f"The group column '{name}' has {count:,} different values, past the limit of {MAX_GROUPS} groups. "
        f"It may be a continuous measurement or an ID. {ANOTHER_GROUP}"
    )


def _is_among_labels(code: str, labels: set[str]) -> bool:
    """Whether a code that is meant for the variables is also a label here: the 0 of 0 and 1, or subject 99."""
    if not all(map(WHOLE.fullmatch, [code, *labels])):
        return False
    return len(labels) == 1 or (int(code) >= 0 and any(abs(int(label) - int(code)) == 1 for label in labels))


def _gaps(table: RawTable, name: str, counts: Counter[str], missing: list[str] | None) -> tuple[set[str], list[str]]:
    """The spellings that stand for no label. NA can be North America; None is always a label."""
    gaps = set(GAPS - WORDS_FOR_GAPS - {"None"}) | set(missing or [])
    doubtful = sorted(WORDS_FOR_GAPS.intersection(counts) - gaps)
    others = [label for label in counts if label not in gaps and label not in doubtful]
    if all(map(NUMBER.fullmatch, others)) and missing != []:
        return gaps.union(doubtful), []
    notes = []
    for word in doubtful:
        among_codes = all(len(label) <= 5 and label.isupper() for label in others)
        is_rare = 4 * counts[word] < min((counts[label] for label in others), default=0)
        has = f"Column '{name}' has '{word}' in {counts[word]:,} of its rows."
        if missing != [] and ((name in table.bare_na and word == "NA") or (is_rare and not among_codes)):
            gaps.add(word)
            notes.append(f"{has} It was taken for a missing label. If it is a label, set `missing: []`.")
        else:
            notes.append(f"{has} It was taken for a label. If it marks a gap, set `missing: [{word}]`.")
    return gaps, notes if missing != [] else []


def _case_variants(name: str, commonest_first: list[str], label_case: str | None) -> dict[str, str]:
    """The commonest spelling of each label that has several."""
    spellings: dict[str, list[str]] = {}
    for label in commonest_first:
        spellings.setdefault(unicodedata.normalize("NFKC", label).casefold(), []).append(label)
    clashes = [alike for alike in spellings.values() if len(alike) > 1]
    if clashes and label_case != "merge":
        raise InputError(
            f"Column '{name}' has labels that differ only in case: {'; '.join(map(quoted, clashes[:5]))}. "
            "Set `label_case: merge` if they mean the same, or `label_case: keep` if they do not."
        )
    return {label: alike[0] for alike in clashes for label in alike}
