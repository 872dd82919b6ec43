from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from mvflow import InputError
from mvflow.tables.read import preview, read_table
from tests.datasets import from_r, load, require_r

WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_gives_the_same_table(assert_reads_as, tmp_path, table, suffix):
    table = table.rename(columns={"Größe": "size"})
    path = tmp_path / f"table.{suffix}"
    WRITERS[suffix](table.assign(id=[7.0 * i for i in range(8)], seen=pd.Timestamp("2024-01-05")), path)
    result = assert_reads_as(path, table)
    assert result.numeric.x.index[:2].tolist() == ["0", "7"]
    assert result.roles["seen"] == "date"
    assert list(preview(path, {}).columns) == list(result.roles)


@pytest.mark.parametrize("suffix", [*WRITERS, "rds", "sas7bdat", "csv.gz"])
def test_a_damaged_file_is_named(saved, suffix):
    with pytest.raises(InputError, match=f"Cannot read 'table.{suffix}'"):
        read_table(saved("a,b\n1,2\n", f"table.{suffix}"))


def test_sheets(assert_reads_as, run, tmp_path, table):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Birds of the bay"]}).to_excel(book, sheet_name="About", index=False)
        table.to_excel(book, sheet_name="All", index=False)
        table[:5].to_excel(book, sheet_name="2024", index=False)
    assert "Read the sheet 'All'" in assert_reads_as(path, table).notes
    assert_reads_as(path, table[:5], sheet="2024")
    assert_reads_as(path, table[:5], sheet="3")
    with pytest.raises(InputError, match="Did you mean 'All'"):
        run(path, sheet="Al")


def test_a_sheet_s_numbers_keep_their_value_beside_text_with_decimal_commas(run, tmp_path):
    frame = pd.DataFrame({"a": [1.234, 2.345, 3.456], "b": ["0,5", "1,25", "3"]})
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    assert run(tmp_path / "book.xlsx").numeric.x.to_dict("list") == {
        "a": [1.234, 2.345, 3.456],
        "b": [0.5, 1.25, 3],
    }


def test_a_merged_cell_labels_all_its_rows(run, tmp_path):
    index = pd.MultiIndex.from_product([["a", "b"], ["u", "v", "w"]], names=["kind", "site"])
    pd.DataFrame({"x": [1.5, 2, 4, 3, 9, 7]}, index).to_excel(tmp_path / "book.xlsx", startcol=1)
    assert run(tmp_path / "book.xlsx", group="kind").numeric.groups.tolist() == list("aaabbb")


def test_value_labels_name_the_groups_and_are_no_variable(run, tmp_path):
    frame = pd.DataFrame({"x": [1.5, 2, 4, 3], "arm": [1, 2, 1, 2], "sex": [1, 1, 2, 2]})
    labels = {"arm": {1: "drug", 2: "placebo"}, "sex": {1: "f", 2: "m"}}
    pyreadstat.write_sav(frame, tmp_path / "trial.sav", variable_value_labels=labels)
    summary = run(tmp_path / "trial.sav", group="arm").summary
    assert (summary["variables"], summary["groups"]) == (["x"], {"drug": 2, "placebo": 2})


def test_a_value_label_among_numbers_could_be_a_gap_or_a_rating(run, tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 2, 2]})
    pyreadstat.write_sav(frame, tmp_path / "poll.sav", variable_value_labels={"x": {4: "always"}})
    with pytest.raises(InputError, match=r"value label 'always' in row 4.*`missing`.*without labels"):
        run(tmp_path / "poll.sav")


def test_parquet_keeps_its_index_and_its_gaps(run, tmp_path, table):
    table = table.astype({"mass": "Int64", "kind": "category"}).set_axis(list("abcdefgh"))
    table.loc["b", "mass"] = table.loc["c", "kind"] = None
    table.to_parquet(tmp_path / "table.parquet")
    result = run(tmp_path / "table.parquet", group="kind")
    assert (result.numeric.x.index.tolist(), result.numeric.unlabelled.index.tolist()) == (
        list("adefgh"),
        ["c"],
    )


