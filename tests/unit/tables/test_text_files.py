import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from mvflow import InputError
from mvflow.tables.read import preview, read_table

DIALECTS = {
    "commas": {},
    "semicolons": {"sep": ";"},
    "decimal commas": {"sep": ";", "decimal": ","},
    "quoted decimal commas": {"decimal": ","},
    "tabs": {"sep": "\t"},
    "tabs and decimal commas": {"sep": "\t", "decimal": ","},
    "spaces": {"sep": " "},
    "bars": {"sep": "|"},
    "all quoted": {"quoting": csv.QUOTE_ALL},
}

# Each takes the lines of the clean file and its separator.
LAYOUTS = {
    "clean": lambda lines, s: lines,
    "title": lambda lines, s: ["Birds of the bay, by kind and by size", "", *lines],
    "padded title": lambda lines, s: [f"Birds{s * 3}", s * 3, *lines],
    "details": lambda lines, s: [f"Exported{s}2024-01-05", f"Rows{s}8", f"By{s}lab", *lines],
    "comments": lambda lines, s: ["# one, two; n = 8 of 10", *lines[:4], "# a, b, c, d, e", *lines[4:]],
    "declared separator": lambda lines, s: [f"sep={s}", *lines],
    "blank rows": lambda lines, s: ["", *lines[:3], "", s * 3, "  ", *lines[3:], "", s * 3],
    "empty columns": lambda lines, s: [line + s * 2 for line in lines],
    "rows end in a separator": lambda lines, s: [lines[0], *(line + s for line in lines[1:])],
    "units": lambda lines, s: [lines[0], s.join(["mm", "g", "%", "-"]), *lines[1:]],
    "dashes": lambda lines, s: [lines[0], s.join("----"), *lines[1:]],
    "headings above": lambda lines, s: [s.join(["Body", "Body", "Other", "Other"]), *lines],
    "two files joined": lambda lines, s: [*lines[:4], lines[0], *lines[4:]],
    "source below": lambda lines, s: [*lines, "", "Source: field notes"],
    "row count below": lambda lines, s: [*lines, "(8 rows)"],
    "totals": lambda lines, s: [*lines, s.join(["38", "36375", "9", "Total"])],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_file_as_people_save_it_gives_the_clean_result(assert_reads_as, saved, table, dialect, layout):
    options = DIALECTS[dialect]
    lines = LAYOUTS[layout](table.to_csv(index=False, **options).splitlines(), options.get("sep", ","))
    path = saved("\n".join(lines))
    result = assert_reads_as(path, table)
    assert result.numeric.x.index.tolist() == list(range(1, 9))
    assert list(preview(path, {}).columns) == list(result.roles)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings_and_line_ends(assert_reads_as, table, encoding, ending):
    assert_reads_as(table.to_csv(index=False, lineterminator=ending).encode(encoding), table)


def test_another_code_page_is_a_setting(assert_reads_as, run, table):
    table = table.rename(columns={"Größe": "длина"}).replace("café", "кафе")
    content = table.to_csv(index=False).encode("cp1251")
    assert "set `encoding`" in run(content).notes
    assert_reads_as(content, table, encoding="cp1251")
    with pytest.raises(InputError, match="set `encoding`"):
        run(content, encoding="utf-8")


def test_gzip(assert_reads_as, saved, table):
    assert_reads_as(saved(gzip.compress(table.to_csv(index=False).encode()), "table.CSV.GZ"), table)


def test_aligned_columns_and_spaces_after_commas(assert_reads_as, table):
    assert_reads_as(table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "), table)
    table = table.replace("b c", "b")
    assert_reads_as(table.to_string(index=False), table)


def test_line_breaks_within_quotes(assert_reads_as, table):
    table = table.rename(columns={"mass": "mass\n(g)"})
    remarks = table.assign(remark="seen twice,\nin 2019 and 2020")
    assert_reads_as(remarks, table)


def test_what_is_skipped_is_said(run, table):
    notes = run("Birds\n" + table.to_csv(index=False) + "Source: field notes\n").notes
    assert "Skipped line 1 ('Birds')" in notes
    assert "Skipped line 11 ('Source: field notes')" in notes


def test_summaries_below_the_data_are_skipped_but_such_names_are_cases(run, table):
    named = table.iloc[:, :3].set_axis(["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "SD", "Max"])
    assert len(run(named.to_csv()).numeric.x) == 8
    summaries = named.iloc[:6].agg(["mean", "std", "max"])
    assert len(run(pd.concat([named.iloc[:6], summaries]).to_csv()).numeric.x) == 6


def test_a_column_may_be_named_after_one_of_its_labels(assert_reads_as, table):
    table = table.rename(columns={"kind": "café"})
    assert_reads_as(table, table)
    assert_reads_as(table.to_csv(), table)


def test_a_label_column_named_in_the_upper_of_two_rows(assert_reads_as, table):
    body = table.to_csv(index=False).replace("kind", "")
    assert_reads_as("Body,,Other,kind\n" + body, table)


@pytest.mark.parametrize("row", ["s1,n.d.,n.d.", "Ann,-,-", "s1,trace,none"])
def test_a_first_case_with_no_number_is_not_taken_for_units(run, row):
    with pytest.raises(InputError, match=r"Column 'a' has .* in row 1"):
        run(f"name,a,b\n{row}\ns2,1.5,2\ns3,3,9\ns4,4,1\n")


def test_no_header(assert_reads_as, run, table):
    expected = table.set_axis(["V1", "V2", "V3", "V4"], axis=1)
    assert "No column names" in assert_reads_as(table.to_csv(index=False, header=False), expected).notes
    assert len(run(table.iloc[:, :3].to_csv(index=False, header=False)).numeric.x) == 8


@pytest.mark.parametrize(
    "names", [["2019", "2020", "2021"], ["0", "1", "2"], ["400.5", "402", "403.5"], ["4 nm", "9 nm", "5 nm"]]
)
def test_names_that_are_numbers(assert_reads_as, table, names):
    table = table.set_axis([*names, "kind"], axis=1)
    assert_reads_as(table, table)


def test_a_first_row_that_could_be_names_or_a_case_needs_the_setting(run):
    content = "500,700\n3,3\n4,4\n2,2\n"
    with pytest.raises(InputError, match="`header: 1`"):
        run(content)
    assert run(content, header=1).summary["variables"] == ["500", "700"]
    assert len(run(content, header=0).numeric.x) == 4


@pytest.mark.parametrize("separator", [" ", ","])
def test_numpy_writes_the_names_as_a_comment(run, table, separator):
    text = io.StringIO()
    np.savetxt(text, table.iloc[:, :3], delimiter=separator, header=separator.join("abc"))
    x = run(text.getvalue()).numeric.x
    assert x.columns.tolist() == ["a", "b", "c"]
    assert x.to_numpy().tolist() == table.iloc[:, :3].to_numpy().tolist()


@pytest.mark.parametrize("content", ["x\n1.5\n2.5\n4\n", '"","x"\n"1",1.5\n"2",2.5\n"3",4\n'])
def test_one_column(run, content):
    assert run(content).numeric.x["x"].tolist() == [1.5, 2.5, 4]


def test_one_column_with_decimal_commas_needs_the_separator(run):
    content = "x\n1,5\n1,25\n4,5\n"
    with pytest.raises(InputError, match="set `separator`"):
        run(content)
    assert run(content, separator=";").numeric.x["x"].tolist() == [1.5, 1.25, 4.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n4,5,6,7\n7,8,9\n1,5,3\n", "Line 3 has 4 fields"),
        ("a,b\n1,5,2,5\n3,5,4,5\n5,1,7,2\n", "Line 2 has 4 fields"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n1 5 3\n", "Line 3 has 2 fields"),
        ('a,b,g\n1,2,x\n4,5,"y\n7,8,x\n1,5,y\n', "Line 3 opens a quote"),
        ("a,b,a\n1,2,3\n4,5,7\n", "Columns 1 and 3 are both named 'a'"),
        ('"a,b,c"\n"1,2,3"\n"4,5,7"\n', "Each line is one cell"),
        ("a,b\n", "no rows"),
        ("a,b", "no rows"),
        ("", "empty"),
        (bytes(range(256)) * 4, "not text"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


def test_a_format_that_is_not_read_is_named(saved, table):
    with pytest.raises(InputError, match=r"reads no \.json files"):
        read_table(saved(table.to_json(orient="records"), "table.json"))


def test_a_unit_may_follow_the_number_with_no_space(run, table):
    result = run(table.assign(mass=table["mass"].astype(str) + "kg"))
    assert result.numeric.x["mass"].tolist() == table["mass"].tolist()


def test_an_open_quote_far_down_is_found(saved):
    rows = [f"{i}.5,{i % 7},x" for i in range(900)]
    rows[700] = '1.5,2,"x'
    with pytest.raises(InputError, match="Line 702 opens a quote"):
        read_table(saved("\n".join(["a,b,g", *rows])))


def test_a_short_row_lacks_its_last_values(run):
    result = run("a,b,c\n1,2,3\n4,5\n7,8,9\n1,5,3\n")
    assert result.csv("dropped").to_numpy().tolist() == [["2", "no value for 'c'"]]
    assert "Line 3 had too few fields" in result.notes


def test_too_many_columns_are_refused_from_the_header(saved):
    content = ",".join(f"v{i}" for i in range(110_000)) + "\n" + ",".join(["1"] * 110_000)
    with pytest.raises(InputError, match="limit of 100,000 variables"):
        preview(saved(content), {})


def test_a_regular_file_is_not_read_row_by_row(monkeypatch, saved, table):
    monkeypatch.delattr("mvflow.tables.formats.body._merged")
    assert len(read_table(saved("Birds\n\n" + table.to_csv(sep=";", decimal=",")))) == 8


def test_tabs_and_spaces_mixed_by_hand(assert_reads_as, table):
    table = table.replace("b c", "b")
    lines = table.to_csv(index=False, sep="\t").splitlines()
    lines[2], lines[5] = lines[2].replace("\t", "    ", 1), lines[5].replace("\t", "\t\t", 1)
    assert_reads_as("\n".join(lines), table)


def test_an_empty_cell_between_tabs_is_a_gap(run, table):
    table.loc[1, "mass"] = None  # and its label, 'b c', would make up the count if spaces separated
    assert run(table.iloc[::-1].to_csv(index=False, sep="\t")).summary["rows"]["used"] == 7


def test_a_survey_export_with_sentences_in_quotes(run):
    answers = pd.DataFrame(np.random.default_rng(1).integers(1, 8, (30, 40))).add_prefix("Q")
    questions = pd.DataFrame(
        [[f"How far do you agree, on the whole? - item {i}" for i in range(40)]], columns=answers.columns
    )
    survey = pd.concat([questions, answers]).assign(Start=["Start Date"] + ["2021-03-01 10:00:00"] * 30)
    assert np.array_equal(run(survey.to_csv(index=False, quoting=csv.QUOTE_ALL)).numeric.x, answers)


@pytest.mark.parametrize(
    "remark", ["x" * 140_000, "counts:\n1,2\n3,4", 'a 5" pipe', "a\0b"], ids=["long", "numbers", "inches", "nul"]
)
@pytest.mark.parametrize("row", [0, 7])
def test_a_remark_stops_no_run(assert_reads_as, table, remark, row):
    remarks = table.assign(remark="none")
    remarks.loc[row, "remark"] = remark
    assert_reads_as(remarks, table)


def test_two_open_quotes_do_not_close_each_other(saved):
    with pytest.raises(InputError, match="Line 3 opens a quote"):
        read_table(saved('a,b,g\n1,2,x\n4,5,"y\n7,8,x\n1,5,"y\n2,2,x\n'))


def test_uneven_rows_keep_their_place_in_a_file_of_several_blocks(run, monkeypatch):
    monkeypatch.setattr("mvflow.tables.formats.delimited.BLOCK_BYTES", 1000)
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(600, 3)), columns=list("abc"))
    lines = frame.to_csv(index=False).splitlines()
    lines[300], lines[450] = lines[300].rpartition(",")[0], "NA,1,2"
    lines.insert(500, "# a remark, with, many, commas")
    result = run("\n".join([*lines, "Source: notes"]))
    assert np.array_equal(result.numeric.x, frame.drop([299, 449]))
    assert all(words in result.notes for words in ("Line 301 had too few", "line 501 (", "line 603 ("))


@pytest.mark.parametrize("numbers", ["1,2,3,4", "(1),(2),(3),(4)"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("blank", ["", "\n"])
def test_the_columns_may_be_numbered_above_or_below_their_names(assert_reads_as, table, numbers, place, blank):
    lines = table.to_csv(index=False).splitlines()
    lines.insert(place, numbers + blank)
    assert_reads_as("\n".join(lines), table)


def test_a_first_case_may_be_1_2_3(run):
    assert len(run("a,b,c\n1,2,3\n4.5,2.5,7.5\n0.5,8.5,1.5\n3.5,1.5,2.5\n").numeric.x) == 4


@pytest.mark.parametrize(("written", "setting"), [(",", "."), (".", ",")])
def test_a_whole_column_with_the_other_decimal_mark_stops_the_run(run, table, written, setting):
    with pytest.raises(InputError, match=f"Column 'Größe' has '5{written}1' in row 1"):
        run(table.to_csv(index=False, sep=";", decimal=written), decimal=setting)
