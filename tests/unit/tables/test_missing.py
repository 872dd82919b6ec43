import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mvflow import InputError

X = np.random.default_rng(1).normal(size=240)


def test_codes_by_column_leave_the_other_columns(run):
    result = run("births,insulin,g\n0,80,0\n2,0,1\n0,95,1\n3,60,0\n1,72,1\n", group="g", missing={"Insulin": ["0"]})
    assert result.numeric.x.to_dict("list") == {"births": [0, 0, 3, 1], "insulin": [80, 95, 60, 72]}
    assert result.summary["groups"] == {"0": 2, "1": 2}


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("note", np.arange(1, 241)), ("No", np.arange(1, 481, 2)), ("plant", np.arange(240) // 2 + 1)],
)
def test_a_code_does_not_make_a_count_a_variable(run, name, numbers):
    frame = pd.DataFrame({name: numbers, "x": X, "g": np.repeat(["a", "b"], 120)})
    summary = run(frame, group="g", missing=["99"]).summary
    assert (summary["variables"], summary["rows"]["used"]) == (["x"], 240)


@pytest.mark.parametrize(
    ("labels", "missing", "groups"),
    [
        ([0, 1], ["0"], ["0", "1"]),
        ([-1, 1], ["-1"], ["-1", "1"]),
        ([1, 2, 9], ["9"], ["1", "2"]),
        ([1.0, 2.0, 9.0], ["9"], ["1", "2"]),
        ([1.0, 2.0, 9.0], ["9.0"], ["1", "2"]),
        ([-1, 0, 1], ["-1"], ["0", "1"]),
        ([0, 1, 2], {"g": ["0"]}, ["1", "2"]),
        ([0, 1, 2], {"x": ["0"]}, ["0", "1", "2"]),
    ],
)
def test_a_code_among_group_labels(run, labels, missing, groups):
    frame = pd.DataFrame({"x": X, "g": np.resize(labels, 240)})
    assert list(run(frame, group="g", missing=missing).summary["groups"]) == groups


def test_a_code_that_could_be_a_group_stops(run):
    with pytest.raises(InputError, match=r"'0' could be a group or a gap.* by column"):
        run(pd.DataFrame({"x": X, "g": np.resize([0, 1, 2], 240)}), group="g", missing=["0"])


def test_a_subject_keeps_a_number_that_is_also_a_code(run):
    result = run(pd.DataFrame({"x": X, "subject": np.arange(240) // 2 + 1}), block="subject", missing=["99"])
    assert result.summary["rows"]["used"] == 240
    assert "'99' was taken for a label" in result.notes


def test_a_code_is_found_behind_its_value_label(run, tmp_path):
    frame = pd.DataFrame({"x": [1.5, 99, 4, 3, 7], "g": [0, 1, 0, 1, 1]})
    labels = {"x": {99: "Refused"}, "g": {0: "well", 1: "ill"}}
    pyreadstat.write_sav(frame, tmp_path / "poll.sav", variable_value_labels=labels)
    table = run(tmp_path / "poll.sav", group="g", missing=["0", "99"]).numeric
    assert (table.x["x"].tolist(), table.groups.tolist()) == (
        [1.5, 4, 3, 7],
        ["well", "well", "ill", "ill"],
    )
