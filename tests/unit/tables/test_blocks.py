import numpy as np
import pandas as pd
import pytest

CASES = np.repeat(np.arange(1, 13), 3)


def measured(name, ids):
    x = np.random.default_rng(1).normal(size=36)
    return pd.DataFrame({name: ids, "x": x, "g": np.where(CASES % 2, "a", "b")})


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("subject", "{case}"),
        ("patient_id", "P{case}"),
        ("name", "P{case:02}_r{copy}"),
        ("name", "P{case}rep{copy}"),
        ("sample", "mouse {case}-{copy}"),
        ("id", "P{case}{letter}"),
        ("sample", "P{case}_day{copy}"),
        ("sample", "P{case} ({copy})"),
    ],
)
def test_the_rows_of_one_case_are_a_block_unless_that_is_turned_off(run, name, pattern):
    ids = [pattern.format(case=case, copy=row % 3 + 1, letter="abc"[row % 3]) for row, case in enumerate(CASES)]
    result = run(measured(name, ids), group="g")
    assert pd.factorize(result.numeric.blocks)[0].tolist() == (CASES - 1).tolist()
    assert "12 cases are left out together" in result.notes and "`infer_block: false`" in result.notes
    assert "`infer_block: false`" in result.section.findings[0]
    assert run(measured(name, ids), group="g", infer_block=False).numeric.blocks is None


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("name", [f"S{row:02}" for row in range(36)]),
        ("name", [f"sample_{row}" for row in range(36)]),
        ("name", [f"{'ab'[1 - case % 2]}_{row}" for row, case in enumerate(CASES)]),  # the stem is the group
        ("name", [f"plate{row % 9}_{row // 9}" for row in range(36)]),  # the stems cross the groups
        ("site_id", [1, 2, 3] * 12),
        ("division_id", ["E", "W", "", ""] * 9),
    ],
)
def test_ids_that_show_no_cases(run, name, ids):
    assert run(measured(name, ids), group="g").numeric.blocks is None


def test_the_subject_is_the_block_rather_than_the_visit_and_a_blank_id_costs_no_row(run):
    frame = measured("visit_id", np.arange(36) % 4).assign(subject=[None, None, *CASES[2:]])
    blocks = run(frame, group="g").numeric.blocks
    assert (blocks.name, len(blocks), blocks.nunique()) == ("subject", 36, 14)
