import hashlib

import numpy as np
import pandas as pd
import pytest

from mvflow import InputError
from mvflow.tables.transforms import apply_transforms
from tests.datasets import load


def test_only_a_gap_in_a_used_column_drops_a_row(run, table):
    table = table.assign(id=list("abcdefgh"), remark=["seen", *[None] * 7], site=[*"xxyyzz", None, "z"])
    table.loc[1, ["mass", "ratio"]] = None
    table.loc[4, "Größe"] = None
    result = run(table, group="kind", block="site", exclude=["Größe"])
    assert result.csv("dropped").to_dict("list") == {
        "id": ["b", "g"],
        "reason": ["no value for 'mass' and 'ratio'", "no value for 'site'"],
    }
    assert result.csv("groups").to_numpy().tolist() == [["b c", "4", "0", "4"], ["café", "4", "2", "2"]]
    assert result.numeric.blocks.to_dict() == dict(zip("acdefh", "xyyzzz", strict=True))


def test_a_large_loss_names_the_columns_that_cause_it(run):
    pima = load("pima")
    result = run(pima, group="diabetes")
    restored = len(pima.drop(columns=["insulin", "triceps"]).dropna()) - len(pima.dropna())
    assert result.summary["rows"]["used"] == 392
    assert result.summary["rows"]["restore"] == {"exclude": ["insulin", "triceps"], "rows": restored}
    assert "49% of the rows" in result.notes


def test_losing_more_than_half_stops(run, table):
    with pytest.raises(InputError, match=r"6 of 8 rows .* Leaving out 'rare' with `exclude` would restore 6"):
        run(table.assign(rare=[1.5, 2.5, *[None] * 6]))


def test_a_column_is_constant_once_incomplete_rows_are_gone(run, table):
    table.loc[0, "mass"] = None
    result = run(table.assign(flag=[9, 1, 1, 1, None, 1, 1, 1]))
    assert result.roles["flag"] == "constant"
    assert result.numeric.x.index.tolist() == [2, 3, 4, 5, 6, 7, 8]  # its own gap costs no row


def test_a_group_with_no_complete_row_is_named(run, table):
    table.loc[0, ["mass", "kind"]] = [None, "lost"]
    result = run(table, group="kind")
    assert result.numeric.groups.cat.categories.tolist() == ["b c", "café"]
    assert "Group 'lost' has no complete row" in result.notes


def test_duplicates_are_counted_and_kept(run):
    frame = pd.DataFrame(np.random.default_rng(1).integers(-1, 2, size=(200, 4)), columns=list("abcg"))
    rows = run(frame, group="g").summary["rows"]
    assert (rows["used"], rows["duplicates"]) == (200, frame.duplicated().sum())


def test_the_input_is_fingerprinted(run):
    content = b"a,b\n1,5\n4,2\n"
    assert run(content).details["input"] == {
        "name": "table.csv",
        "sha256": hashlib.sha256(content).hexdigest(),
    }


def test_transforms(run, table):
    result = run(table, transforms={"MASS": "log10", "ratio": "sqrt"})
    assert result.table.transforms == {"mass": "log10", "ratio": "sqrt"}
    assert result.numeric.x["mass"].tolist() == np.log10(table["mass"]).tolist()
    assert result.numeric.x["ratio"].tolist() == np.sqrt(table["ratio"]).tolist()
    with pytest.raises(InputError, match=r"log of column 'Größe' .* -4\.7 in row 3"):
        run(table, transforms={"Größe": "log"})


def test_a_transform_passes_gaps_and_leaves_its_input():
    frame = pd.DataFrame({"a": [1.0, np.nan]})
    assert apply_transforms(frame, {"a": "log"}).equals(pd.DataFrame({"a": [0.0, np.nan]}))
    assert frame["a"][0] == 1


def test_users_text_is_stored_as_typed(run, table):
    names = ["<script>", "=1+1", "a/b", "../x", "$x$", "{x}", "温度", "row", "(group)"]
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(18, 9)), columns=names).assign(g=names * 2)
    result = run(frame, group="g")
    assert result.summary["variables"] == result.numeric.x.columns.tolist() == names
    assert result.numeric.groups.tolist() == names * 2
    assert "'=1+1" in result.csv("groups")["group"].tolist()
    assert sorted(path.stem for path in result.folder.iterdir()) == [
        "columns",
        "dropped",
        "groups",
        "stage",
        "table",
    ]
