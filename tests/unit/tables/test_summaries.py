import numpy as np
import pandas as pd
import pytest

from mvflow import InputError

CASES = pd.DataFrame(np.random.default_rng(1).normal(50, 5, (30, 3)), [f"s{i}" for i in range(30)], list("abc"))
MEAN, SD = CASES.mean().round(1), CASES.std().round(1)


def with_rows(rows):
    return pd.concat([CASES, pd.DataFrame(rows).T]).to_csv(index_label="name")


@pytest.mark.parametrize(
    "rows",
    [
        {"Mean": MEAN, "Standard deviation": SD},
        {"Mean": MEAN, "Std Dev": SD, "CV%": SD / MEAN},
        {"Overall mean": MEAN},
        {"Total (n=30)": CASES.sum()},
        CASES.describe().T,
    ],
)
def test_summaries_below_the_cases_are_skipped(run, rows):
    assert run(with_rows(rows)).numeric.x.index.tolist() == CASES.index.tolist()


@pytest.mark.parametrize(
    "rows",
    [
        {"Mean": MEAN, "Skewness": CASES.skew()},
        {"Mean of all": MEAN},
        {"Sum, both days": CASES.sum(), "?": SD},
        {"All": CASES.sum(), "each": MEAN},
        {"M": MEAN, "SD": SD},
        {"Median value": CASES.median()},
    ],
)
def test_a_summary_under_another_label_stops(run, rows):
    with pytest.raises(InputError, match=r"row 31 .* sums or averages"):
        run(with_rows(rows))


@pytest.mark.parametrize(
    "rows", [{"Total RNA": MEAN + SD}, {"centre point": MEAN}, {"Max": MEAN + SD}, {"x": MEAN + 0.123, "y": SD + 0.123}]
)
def test_a_case_that_only_resembles_a_summary_stays(run, rows):
    assert run(with_rows(rows)).summary["rows"]["used"] == 30 + len(rows)


def test_an_unmarked_row_of_sums_stops(run, table):
    with pytest.raises(InputError, match=r"row 9 .* are the sums"):
        run(pd.concat([table, table.iloc[:, :3].sum().to_frame().T]))


def test_a_last_row_of_sums_stops_though_a_column_sums_to_one_of_its_values(run):
    cases = CASES.assign(control=[1, *[0] * 29])
    with pytest.raises(InputError, match=r"row 31 .* are the sums"):
        run(pd.concat([cases, cases.sum().to_frame().T]))


def test_a_remark_on_a_typical_case_does_not_make_it_a_summary(run):
    remark = "The backdating gives the same as before, but it will mean lower amounts in the years to come."
    frame = pd.DataFrame({"rise": [1, 2, 2.5, 2.5, 3, 7, 2.5], "remark": [*"abcdef", remark]})
    assert len(run(frame).numeric.x) == 7
