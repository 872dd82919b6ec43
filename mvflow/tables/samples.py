"""The samples sheet: a second table, joined by ID, that holds the group, the block or categories."""

from collections import Counter
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.tables.raw import OTHER_LAYOUT, RawTable


def join_samples(table: RawTable, sheet: RawTable, id_setting: str | None, name_spare: bool = True) -> str:
    """Add the sheet's columns to the table, and return the table's ID column. A note can name its spare rows."""
    _check_layout(table, sheet)
    ours, theirs = _id_columns(table, sheet, id_setting)
    ids, listed = table.text(ours).to_pylist(), sheet.text(theirs).to_pylist()
    for where, given in ("table", ids), ("samples sheet", listed):
        if repeated := [name for name, count in Counter(given).items() if name and count > 1]:
            raise InputError(f"The {where} has the ID {quoted(repeated)} more than once. Give each case its own.")
    if "" in ids:
        raise InputError(f"Column '{ours}' has no ID in {table.where(ids.index(''))}. The samples sheet needs one.")
    rows, known = {name: row for row, name in enumerate(listed) if name}, set(ids)
    spare = [name for name in rows if name not in known]
    only_there = f"The samples sheet has {quoted(spare)}, which the table lacks."
    if absent := [name for name in ids if name not in rows]:
        lacks = f"The samples sheet has no row for {quoted(absent)}."
        remedy = (
            "Correct the IDs, add the rows, or delete from the table what is no case. A case whose group is left "
            "empty is classified, not trained on."
        )
        raise InputError(" ".join([lacks, only_there, remedy] if spare else [lacks, remedy]))

    order = [rows[name] for name in ids]
    for name in [name for name in sheet.columns if name != theirs]:
        if name not in table.columns:
            table.columns[name] = sheet.columns[name].take(order)
            table.joined.add(name)
        elif not table.text(name).equals(sheet.text(name).take(order)):
            raise InputError(f"The table and the samples sheet both have a column '{name}'. Rename one of them.")
    table.kinds |= {name: kind for name, kind in sheet.kinds.items() if name in table.joined}
    table.value_labels |= {name: labels for name, labels in sheet.value_labels.items() if name in table.joined}
    table.bare_na |= sheet.bare_na & table.joined
    table.notes += [f"In the samples sheet: {note}" for note in sheet.notes]
    if spare and name_spare:
        table.notes.append(only_there)
    return ours


def _check_layout(table: RawTable, sheet: RawTable) -> None:
    """Refuse a table that is read the wrong way round. Numbers can name both cases and variables by chance."""
    names = pa.array([name for name in table.columns if not name.isdecimal()], pa.string())
    for column in sheet.columns:
        if pc.sum(pc.is_in(names, sheet.text(column)), min_count=0).as_py() > max(len(sheet) / 2, 1):
            raise InputError(f"The samples sheet's '{column}' lists the variables. {OTHER_LAYOUT[table.layout]}")


def _id_columns(table: RawTable, sheet: RawTable, id_setting: str | None) -> tuple[str, str]:
    """The pair of columns with most IDs in common. `id` may name the column of either file."""
    ours = list(table.columns)[: 1 if table.layout == "columns" else 2]
    if table.layout == "rows":
        ours += [name for name in sheet.columns if name in table.columns and name not in ours]
    theirs = list(sheet.columns)
    if id_setting is not None:
        with suppress(InputError):
            theirs = [sheet.find(id_setting)]
        try:
            ours = [table.find(id_setting)]
        except InputError:
            if len(theirs) > 1:
                raise

    def shared(pair: tuple[str, str]) -> int:
        return pc.sum(pc.is_in(table.text(pair[0]).unique(), sheet.text(pair[1]).unique())).as_py()

    pairs = [(mine, other) for mine in ours for other in theirs]
    most = max(map(shared, pairs))
    if not most:
        raise InputError(
            f"No column of the samples sheet holds the IDs of column '{ours[0]}', such as "
            f"'{table.text(ours[0])[0]}'. Write them alike in both files, or set `id` to the column that has them."
        )
    best = [pair for pair in pairs if shared(pair) == most]
    best = [pair for pair in best if pair[0] == pair[1]] or best
    matches = {pc.index_in(table.text(mine), sheet.text(other)).to_numpy().tobytes() for mine, other in best}
    if len(matches) > 1:
        candidates = quoted(dict.fromkeys(name for pair in best for name in pair))
        raise InputError(f"The samples sheet could be joined by any of {candidates}. Set `id` to one of them.")
    return best[0]
