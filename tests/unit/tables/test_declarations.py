"""A typed file's own types, formats, value labels, missing codes and hidden sheets decide."""

import uuid
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from mvflow import InputError
from mvflow.tables.new_rows import read_new_rows
from tests.datasets import require_r

X = [1.5, 2.25, 4, 3, 9.5, 7, 0.5, 6, 8, 5.5]
FIVE = [1, 2, 3, 4, 5, 5, 3, 1, 2, 2]
AGREE = dict(enumerate(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"], 1))
REGIONS = dict(enumerate(["North", "South", "East", "West", "Centre"], 1))
GERMAN = dict(enumerate(["nie", "selten", "manchmal", "oft", "immer"], 1))


@pytest.fixture
def spss(tmp_path):
    def write(columns, labels=None, **declarations):
        frame = pd.DataFrame({"x": X} | columns)
        pyreadstat.write_sav(frame, tmp_path / "poll.sav", variable_value_labels=labels, **declarations)
        return tmp_path / "poll.sav"

    return write


@pytest.mark.parametrize("labels", [{0: "None"}, {0: "never", 7: "7 or more"}, {0: "Left", 7: "Right"}])
def test_a_labelled_amount_is_a_value(run, spss, labels):
    visits = [0, 2, 0, 1, 7, 3, 0, 4, 1, 2]
    assert run(spss({"visits": visits}, {"visits": labels})).numeric.x["visits"].tolist() == visits


def test_a_label_that_spells_a_gap_is_a_group(run, spss):
    path = spss({"g": [0, 1, 2, 0, 1, 2, 0, 1, 1, 0]}, {"g": {0: "None", 1: "Some", 2: "NA"}})
    assert run(path, group="g").summary["groups"] == {"NA": 2, "None": 4, "Some": 4}


def test_only_a_declared_code_is_a_gap_and_missing_settles_another(run, spss):
    columns, labels = {"age": [31, 45, -99, 52, 60, 28, 33, 47, 39, 41]}, {"age": {-99: "Refused"}}
    assert run(spss(columns, labels, missing_ranges={"age": [-99]})).summary["rows"]["used"] == 9
    path = spss(columns, labels)
    with pytest.raises(InputError, match=r"'Refused' in row 3\. If its code, -99,.*`missing: \{age: \[\]\}`"):
        run(path)
    for missing, used in (["-99"], 9), (["Refused"], 9), ({"age": []}, 10):
        assert run(path, missing=missing).summary["rows"]["used"] == used


@pytest.mark.parametrize(
    ("labels", "count", "measure", "role"),
    [
        (AGREE, 2, "nominal", "variable"),
        (GERMAN, 3, "unknown", "variable"),
        (GERMAN, 2, "ordinal", "variable"),
        (AGREE, 1, "unknown", "text"),
        (REGIONS, 2, "unknown", "text"),
        (REGIONS, 3, "nominal", "text"),
    ],
)
def test_items_that_share_an_ordered_scale_are_variables(run, spss, labels, count, measure, role):
    items = {f"q{i}": np.roll(FIVE, i) for i in range(count)}
    path = spss(items, dict.fromkeys(items, labels), variable_measure=dict.fromkeys(items, measure))
    assert run(path).roles == {"x": "variable"} | dict.fromkeys(items, role)


def test_a_listed_rating_gives_its_codes_and_other_labels_a_category(run, spss):
    columns = {"q": FIVE, "region": FIVE, "smokes": [1, 2] * 5}
    path = spss(columns, {"q": AGREE, "region": REGIONS, "smokes": {1: "Yes", 2: "No"}})
    table = run(path, variables=list(columns)).table
    expected = {"q": FIVE, "smokes": [1, 0] * 5, "region": [REGIONS[code] for code in FIVE]}
    assert table.values.to_dict("list") == expected
    assert read_new_rows(path, list(expected), table.source).to_dict("list") == expected


def test_a_refusal_is_no_step_of_the_scale(run, spss):
    labels = AGREE | {6: "Don't know"}
    path = spss({"q1": [*FIVE[:9], 6], "q2": FIVE}, {"q1": labels, "q2": labels})
    with pytest.raises(InputError, match="'Don't know' in row 10"):
        run(path)
    assert run(path, missing=["Don't know"]).numeric.x["q1"].tolist() == FIVE[:9]


def test_labels_that_are_numbers_are_the_values(run, spss):
    path = spss({"dose": [1, 2] * 5}, {"dose": {1: "5", 2: "20"}})
    assert run(path, variables=["dose"]).numeric.x["dose"].tolist() == [5, 20] * 5


def test_havens_labels_read_as_the_stata_file_does(run, tmp_path):
    frame = pd.DataFrame({"x": [-99, *X[1:]], "region": FIVE, "arm": [1, 2] * 5})
    labels = {"x": {-99: "Refused"}, "region": REGIONS, "arm": {1: "Placebo", 2: "Drug"}}
    stata, rds = tmp_path / "t.dta", tmp_path / "t.rds"
    pyreadstat.write_dta(frame, stata, variable_value_labels=labels)
    r = require_r().r
    r["saveRDS"](r("haven::read_dta")(str(stata)), str(rds))
    for path in stata, rds:
        with pytest.raises(InputError, match="'Refused' in row 1"):
            run(path, group="arm")
        result = run(path, group="arm", missing=["-99"])
        assert result.roles == {"x": "variable", "region": "text", "arm": "group"}
        assert result.summary["groups"] == {"Drug": 5, "Placebo": 4}


@pytest.mark.parametrize(
    ("suffix", "format_", "role"),
    [
        ("dta", "%tdDD/NN/CCYY", "date"),
        ("dta", "%tm", "date"),
        ("dta", "%9.0g", "variable"),
        ("sav", "MOYR8", "date"),
        ("sav", "QYR8", "date"),
        ("sav", "DOLLAR8", "variable"),
        ("xpt", "MONYY7.", "date"),
        ("xpt", "WORDDATE18.", "date"),
        ("xpt", "BEST12.", "variable"),
    ],
)
def test_a_date_format_makes_a_date(run, tmp_path, suffix, format_, role):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    frame = pd.DataFrame({"x": X, "visit": 22000 + 4 * np.array(X)})
    write(frame, tmp_path / f"t.{suffix}", variable_format={"visit": format_})
    assert run(tmp_path / f"t.{suffix}").roles["visit"] == role


def test_parquets_types_decide_and_an_unused_column_stops_nothing(run, tmp_path):
    frame = pd.DataFrame(
        {
            "x": X,
            "site": pd.Categorical(FIVE),
            "month": pd.period_range("2020-01", periods=10, freq="M"),
            "wait": pd.to_timedelta(FIVE, "D"),
            "postcode": [str(4000 + code) for code in FIVE],
            "band": pd.cut(X, 3),
            "blob": [b"\xff\x00"] * 10,
            "list": [[1, 2]] * 10,
        }
    )
    ids = [uuid.UUID(int=7 * row) for row in range(10)]
    content = pa.table(frame.assign(band=frame["band"].astype("interval[float64, right]")))
    pq.write_table(content.append_column("id", pa.array([id_.bytes for id_ in ids], pa.uuid())), tmp_path / "t.parquet")
    result = run(tmp_path / "t.parquet")
    assert result.summary["variables"] == ["x"]
    assert [result.roles[name] for name in ("site", "month", "wait")] == ["text", "date", "date"]
    assert result.numeric.x.index.tolist() == list(map(str, ids))
    assert "'postcode' is not used: the file stores it as text" in result.notes
    assert run(tmp_path / "t.parquet", variables=["postcode"]).numeric.x["postcode"].iloc[0] == 4001


def test_rs_other_classes_stop_nothing(run, tmp_path):
    r = require_r().r
    frame = r("""local({
        d <- data.frame(x = c(1.5, 2, 4), z = c(1i, 2, 3), none = NA, note = c("a", NA, "b"))
        d$visit <- structure(c(NA, 18392L, 18750L), class = c("IDate", "Date"))
        d$at <- as.POSIXlt("2024-01-05", tz = "UTC")[c(1, 1, 1)]
        d$parts <- list(1, "a", 1:3)
        d$inner <- data.frame(y = c(3, 1, 7))
        d$rank <- ordered(c("low", NA, "high"))
        d$sex <- haven::labelled(c("M", "F", "M"), c(Male = "M", Female = "F"))
        d <- structure(c(d, list(named = c(a = 5, b = NA, c = 6))), class = "data.frame", row.names = 1:3)
        d
    })""")
    r["saveRDS"](frame, str(tmp_path / "t.rds"))
    result = run(tmp_path / "t.rds")
    assert result.numeric.x.to_dict("list") == {"x": [1.5, 4], "inner.y": [3, 7], "named": [5, 6]}
    assert [result.roles[name] for name in ("visit", "at", "rank")] == ["date", "date", "text"]


def test_an_r_workspace(run, tmp_path):
    path = tmp_path / "work.RData"
    save = require_r().r("""function(path, names) {
        a <- datasets::iris; b <- datasets::cars; n <- 3
        save(list = strsplit(names, "")[[1]], file = path)
    }""")
    save(str(path), "an")
    assert run(path, group="Species").summary["groups"] == {"setosa": 50, "versicolor": 50, "virginica": 50}
    save(str(path), "abn")
    with pytest.raises(InputError, match=r"holds 'a' and 'b'\. Set `sheet`"):
        run(path)
    assert run(path, sheet="b").summary["variables"] == ["speed", "dist"]


def test_arff(run, saved):
    head = "% a remark\n@relation r\n@attribute len numeric\n@attribute site {1,2}\n@attribute class {a,b}\n@data\n"
    result = run(saved(head + "1.5,1,a\n?,2,a\n4,2,b\n3,1,?\n7,1,a\n", "t.arff"), group="class")
    assert result.numeric.x.to_dict("list") == {"len": [1.5, 4, 7]}
    assert (result.numeric.groups.tolist(), len(result.numeric.unlabelled)) == (["a", "b", "a"], 1)


@pytest.fixture
def book(table):
    book = openpyxl.Workbook()
    for sheet, frame in (book.active, table[:4]), (book.create_sheet("Data"), table):
        for row in [frame.columns.tolist(), *frame.to_numpy().tolist()]:
            sheet.append(row)
    return book


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(assert_reads_as, book, table, tmp_path, state):
    book["Sheet"].sheet_state, book.active = state, 1
    book.save(tmp_path / "t.xlsx")
    assert_reads_as(tmp_path / "t.xlsx", table)
    assert_reads_as(tmp_path / "t.xlsx", table, sheet="1")
    assert_reads_as(tmp_path / "t.xlsx", table[:4], sheet="Sheet")


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "XFD900"])
def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(assert_reads_as, run, book, table, tmp_path, cell):
    book["Sheet"][cell] = "x"
    book["Data"][cell].number_format = "0.0"  # a format alone fills no cell
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match=f"a cell at {cell}, far from its table"):
        run(tmp_path / "t.xlsx")
    assert_reads_as(tmp_path / "t.xlsx", table, sheet="Data")


