"""format1/ has a model of every rule as the first release saved it, and what that release made of new.csv."""

from pathlib import Path

import pandas as pd
import pytest

import mvflow

FOLDER = Path(__file__).with_name("format1")
THEN = pd.read_csv(FOLDER / "classified.csv", index_col=["rule", "row"], dtype={"outside_all_regions": "boolean"})


@pytest.mark.parametrize("rule", THEN.index.unique("rule"))
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_of_format_1_gives_the_same_classes_posteriors_and_flags(rule, saved_again, tmp_path):
    model = mvflow.load_model(FOLDER / f"{rule}.json")
    if saved_again:
        mvflow.save_model(model, tmp_path / "again.json")
        model = mvflow.load_model(tmp_path / "again.json")
    then = THEN.loc[rule].dropna(axis=1, how="all").reset_index(drop=True)
    now = model.classify(pd.read_csv(FOLDER / "new.csv"))
    pd.testing.assert_frame_equal(now[then.columns], then, check_dtype=False, rtol=1e-12)
