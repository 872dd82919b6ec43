import csv

import numpy as np
import pandas as pd
import pytest

from mvflow import InputError


def labelled(labels):
    return pd.DataFrame({"x": np.random.default_rng(1).normal(size=len(labels)), "g": labels})


@pytest.mark.parametrize(
    ("labels", "groups"),
    [
        ([10, 2, 1], ["1", "2", "10"]),
        ([10.0, 2.0, 1.0], ["1", "2", "10"]),
        (["1.10", "1.1", "01"], ["01", "1.1", "1.10"]),
        (["1", "10", "1,000"], ["1", "1,000", "10"]),
        (["1", "10", "1.000"], ["1", "1.000", "10"]),
        (["1", "1.0", "2,00"], ["1", "2"]),
        (["NA", "None", "yes", "no"], ["NA", "None", "no", "yes"]),
        (["EU", "NA", "AS"], ["AS", "EU", "NA"]),
        (["setosa ", "setosa", "\xa0setosa", "b"], ["b", "setosa"]),
        (["caf\xe9", "cafe\u0301", "b"], ["b", "café"]),
        ([True, False], ["False", "True"]),
    ],
)
def test_labels_are_text_in_order(run, labels, groups):
    result = run(labelled(labels * 4), group="g")
    assert list(result.summary["groups"]) == result.numeric.groups.cat.categories.tolist() == groups
    assert result.summary["rows"]["used"] == 4 * len(labels)


def test_na_as_a_label_is_said_and_can_be_undone(run):
    frame = labelled(["EU", "NA", "AS"] * 4)
    assert "taken for a label. If it marks a gap, set `missing: [NA]`" in run(frame, group="g").notes
    assert run(frame, group="g", missing=["NA"]).summary["groups"] == {"AS": 4, "EU": 4}


def test_na_is_a_gap_where_r_left_it_unquoted_or_where_it_is_rare(run):
    quoted = labelled(["male", "NA", "female"] * 4).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
    assert "NA" in run(quoted, group="g").summary["groups"]
    for content in quoted.replace('"NA"', "NA"), labelled(["male", "female"] * 10 + ["NA"]):
        result = run(content, group="g")
        assert list(result.summary["groups"]) == ["female", "male"]
        assert "taken for a missing label" in result.notes
        assert "NA" in run(content, group="g", missing=[]).summary["groups"]


def test_labels_that_differ_in_case(run):
    frame = labelled(["Aa", "AA", "Aa", "aa", "b", "b"])
    with pytest.raises(InputError, match=r"'Aa', 'AA' and 'aa'.*label_case: merge.*label_case: keep"):
        run(frame, group="g")
    assert run(frame, group="g", label_case="merge").summary["groups"] == {"Aa": 4, "b": 2}
    assert run(frame, group="g", label_case="keep").summary["groups"] == {"AA": 1, "Aa": 2, "aa": 1, "b": 2}


@pytest.mark.parametrize("labels", [["a", "b", ""], ["a", "b", "."], [1, 2, "NA"]])
def test_a_row_with_no_label_is_kept_apart(run, labels):
    frame = labelled(labels * 3)
    result = run(frame, group="g")
    assert result.numeric.unlabelled["x"].to_dict() == {row: frame["x"][row - 1] for row in (3, 6, 9)}
    assert result.summary["rows"] == {"read": 9, "used": 6, "dropped": 0, "unlabelled": 3, "duplicates": 0}


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.random.default_rng(2).normal(size=150).round(1), "continuous"),
        (np.random.default_rng(2).normal(40, 10, size=500).round(), "continuous"),
        (np.random.default_rng(2).normal(size=1000), "continuous"),
        ([f"g{i % 201}" for i in range(2010)], "limit of 200 groups"),
        ([f"bird {i}" for i in range(50)], "looks like an ID"),
        ([""] * 5, "no labels"),
    ],
)
def test_a_column_that_cannot_be_the_group(run, labels, message):
    with pytest.raises(InputError, match=message):
        run(labelled(labels), group="g")


def test_many_groups_coded_by_number(run):
    assert len(run(labelled(list(range(100)) * 4), group="g").summary["groups"]) == 100


def test_labels_written_once_above_their_rows_must_be_filled_down(run, table):
    with pytest.raises(InputError, match="fill it down"):
        run(table.assign(kind=["a", "", "", "", "b", "", "", ""]), group="kind")


@pytest.mark.parametrize("label", ["Subtotal", "Mean", "café Total"])
def test_a_subtotal_between_the_cases_is_no_group(run, table, label):
    table.loc[3, "kind"] = label
    with pytest.raises(InputError, match=f"'{label}' in row 4 .* looks like a summary"):
        run(table, group="kind")


def test_a_rating_is_no_subtotal(run, table):
    assert (
        len(run(table.assign(kind=["good"] * 5 + ["average", "below average", "average"]), group="kind").numeric.x) == 8
    )
