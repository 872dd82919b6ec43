import numpy as np
import pandas as pd
import pytest

from mvflow import InputError
from mvflow.tables.new_rows import read_new_rows
from mvflow.tables.source import Source


def test_new_rows_are_all_kept_and_matched_by_name(saved):
    path = saved("New birds\n\nID;remark;RATIO;mass\n007;x;0,5;-999\n008;;1,25;3.750\n009;;;\n")
    expected = pd.DataFrame(
        {"mass": [np.nan, 3750, np.nan], "ratio": [0.5, 1.25, np.nan]},
        pd.Index(["007", "008", "009"], name="ID"),
    )
    pd.testing.assert_frame_equal(read_new_rows(path, ["mass", "ratio"], Source(missing=["-999"])), expected)


def test_what_is_assumed_about_new_rows_is_said(saved, table, caplog):
    assert len(read_new_rows(saved(table.to_csv(index=False) + "38,36375,9,Total\n"), ["mass"], Source())) == 8
    assert "Skipped line 10" in caplog.text
    with pytest.raises(InputError, match="No column names were found"):
        read_new_rows(saved(table.to_csv(index=False, header=False)), ["mass"], Source())


@pytest.mark.parametrize("row", ["1,2", "1,NA", "NA,NA", "2019,2020"])
def test_one_new_row(saved, row):
    new = read_new_rows(saved(f"a,b\n{row}\n"), ["a", "b"], Source(id="tag"))
    assert np.array_equal(new, [[float(cell.replace("NA", "nan")) for cell in row.split(",")]], equal_nan=True)
    assert (new.index.name, new.index.tolist()) == ("row", [1])


@pytest.mark.parametrize(
    ("variables", "message"),
    [(["a", "c"], "no column 'c'"), (["a", "A"], "no column 'A'"), (["b"], "'x' in row 2")],
)
def test_new_rows_that_cannot_be_classified(saved, variables, message):
    with pytest.raises(InputError, match=message):
        read_new_rows(saved("a,b\n1,2\n3,x\n4,5\n"), variables, Source())


@pytest.mark.parametrize(
    ("training", "settings"), [("a\tb\n1.401\t2\n3.502\t5\n", {"decimal": ","}), ("a;b\n1.401;2,5\n3.502;5\n", {})]
)
@pytest.mark.parametrize(
    ("new", "value"), [("a\tb\n3.501\t2\n", 3501), ("a\tb\n3.501\t2.5\n", 3.501), ("a,b\n3.501,2\n", 3.501)]
)
def test_the_training_decimal_mark_holds_where_new_rows_show_none(run, saved, training, settings, new, value):
    source = run(training, **settings).table.source
    assert read_new_rows(saved(new), ["a"], source)["a"].tolist() == [value]


def test_another_unit_is_refused(run, saved):
    source = run("a,b\n1.4 cm,2\n3.5 cm,5\n").table.source
    assert read_new_rows(saved("a,b\n1.4 cm,2\n"), ["a"], source)["a"].tolist() == [1.4]
    with pytest.raises(InputError, match="is in mm, but the rule's is in cm"):
        read_new_rows(saved("a,b\n14 mm,2\n"), ["a"], source)


def test_a_percent_sign_cannot_be_left_off(run, saved):
    source = run("a,b\n14%,2\n35%,5\n").table.source
    assert read_new_rows(saved("a,b\n,2\n"), ["a"], source)["a"].isna().all()
    with pytest.raises(InputError, match="is in plain numbers, but the rule's is in %"):
        read_new_rows(saved("a,b\n14,2\n"), ["a"], source)


def test_another_column_of_the_training_table_never_stands_in(run, saved):
    source = run("skew,Skew,b\n1.5,2,7\n3,5,4\n", variables=["skew", "b"]).table.source
    assert read_new_rows(saved("skew,B\n1,2\n"), ["skew", "b"], source).to_numpy().tolist() == [[1, 2]]
    with pytest.raises(InputError, match="no column 'skew'"):
        read_new_rows(saved("Skew,b\n1,2\n"), ["skew", "b"], source)


def test_the_group_is_no_id_and_codes_keep_to_their_column(run, saved, table):
    source = run(table, group="kind", missing={"MASS": ["0"]}).table.source
    new = read_new_rows(saved("kind,Mass,ratio\nx,0,0\ny,5,0\n"), ["mass", "ratio"], source)
    assert new.index.name == "row"
    np.testing.assert_array_equal(new, [[np.nan, 0], [5, 0]])


def test_an_optional_column_is_read_where_the_table_or_the_sheet_has_it(saved):
    source, sheet = Source(categories={"g": ["1", "2"]}), saved("id,g\nu,2\nv,1\n", "sheet.csv")

    def read(content):
        return read_new_rows(saved(content), ["a"], source, optional=["g"], samples=sheet).to_dict("list")

    assert read("a,G\n4,1.0\n5,2.0\n") == read("id,a\nv,4\nu,5\n") == {"a": [4, 5], "g": ["1", "2"]}
    assert read("id,a\nx,4\ny,5\n") == {"a": [4, 5]}
