"""Cases in columns, and the samples sheet."""

import numpy as np
import pandas as pd
import pytest

from mvflow import InputError
from mvflow.tables.new_rows import read_new_rows
from mvflow.tables.read import preview

IDS = [f"S{i}" for i in range(1, 9)]
X = pd.DataFrame(np.random.default_rng(1).lognormal(5, 1, (8, 40)).round(1), IDS).add_prefix("met")
ARMS = ["ctl"] * 4 + ["trt"] * 4
SHEET = pd.DataFrame({"sample": IDS, "arm": ARMS, "sex": ["f", "m"] * 4, "age": range(41, 65, 3)})[::-1]
IN_COLUMNS = X.T.to_csv(index_label="metabolite")


def with_labels(labels):
    return pd.concat([pd.Series(labels, IDS, name="Label"), X], axis=1).T.to_csv(index_label="Sample")


@pytest.mark.parametrize("labels", [ARMS, ["0"] * 4 + ["1"] * 4])
def test_cases_in_columns_are_refused_until_the_layout_is_set(run, saved, labels):
    content = with_labels(labels)
    for settings in {}, {"group": "Label"}:
        with pytest.raises(InputError, match=r"'Label'.*`layout: columns`"):
            run(content, **settings)
    with pytest.raises(InputError, match="`layout: columns`"):
        preview(saved(content), {}).find("label")
    table = run(content, group="Label", layout="columns").table
    assert table.numeric.x.equals(X)
    assert table.numeric.groups.tolist() == labels
    assert len(run(content, header=1).summary["variables"]) == 8


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "index_label": False}])
def test_a_transposed_table_gives_the_same_values(run, options):
    assert run(X.T.to_csv(**options), layout="columns").numeric.x.equals(X)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_cases_in_the_columns_of_other_formats(run, tmp_path, suffix):
    getattr(X.T, "to_parquet" if suffix == "parquet" else "to_excel")(tmp_path / f"t.{suffix}")
    assert run(tmp_path / f"t.{suffix}", layout="columns").numeric.x.equals(X)


def test_ids_that_are_numbers_and_columns_of_descriptions(run):
    frame = X.set_axis([17, 4, 230, 8, 91, 5, 66, 12]).T
    frame.insert(0, "pathway", ["lipids", "sugars"] * 20)
    result = run(frame.to_csv(index_label="name"), layout="columns")
    assert np.array_equal(result.numeric.x, X)
    assert result.numeric.x.index[:2].tolist() == ["17", "4"]
    assert "Skipped 'pathway'" in result.notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (X.T.to_csv(header=False), "could be the cases' IDs or the first variable"),
        (IN_COLUMNS.replace("S5", "S2"), "both named 'S2'"),
        (IN_COLUMNS.replace("met7,", "met3,"), r"'met3' in row 4 .* and in row 8"),
        (IN_COLUMNS.replace(f",{X.iloc[2, 1]},", ",<5,"), r"'met1' has '<5' in case 3 \(column 4 of the file\)"),
    ],
)
def test_faults_are_placed_as_in_the_file(run, content, message):
    with pytest.raises(InputError, match=message):
        run(content, layout="columns")


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (IN_COLUMNS, {"layout": "columns"}),
        (IN_COLUMNS, {"layout": "columns", "id": "sample"}),
        (X.to_csv(), {}),
        (X.assign(sample=IDS), {}),
        (X.assign(tube=IDS), {"id": "tube"}),
    ],
)
def test_the_samples_sheet_is_joined_by_id(run, content, settings):
    result = run(content, samples=SHEET, group="arm", categories=["sex"], **settings)
    assert result.numeric.x.equals(X)  # the sheet's age is no variable unasked
    assert result.numeric.groups.tolist() == ARMS
    assert result.table.values["sex"].tolist() == ["f", "m"] * 4
    assert run(content, samples=SHEET, variables=["age"], **settings).numeric.x["age"].tolist() == list(
        range(41, 65, 3)
    )


@pytest.mark.parametrize(
    ("content", "sheet", "message"),
    [
        (X.to_csv(), SHEET.replace("S3", "s3"), r"no row for 'S3'\. The samples sheet has 's3', which the table lacks"),
        (X.to_csv(), pd.concat([SHEET, SHEET[:1]]), "samples sheet has the ID 'S8' more than once"),
        (X.rename({"S2": "S1"}).to_csv(), SHEET, "table has the ID 'S1' more than once"),
        (X.to_csv(), SHEET.assign(sample=list("abcdefgh")), "No column of the samples sheet holds the IDs"),
        (X.to_csv(), SHEET.assign(twin=IDS), "could be joined by any of"),
        (X.to_csv(), SHEET.assign(met1=2), "both have a column 'met1'"),
    ],
)
def test_ids_that_do_not_match_are_named(run, content, sheet, message):
    with pytest.raises(InputError, match=message):
        run(content, samples=sheet, group="arm")


def test_a_sample_with_no_measurements_is_named(run):
    result = run(X[1:].to_csv(), samples=SHEET, group="arm")
    assert "The samples sheet has 'S1', which the table lacks." in result.notes
    assert result.summary["groups"] == {"ctl": 3, "trt": 4}


def test_new_cases_come_as_the_training_cases_did(run, saved):
    source = run(IN_COLUMNS, samples=SHEET, layout="columns", group="arm", categories=["sex"]).table.source
    sheet, columns = saved(SHEET, "sheet.csv"), ["met3", "sex"]
    expected = {"met3": X["met3"][:2].to_dict(), "sex": {"S1": "f", "S2": "m"}}
    assert read_new_rows(saved(X[:2].T.to_csv()), columns, source, samples=sheet).to_dict() == expected
    in_rows = saved(X[:2].to_csv())
    with pytest.raises(InputError, match="`layout: rows`"):
        read_new_rows(in_rows, ["met3"], source)
    assert read_new_rows(in_rows, columns, source, samples=sheet, layout="rows").to_dict() == expected


def test_a_samples_sheet_shows_that_the_layout_is_wrong(run):
    with pytest.raises(InputError, match="`layout: columns`"):
        run(IN_COLUMNS, samples=SHEET, group="arm")
    with pytest.raises(InputError, match="`layout: rows`"):
        run(X.to_csv(), samples=SHEET, group="arm", layout="columns")


def test_a_last_row_of_labels_shows_the_layout(run):
    with pytest.raises(InputError, match="`layout: columns`"):
        run(X.assign(Label=ARMS).T.to_csv())


def test_the_gene_id2_is_no_identifier(run):
    counts = (X.iloc[:, :3] // 100).set_axis(["ID2", "Id3", "ID_0153"], axis=1)
    table = run(counts.T.to_csv(), layout="columns").table
    assert table.numeric.x.equals(counts)
    assert table.numeric.blocks is None