@pytest.mark.parametrize("writer", ["write.csv", "write.csv2", "write.table", "saveRDS"])
def test_tables_as_r_writes_them(run, tmp_path, writer):
    path = tmp_path / ("table.rds" if writer == "saveRDS" else "table.txt")
    r = require_r().r
    r[writer](r("datasets::penguins"), str(path))
    expected = from_r("datasets", "penguins").dropna()
    result = run(path, group="sex")
    assert result.numeric.x.to_dict("list") == expected.select_dtypes("number").to_dict("list")
    assert result.numeric.groups.tolist() == expected["sex"].tolist()
    assert result.numeric.x.index.tolist() == (expected.index + 1).tolist()

    r[writer](r("as.matrix(datasets::mtcars)"), str(path))
    x = run(path).numeric.x
    assert x.to_dict("list") == from_r("datasets", "mtcars").to_dict("list")
    assert x.index[0] == "Mazda RX4"


def test_matrices_large_integers_and_declared_gaps_in_an_rds_file(run, tmp_path):
    r = require_r().r
    frame = r("""local({
        d <- data.frame(x = c(1.5, 2, 4, 9))
        d$z <- scale(d$x, 1, 2)
        d$m <- cbind(u = c(3, 1, 2, 8), c(5, 7, 6, 4))
        bits <- writeBin(c(0L, 17L, 0L, 449L, 0L, 5L, 1L, 0L), raw(), endian = "big")
        d$n <- structure(readBin(bits, "double", 4, endian = "big"), class = "integer64")
        d$q <- structure(c(2, 99, 3, 7), na_values = 99, class = c("haven_labelled_spss", "haven_labelled"))
        d
    })""")
    r["saveRDS"](frame, str(tmp_path / "table.rds"))
    assert run(tmp_path / "table.rds").numeric.x.to_dict("list") == {
        "x": [1.5, 4, 9],
        "z": [0.25, 1.5, 4],
        "m.u": [3, 2, 8],
        "m.2": [5, 6, 4],
        "n": [17, 5, 2**32],
        "q": [2, 3, 7],
    }
    r["saveRDS"](r["$<-"](frame, "m.u", 1), str(tmp_path / "table.rds"))
    with pytest.raises(InputError, match=r"both named 'm\.u'"):
        run(tmp_path / "table.rds")


def test_dates_and_factors_of_an_rds_file_are_no_variables(run, tmp_path):
    r = require_r().r
    frame = r("""data.frame(x = c(1.5, 2, 4), day = as.Date("2024-01-05") + c(0, NA, 9), dose = factor(c(5, 10, 5)),
        at = as.POSIXct("2024-01-05", tz = "UTC") + 1:3, ok = c(TRUE, NA, FALSE), y = ts(c(4, 1, 3), 1990))""")
    r["saveRDS"](frame, str(tmp_path / "table.rds"))
    roles = run(tmp_path / "table.rds").roles
    assert roles == {"x": "variable", "day": "date", "dose": "text", "at": "date", "ok": "text", "y": "variable"}


def test_a_file_that_sas_wrote(run):
    path = require_r().r('system.file("examples", "iris.sas7bdat", package = "haven", mustWork = TRUE)')[0]
    result = run(Path(path), group="Species")
    assert result.numeric.x.to_numpy() == pytest.approx(load("iris").iloc[:, :4].to_numpy(), rel=1e-15)
    assert list(result.summary["groups"].values()) == [50, 50, 50]


def test_a_cover_sheet_is_passed_over(assert_reads_as, tmp_path, table):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"item": ["site", "year"], "value": ["bay", 2024]}).to_excel(book, sheet_name="About", index=False)
        table.to_excel(book, sheet_name="Birds", index=False)
    assert "Read the sheet 'Birds'" in assert_reads_as(tmp_path / "book.xlsx", table).notes
