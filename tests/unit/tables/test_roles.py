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
    assert result.numeric.x.index.name == result.details["id"] == name
    assert result.numeric.x.index.tolist() == [str(code) for code in CODES]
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
    assert run(table.assign(**{name: [f"{code:03}" for code in CODES]})).numeric.x.index[1] == "007"


@pytest.mark.parametrize("options", [{}, {"sep": " ", "index_label": False}, {"index_label": "Unnamed: 0"}])
def test_row_labels_are_not_a_variable(run, options):
    banknote = load("banknote").set_axis(range(1, 201)).drop(index=3)
    result = run(banknote.to_csv(**options), group="Status")
    assert result.summary["variables"] == banknote.columns[:-1].tolist()
    assert result.numeric.x.index.tolist() == banknote.index.astype(str).tolist()


@pytest.mark.parametrize("name", ["X", "No", "Obs", "Sample", "Specimen No.", "patient"])
@pytest.mark.parametrize("labels", [True, False])
def test_a_row_count_is_no_variable_after_sorting_and_filtering(run, name, labels):
    banknote = load("banknote")
    counted = pd.concat([pd.Series(range(1, 201), banknote.index, name=name), banknote], axis=1)
    result = run(counted.iloc[10:].sort_values("Top").to_csv(index=labels), group="Status")
    assert result.summary["variables"] == banknote.columns[:-1].tolist()


def test_columns_that_only_resemble_a_row_count_are_variables(run):
    rng = np.random.default_rng(1)
    plots = pd.DataFrame({"X": range(10, 310, 10), "Y": rng.integers(99, size=30), "patient": [0, 1] * 15})
    assert run(plots).summary["variables"] == ["X", "Y", "patient"]
    ranked = run(pd.DataFrame({"rank": rng.permutation(30) + 1, "score": rng.normal(size=30)}))
    assert ranked.roles["rank"] == "variable"
    assert "look like a row count" in ranked.notes


def test_subjects_numbered_within_groups_are_no_variable(run):
    chick = np.repeat(range(1, 25), 24)
    weights = pd.DataFrame({"weight": np.random.default_rng(1).normal(size=576), "day": list(range(1, 25)) * 24})
    weights = weights.assign(chick=chick, diet=chick % 3)
    result = run(weights, group="diet")
    assert result.summary["variables"] == ["weight", "day"]
    assert "Some IDs in 'chick' occur more than once" in result.notes
    assert "`block`" not in run(weights, group="diet", block="chick").notes
    assert run(weights, group="diet", variables=["chick"]).summary["variables"] == ["chick"]


@pytest.mark.parametrize("groups", [30, 60])
def test_a_whole_number_for_each_of_many_groups_stays_a_variable(run, groups):
    level = np.repeat(np.arange(1, groups + 1), 5)
    frame = pd.DataFrame({"x": np.random.default_rng(1).normal(size=len(level)), "level": level})
    assert run(frame.assign(g=[f"g{one}" for one in level]), group="g").summary["variables"] == ["x", "level"]


@pytest.mark.parametrize("answers", [["Yes", "no"], ["y", "N"], ["TRUE", "FALSE"]])
def test_yes_and_no_count_as_1_and_0_if_listed(run, table, answers):
    assert run(table.assign(vote=answers * 4), variables=["vote"]).numeric.x["vote"].tolist() == [1, 0] * 4
    assert "'vote' (yes or no). To choose, set `variables`" in run(table.assign(vote=answers * 4)).notes
    assert "`variables`" not in run(table).notes  # other text cannot be chosen


def test_names_in_the_first_column_label_the_rows(run, table):
    table.insert(0, "bird", list("abcdefgh"))
    assert run(table).numeric.x.index.tolist() == list("abcdefgh")


def test_an_id_that_repeats_is_no_variable_and_no_label(run, table):
    result = run(table.assign(subject=[4, 4, 5, 5, 6, 6, 7, 7]))
    assert result.summary["variables"] == VARIABLES
    assert result.numeric.x.index.name == "row"
    assert "set `block`" in result.notes


def test_a_given_id_may_repeat_or_be_absent(run, table):
    result = run(table.assign(tag=["a", "a", "", *"bcdef"]), id="tag")
    assert result.numeric.x.index[:3].tolist() == ["a", "a", "row 3"]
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
    assert run(wide, variables=["ringed", "mass"]).numeric.x["ringed"].tolist() == [1, 0] * 4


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
        ({"group": "kind", "categories": ["kind"]}, "cannot be among the `categories`"),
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
    assert np.array_equal(run(pd.DataFrame(x).add_prefix("gene")).numeric.x, x)


@pytest.mark.parametrize("name", ["ID_mm", "Pipe ID", "index", "ID"])
def test_a_measurement_named_like_an_id_is_a_variable(run, table, name):
    assert run(table.assign(**{name: np.array(CODES) / 8})).roles[name] == "variable"


def test_long_numbers_in_front_of_a_table_with_no_names_are_ids(run, table):
    table.insert(0, "first", [910_000 + code for code in CODES])
    content = table.to_csv(index=False, header=False)
    result = run(content)
    assert (result.details["id"], result.summary["variables"]) == ("V1", ["V2", "V3", "V4"])
    assert "taken for an identifier" in result.notes
    assert run(content, variables=["V1"]).summary["variables"] == ["V1"]
    assert run(table).roles["first"] == "variable"


@pytest.mark.parametrize(
    "bands",
    [
        ["3 beds", "1-2 beds", "3 beds", "4+ beds"],
        ["0", "1-5", "0", ">5"],
        ["<=9", ">9"] * 2,
        ["0", "1", "2", "3+"],
        ["1", "2", "3", "4a"],
    ],
)
def test_a_few_labels_of_which_one_is_a_number_are_text(run, bands):
    frame = pd.DataFrame({"x": np.random.default_rng(1).normal(size=40), "band": bands * 10})
    assert run(frame).roles["band"] == "text"
    assert run(frame, variables=["x", "band"]).table.categories == ["band"]


def test_an_inner_diameter_may_be_whole_and_an_id_may_count_in_tenths(run, table):
    assert run(table.assign(**{"ID (mm)": CODES})).roles["ID (mm)"] == "variable"
    assert run(table.assign(id=[3, 40.5, 2.1, 2.2, 186.5, 3.2, 4.1, 7])).details["id"] == "id"


@pytest.mark.parametrize("stray", ["X", "<1", "?"])
def test_a_stray_among_a_few_numbers_stops_the_run_and_categories_is_a_way_out(run, stray):
    frame = pd.DataFrame({"x": np.random.default_rng(1).normal(size=40), "level": ["1", "2", "3", stray] * 10})
    with pytest.raises(InputError, match=r"row 4.*`categories`"):
        run(frame)
    assert run(frame, categories=["level"]).table.categories == ["level"]
