import csv

import numpy as np
import pandas as pd

from mvflow.tables.write import write_csv


def written(frame, tmp_path):
    write_csv(frame, tmp_path / "out.csv")
    with open(tmp_path / "out.csv", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_floats_keep_every_bit_across_blocks(tmp_path):
    random = np.random.default_rng(1)
    x = random.normal(size=(70_000, 4)) * 10.0 ** random.integers(-200, 200, size=(70_000, 4))
    assert np.array_equal(np.array(written(pd.DataFrame(x), tmp_path)[1:], dtype=float), x)


def test_text_that_a_spreadsheet_would_evaluate_is_inert(tmp_path):
    live = ["=1+1", "+a", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"]
    plain = ["-1", "-1.5e3", "a=b", "温度", 'a,"b"\nc']
    texts = pd.Series(live + plain)
    frame = pd.DataFrame({"=x": texts, "b": texts.astype("category"), "c": texts.astype(object)})
    rows = written(frame.set_axis(pd.Index(texts, name="@id")), tmp_path)
    assert rows[0] == ["'@id", "'=x", "b", "c"]
    assert rows[1:] == [[f"'{text}"] * 4 for text in live] + [[text] * 4 for text in plain]


def test_only_a_named_index_is_written(tmp_path):
    frame = pd.DataFrame({"a": [-1.5, np.nan], "b": [("x", "y"), None]})
    assert written(frame, tmp_path) == [["a", "b"], ["-1.5", "x, y"], ["", ""]]
    index = pd.MultiIndex.from_tuples([("g", 1), ("h", 2)], names=["a", "row"])
    assert written(frame.set_axis(index), tmp_path)[:2] == [
        ["a_id", "row", "a", "b"],
        ["g", "1", "-1.5", "x, y"],
    ]


def test_an_empty_table_has_its_header(tmp_path):
    assert written(pd.DataFrame({"a": []}), tmp_path) == [["a"]]


def test_an_id_column_takes_no_results_name_and_escape_codes_are_spelled_out(tmp_path):
    frame = pd.DataFrame({"predicted": ["\x1b[2Jb", None]}, pd.Index(["x\x07", "y"], name="predicted"))
    assert written(frame, tmp_path) == [["predicted_id", "predicted"], [r"x\x07", r"\x1b[2Jb"], ["y", ""]]
