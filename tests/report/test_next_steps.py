"""A next step points at the cause, and following it works."""

import numpy as np
import pytest

from tests.report.reports import analyse, followed, study, unavailable

QUICK = {"group": "group", "regions": False, "pca": False, "selection": False}
ONLY_LDA = QUICK | {"compare": False, "discriminant": {"rules": ["lda"], "repeats": 1}}


def before_and_after(folder, table, settings):
    before, _ = analyse(folder / "before", table, **settings)
    return before, analyse(folder / "after", table, **followed(settings, before))[0]


@pytest.mark.parametrize("gaps", ["drop", "impute"])
def test_gross_values_that_stop_the_classical_results_are_named(gaps, tmp_path):
    table = study()
    table.loc[3, ["a", "b"]], table.loc[9, "c"] = 1e9, np.nan
    before, after = before_and_after(tmp_path, table, ONLY_LDA | {"compare": True, "gaps": gaps})
    assert {"LDA", "MANOVA"} <= set(unavailable(before))
    assert "2 gross values" in before["next_step"]["gain"]
    assert not unavailable(after)


def test_where_no_row_is_complete_the_variables_with_most_gaps_go(tmp_path):
    table = study()
    table.loc[::2, "b"], table.loc[1::2, "c"], table.loc[1, "b"] = np.nan, np.nan, np.nan
    before, after = before_and_after(tmp_path, table, ONLY_LDA | {"gaps": "impute", "pca": True})
    assert before["next_step"]["line"] == "exclude: [b]"
    assert "PCA" in unavailable(before)
    assert not unavailable(after)


def test_a_redundant_variable_does_not_hide_the_step(tmp_path):
    table = study(sizes=(40, 50, 1)).eval("total = a + b")
    before, after = before_and_after(tmp_path, table, ONLY_LDA)
    assert "answer" not in before
    assert after["answer"]["rule"] == "lda"


def with_a_copy():
    table = study()
    return table.assign(copy=(table["group"] == "g0") * 2.5)


def test_a_copy_of_the_label_gets_one_remedy_that_mends_every_stage(tmp_path):
    before, after = before_and_after(tmp_path, with_a_copy(), ONLY_LDA | {"compare": True})
    assert before["next_step"]["line"] == "exclude: [copy]"
    assert not unavailable(after)


def test_no_step_excludes_a_column_that_a_setting_needs(tmp_path):
    summary, _ = analyse(tmp_path, with_a_copy(), **ONLY_LDA, cca={"x": ["a", "COPY"], "y": ["b"]})
    assert "exclude" not in summary.get("next_step", {}).get("line", "")


def test_small_groups_keep_their_variables_where_a_larger_alpha_is_enough(tmp_path):
    settings = QUICK | {"regions": True, "compare": False, "discriminant": False}
    before, after = before_and_after(tmp_path, study(sizes=(8, 8), p=3), settings)
    assert before["next_step"]["line"] == "regions: {alpha: 0.2}"
    assert not unavailable(after)
