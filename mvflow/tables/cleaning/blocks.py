"""Rows that belong to one case, found by their IDs. Validation that splits such rows is too optimistic."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mvflow.tables.cleaning.ids import numbered
from mvflow.tables.cleaning.roles import NAMED_ID, SUBJECTS, UNNAMED_ID, Role
from mvflow.tables.raw import RawTable
from mvflow.tables.spelling import GAPS

# What follows the stem in P01_r1, P01_day2, P01-3, P01 (2), P01rep2 and P01b.
REPLICATE = r"(?i)^(.*?[^-_. ])[-_. ]+(?:(?:[a-z]+|(?:r|rep|replicate|run)[-_. ])?[0-9]{1,2}|[a-f]|\([0-9]\))$"
JOINED_REPLICATE = r"(?i)^(.*[0-9])(?:(?:r|rep)[0-9]{1,2}|[a-f])$"
FEWEST_CASES = 4  # fewer are more likely sites or batches, and leave too few folds
FEWEST_STEMS = 3  # in a typical group; fewer are more likely the names of conditions, as in ctl_m_1


@dataclass(frozen=True, eq=False)
class Repeats:
    """The cases that a column's IDs show."""

    column: str
    cases: pd.Categorical  # of each row
    are_stems: bool
    can_block: bool  # whether there are enough cases to validate by

    @property
    def example(self) -> str:
        return str(self.cases.value_counts().idxmax())


def find_repeats(raw: RawTable, roles: Mapping[str, Role], groups: pd.Categorical | None) -> Repeats | None:
    """An ID that several rows share, or else the stem that the IDs of replicates share."""
    found = []
    for name, role in roles.items():
        is_id = role.role == "id" or role in (NAMED_ID, SUBJECTS, UNNAMED_ID)
        if is_id and (cases := _cases(raw.text(name))) is not None:
            are_many = len(set(raw.text(name).unique().to_pylist()) - GAPS) >= FEWEST_CASES
            found.append(Repeats(name, cases, False, are_many and _are_enough(cases, groups, 2)))
        elif role.role == "id" and groups is not None and (cases := _stems(raw.text(name), groups)) is not None:
            found.append(Repeats(name, cases, True, True))

    def fitness(repeats: Repeats) -> tuple[bool, bool, int]:
        """A subject stays in one group, and there are more subjects than visits."""
        return repeats.can_block, groups is None or _are_nested(repeats.cases, groups), len(repeats.cases.categories)

    return max(found, key=fitness, default=None)


def _cases(ids: pa.ChunkedArray) -> pd.Categorical | None:
    """None unless some IDs repeat. A row with no ID is a case of its own."""
    is_blank = np.asarray(pc.is_in(ids, pa.array(GAPS)))
    given = ids.filter(~is_blank)
    if not 1 < pc.count_distinct(given).as_py() < len(given):
        return None
    return pd.Categorical(numbered(ids, is_blank))


def _stems(ids: pa.ChunkedArray, groups: pd.Categorical) -> pd.Categorical | None:
    """None unless most rows share their stem with another, and there are many stems, each in one group."""
    for pattern in REPLICATE, JOINED_REPLICATE:
        if pc.mean(pc.match_substring_regex(ids[:1000], pattern)).as_py() > 0.25:
            stems = _cases(pc.replace_substring_regex(ids, pattern, r"\1"))
            if stems is None or pd.Series(stems).duplicated(keep=False).mean() <= 0.5:
                continue
            if _are_enough(stems, groups, FEWEST_STEMS) and _are_nested(stems, groups):
                return stems
    return None


def _pairs(cases: pd.Categorical, groups: pd.Categorical) -> pd.DataFrame:
    return pd.DataFrame({"case": cases.codes, "group": groups.codes})[groups.codes >= 0].drop_duplicates()


def _are_nested(cases: pd.Categorical, groups: pd.Categorical) -> bool:
    return _pairs(cases, groups)["case"].is_unique


def _are_enough(cases: pd.Categorical, groups: pd.Categorical | None, per_group: int) -> bool:
    if len(cases.categories) < FEWEST_CASES:
        return False
    return groups is None or _pairs(cases, groups)["group"].value_counts().median() >= per_group