def test_a_sheets_numbers_do_not_depend_on_the_decimal_setting(assert_reads_as, book, table, tmp_path):
    book.save(tmp_path / "t.xlsx")
    assert_reads_as(tmp_path / "t.xlsx", table, sheet="Data", decimal=",")


def test_a_row_that_numbers_the_columns_is_not_their_names(assert_reads_as, book, table, tmp_path):
    book["Data"].insert_rows(1)
    for column in 2, 3, 4:
        book["Data"].cell(1, column, column - 1)
    book.save(tmp_path / "t.xlsx")
    assert_reads_as(tmp_path / "t.xlsx", table, sheet="Data")
    assert_reads_as("1,2,3,4\n" + table.to_csv(index=False), table)


@pytest.mark.parametrize("ending", ["parquet", "rds"])
def test_ordered_factors_that_share_their_levels_are_the_items_of_a_scale(run, tmp_path, ending):
    path = tmp_path / f"poll.{ending}"
    if ending == "parquet":
        codes = np.array(FIVE) - 1
        items = {"q1": (codes, GERMAN), "q2": (codes[::-1], GERMAN), "alone": (codes, REGIONS)}
        factors = {name: pd.Categorical.from_codes(at, list(by.values()), True) for name, (at, by) in items.items()}
        pd.DataFrame(factors).to_parquet(path)
    else:
        save = require_r().r(f"""function(path) {{
            v <- c{tuple(FIVE)}; item <- function(v) ordered(v, 1:5, c{tuple(GERMAN.values())})
            saveRDS(data.frame(q1 = item(v), q2 = item(rev(v)), alone = ordered(letters[v])), path)
        }}""")
        save(str(path))
    assert run(path).numeric.x.to_dict("list") == {"q1": FIVE, "q2": FIVE[::-1]}
    as_category = run(path, categories=["q1"]).table.values["q1"]
    assert as_category.tolist() == [GERMAN[code] for code in FIVE]


