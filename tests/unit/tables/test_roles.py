import numpy as np
import pandas as pd
import pytest

from mvflow import InputError
from mvflow.tables.columns import find_column
from tests.datasets import load

VARIABLES = ["Größe", "mass", "ratio"]
CODES = [31, 7, 112, 54, 9, 80, 23, 66]


@pytest.mark.parametrize(
    "name",
    ["Sample_ID", "PatientID", "id", "sampleId", "ID number", "row", "Row.no", "Subject", "index", "SUBJID"],
)
def test_a_column_named_like_an_id_labels_the_rows(run, table, name):
    result = run(table.assign(**{name: CODES}))
    assert result.summary["variables"] == VARIABLES
    assert result.table.x.index.name == result.details["id"] == name
    assert result.table.x.index.tolist() == [str(code) for code in CODES]
    assert f"'{name}' (named like an ID)" in result.notes


@pytest.mark.parametrize(
    "name", ["lipid", "refractive index", "ACID", "width", "kernels per row", "subject_age", "growth"]
)
def test_other_names_are_variables(run, table, name):
    assert name in run(table.assign(**{name: CODES})).summary["variables"]


@pytest.mark.parametrize(("start", "role"), [(0, "id"), (1, "id"), (58, "variable")])
def test_only_a_count_from_0_or_1_is_a_row_number(run, table, start, role):
    table.insert(0, "height", range(start, start + 8))
    assert run(table).roles["height"] == role
    assert run(table, variables=["height", "mass"]).summary["variables"] == ["height", "mass"]


@pytest.mark.parametrize("name", ["id", "code"])
def test_leading_zeros_stay(run, table, name):
    assert run(table.assign(**{name: [f"{code:03}" for code in CODES]})).table.x.index[1] == "007"


@pytest.mark.parametrize("options", [{}, {"sep": " ", "index_label": False}, {"index_label": "Unnamed: 0"}])
def test_row_labels_are_not_a_variable(run, options):
    banknote = load("banknote").set_axis(range(1, 201)).drop(index=3)
    result = run(banknote.to_csv(**options), group="Status")
    assert result.summary["variables"] == banknote.columns[:-1].tolist()
    assert result.table.x.index.tolist() == banknote.index.astype(str).tolist()


def test_names_in_the_first_column_label_the_rows(run, table):
    table.insert(0, "bird", list("abcdefgh"))
    assert run(table).table.x.index.tolist() == list("abcdefgh")


def test_an_id_that_repeats_is_no_variable_and_no_label(run, table):
    result = run(table.assign(subject=[4, 4, 5, 5, 6, 6, 7, 7]))
    assert result.summary["variables"] == VARIABLES
    assert result.table.x.index.name == "row"


def test_a_given_id_may_repeat_or_be_absent(run, table):
    result = run(table.assign(tag=["a", "a", "", *"bcdef"]), id="tag")
    assert result.table.x.index[:3].tolist() == ["a", "a", "row 3"]
    assert "set `block`" in result.notes


def test_every_column_is_recorded_with_its_role(run, table):
    wide = table.assign(
        seen=pd.date_range("2024-01-30", periods=8).strftime("%d.%m.%Y"),
        start_date=[44000 + code for code in CODES],
        ringed=[True, False] * 4,
        nothing=None,
        noise=[0.3, 0.1 + 0.2] * 4,
        site=list("aabbccdd"),
    )
    assert run(wide, group="KIND", block="site", exclude=["mass"]).roles == {
        "Größe": "variable",
        "mass": "excluded",
        "ratio": "variable",
        "kind": "group",
        "seen": "date",
        "start_date": "date",
        "ringed": "text",
        "nothing": "empty",
        "noise": "constant",
        "site": "block",
    }
    assert run(wide, variables=["ringed", "mass"]).table.x["ringed"].tolist() == [1, 0] * 4


def test_collinear_columns_are_kept(run, table):
    assert run(table.assign(both=table["mass"] + table["ratio"])).summary["variables"] == [*VARIABLES, "both"]


def test_a_column_is_found_by_its_exact_name_or_in_another_case():
    columns = ["Skew.Maxis", "Skew.maxis", "Status"]
    assert find_column("status", columns) == "Status"
    assert find_column("Skew.maxis", columns) == "Skew.maxis"
    with pytest.raises(InputError, match=r"could be the column 'Skew\.Maxis' and 'Skew\.maxis'"):
        find_column("skew.maxis", columns)
    with pytest.raises(InputError, match="Did you mean 'Status'"):
        find_column("Stats", columns)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variables": ["kind"]}, "'café' in row 1"),
        ({"group": "kind", "variables": ["kind"]}, "cannot be among the `variables`"),
        ({"group": "kind", "block": "kind"}, "cannot be the `id` or the `block`"),
        ({"exclude": VARIABLES}, "No column is a numeric variable"),
        ({"transforms": {"kind": "log"}}, "not a variable"),
    ],
)
def test_settings_that_cannot_hold(run, table, settings, message):
    with pytest.raises(InputError, match=message):
        run(table, **settings)


def test_a_wide_table(run):
    x = np.random.default_rng(1).normal(size=(20, 3000)).round(2)
    assert np.array_equal(run(pd.DataFrame(x).add_prefix("gene")).table.x, x)
