import numpy as np
import pandas as pd
import pytest

from mvflow import InputError


def column(cells, separator=",", beside=(4, 2, 7, 1, 5, 3)):
    return pd.DataFrame({"x": cells, "y": beside[: len(cells)]}).to_csv(index=False, sep=separator)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567]),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234]),
        (["1 234,5", "1\u202f000", "2\xa0000"], [1234.5, 1000, 2000]),
        (["1'234.5", "1’000", "3"], [1234.5, 1000, 3]),
        (["12,34,567.5", "1,000", "3"], [1234567.5, 1000, 3]),
        (["−1.5", "+2", " 3e−2 "], [-1.5, 2, 0.03]),
        (["1,5E+03", ",5", "-0,125"], [1500, 0.5, -0.125]),
        ([".5", "5.", "-.25"], [0.5, 5, -0.25]),
        (["12.3%", "7%", "-0.7 %"], [0.123, 0.07, -0.007]),
        (["$1,200.50", "-$3", "$ 4"], [1200.5, -3, 4]),
        (["1.200,50 €", "3 €", "4 €"], [1200.5, 3, 4]),
        (["12 mm", "3.5 mm", "4 mm"], [12, 3.5, 4]),
    ],
)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_numbers_of_any_locale(run, cells, values, separator):
    assert run(column(cells, separator)).numeric.x["x"].tolist() == values


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_every_float_is_read_back_exactly(run, options):
    random = np.random.default_rng(1)
    x = random.normal(size=(300, 4)) * 10.0 ** random.integers(-100, 100, size=(300, 4)) ** np.array([0, 1, 0, 1])
    frame = pd.DataFrame(x, columns=list("abcd"))
    assert np.array_equal(run(frame.to_csv(index=False, **options)).numeric.x, x)


@pytest.mark.parametrize(("separator", "cell"), [(",", "1,234"), ("\t", "1,234"), (";", "1,234"), (";", "1.234")])
def test_a_mark_that_could_be_either_needs_the_setting(run, separator, cell):
    content = column(["987", cell, "5"], separator)
    with pytest.raises(InputError, match=f"'x' has '{cell}' in row 2 .* 1.234 or 1234. Set `decimal`"):
        run(content)
    other = "." if "," in cell else ","
    assert run(content, decimal=cell[1]).numeric.x["x"].tolist() == [987, 1.234, 5]
    assert run(content, decimal=other).numeric.x["x"].tolist() == [987, 1234, 5]
    assert run(content, variables=["y"]).summary["variables"] == ["y"]


def test_other_columns_settle_the_mark(run):
    result = run(column(["987", "1.234", "5"], ";", ["0,5", "1,25", "3"]))
    assert result.numeric.x["x"].tolist() == [987, 1234, 5]
    assert "'1.234' was read as 1234" in result.notes
    assert run(column(["987", "1,234", "5"], ",", ["0.5", "1.25", "3"])).numeric.x["x"].tolist() == [
        987,
        1234,
        5,
    ]


def test_one_slip_does_not_turn_thousands_into_decimals(run):
    cells = ["1,234"] * 30 + ["12,34"]
    with pytest.raises(InputError, match="'12,34' in row 31"):
        run(column(cells, ",", np.arange(31) + 0.5))


@pytest.mark.parametrize("stray", ["<0.01", "?", "12..3", "Inf", "-inf", "1e+200", "5,1", "7%", "#DIV/0!", "n.d.", "-"])
@pytest.mark.parametrize("row", [1, 3, 8])
@pytest.mark.parametrize("digits", [0, 1 / 3])
def test_a_stray_value_stops_with_its_place(run, table, stray, row, digits):
    table["ratio"] = (table["ratio"] + digits).astype(object)
    table.loc[row - 1, "ratio"] = stray
    with pytest.raises(InputError) as error:
        run(table, group="kind")
    assert f"column 'ratio' has '{stray}' in row {row} (line {row + 1} of the file)".lower() in str(error.value).lower()


def test_a_stray_in_the_only_variable_is_not_taken_for_a_header(run):
    with pytest.raises(InputError, match="'high' in row 1"):
        run("x,g\nhigh,a\n1,a\n2,b\n4,b\n", group="g")


def test_a_column_of_mostly_censored_values_stops_too(run):
    with pytest.raises(InputError, match=r"'<0\.01' in row 2"):
        run(column(["0.5", "<0.01", "<0.01", "<0.01", "<0.01", "0.7"]))


def test_a_text_column_with_some_numbers_is_left_out_aloud(run):
    result = run(column(["low", "high", "3", "low", "4", "mid"]))
    assert result.summary["variables"] == ["y"]
    assert "Column 'x' is not used: only 33%" in result.notes


@pytest.mark.parametrize("gap", ["", "NA", "NaN", ".", ".a", "#N/A", "NULL", " "])
def test_the_gaps_that_programs_write(run, gap):
    assert run(column(["1.5", gap, "2", "3"])).numeric.x.index.tolist() == [1, 3, 4]


def test_a_likely_code_for_a_gap_is_kept_and_pointed_out(run):
    result = run(column(["1.5", "-999", "2"], beside=[999, 870, 640]))
    assert result.numeric.x["x"].tolist() == [1.5, -999, 2]
    assert result.notes == "In 'x', -999 is far from every other value. If it marks a gap, set `missing: [-999]`."


def test_missing_codes_match_by_text_and_by_value(run):
    result = run(column(["1.5", "-999.0", "2", "?", "3", "4"]), missing=[-999, "?"])
    assert result.numeric.x["x"].tolist() == [1.5, 2, 3, 4]
    assert result.table.source.missing == ["-999", "?"]


@pytest.mark.parametrize(("mark", "cells"), [(".", ["2,7", "3,1", "4"]), (",", ["2.71828", "3.14159", "4"])])
def test_the_decimal_setting_wins(run, mark, cells):
    with pytest.raises(InputError, match=f"'x' has '{cells[0]}' in row 1 .* with the decimal mark '{mark}'"):
        run(column(cells, ";"), decimal=mark)