def test_dates_and_levels_that_python_cannot_show_stop_no_run(run, tmp_path):
    days = pa.array(np.arange(3_000_000, 3_000_010, dtype="int32"), pa.date32())
    levels = pa.array([b"\xff", b"a"] * 5).dictionary_encode()
    pq.write_table(pa.table({"x": X, "until": days, "tag": levels}), tmp_path / "t.parquet")
    assert run(tmp_path / "t.parquet").roles == {"x": "variable", "until": "date", "tag": "text"}


@pytest.mark.parametrize(("kind", "cell"), [("string", "k"), ("{é,e}", "é")])
def test_an_arff_file_that_scipy_cannot_read_is_refused_with_a_way_out(run, saved, kind, cell):
    content = f"@relation r\n@attribute x real\n@attribute name {kind}\n@data\n1,{cell}\n2,{cell}\n"
    with pytest.raises(InputError, match=r"takes no string attributes.*as CSV"):
        run(saved(content, "t.arff"))


def test_a_date_past_the_calendar_stops_no_run(run, spss):
    path = spss({"seen": [9e14] + [1.3e10] * 9}, variable_format={"seen": "DATE11"})
    assert run(path).roles == {"x": "variable", "seen": "date"}


def test_a_stray_cell_in_an_ods_sheet_is_refused(run, tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    rows = (
        f'<table:table-row>{cell}</table:table-row><table:table-row table:number-rows-repeated="99998">'
        "<table:table-cell/></table:table-row>"
        f'<table:table-row><table:table-cell table:number-columns-repeated="25"/>{cell}</table:table-row>'
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    with pytest.raises(InputError, match="row 100,000 or column 26, far from its table"):
        run(tmp_path / "t.ods")
