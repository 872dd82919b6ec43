"""Categories, and rows with gaps, as the clean table carries them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from mvflow import InputError, UnavailableError
from mvflow.tables.new_rows import read_new_rows


@pytest.fixture
def people():
    random = np.random.default_rng(1)
    lived = random.random(200) < 0.4
    return pd.DataFrame(
        {
            "age": random.normal(40, 9, 200).round(1),
            "fare": random.lognormal(3, 1, 200).round(2),
            "deck": random.integers(1, 4, 200),
            "sex": np.where(random.random(200) < np.where(lived, 0.8, 0.2), "f", "m"),
            "port": random.choice(["C", "Q", "S"], 200),
            "fate": np.where(lived, "boat", "sea"),
            "lived": np.where(lived, "yes", "no"),
        }
    )


def test_categories_come_from_either_setting(run, people):
    result = run(people, group="lived", variables=["sex", "age", "deck"], categories=["Deck"])
    rows = result.table.for_rules()
    assert rows.x.dtypes.astype(str).to_dict() == {"age": "float64", "deck": "category", "sex": "category"}
    assert rows.x["sex"].tolist() == people["sex"].tolist()
    assert rows.x["deck"].cat.categories.tolist() == ["1", "2", "3"]
    assert result.summary["variables"] == result.table.complete().x.columns.tolist() == ["age"]
    assert result.roles["sex"] == "category"


def test_none_is_used_unasked_but_each_is_tested(run, people):
    result = run(people, group="lived")
    found = result.summary["categories"]
    assert (found["used"], found["codes"]) == ([], ["deck"])
    assert "did not use the categorical columns sex, port and fate" in " ".join(result.section.methods)
    left_out = pd.DataFrame(found["left_out"]).set_index("column")
    assert left_out["predicts"].to_dict() == {"sex": True, "port": False, "fate": False}
    assert left_out["copies_group"].to_dict() == {"sex": False, "port": False, "fate": True}
    for name, p_value in left_out["p_value"].items():
        expected = chi2_contingency(pd.crosstab(people[name], people["lived"]), correction=False).pvalue
        assert p_value == pytest.approx(expected)


def test_a_table_of_categories_alone(run, people):
    table = run(people, group="lived", variables=["sex", "port"]).table
    assert table.for_rules().x.shape == (200, 2)
    with pytest.raises(UnavailableError, match="only categories"):
        table.complete()


def test_a_column_that_cannot_be_a_category(run, people):
    with pytest.raises(InputError, match=r"'fare' has \d+ different values in 200 rows, too many for a category"):
        run(people, categories=["fare"])
    assert run(people.assign(ship="T"), categories=["ship"]).roles["ship"] == "constant"


def test_each_analysis_loses_only_the_rows_with_a_gap_in_its_own_columns(run, people):
    people.loc[:9, "age"] = people.loc[5:19, "fare"] = people.loc[30:32, "sex"] = people.loc[[0, 40], "lived"] = None
    result = run(people, group="lived", categories=["sex"])
    table, labelled = result.table, people.dropna(subset="lived")
    for rows, columns in [
        (table.complete(), ["age", "fare", "deck"]),
        (table.complete(["fare", "deck"]), ["fare", "deck"]),
        (table.for_rules(), ["age", "fare", "deck", "sex"]),
        (table.for_rules(["sex"]), ["sex"]),
    ]:
        expected = labelled.dropna(subset=columns)
        assert rows.x.to_dict("list") == expected[columns].to_dict("list")
        assert rows.groups.tolist() == expected["lived"].tolist()
        assert table.values.index[rows.positions].tolist() == (expected.index + 1).tolist()
    assert table.complete(["fare"]).unlabelled.index.tolist() == [1, 41]
    rows = result.summary["rows"]
    assert (rows["read"], rows["used"], rows["dropped"], rows["unlabelled"]) == (200, 176, 23, 1)
    assert len(result.csv("dropped")) == 23


def test_to_impute_the_rules_get_every_row(run, people):
    people.loc[:149, "age"] = people.loc[150, "sex"] = None
    result = run(people, group="lived", categories=["sex"], gaps="impute")
    assert result.table.for_rules().x.isna().sum().to_dict() == {"age": 150, "fare": 0, "deck": 0, "sex": 1}
    assert len(result.table.complete().x) == 50
    rows = result.summary["rows"]
    assert (rows["used"], rows["dropped"], rows["incomplete"], rows["imputed_cells"]) == (200, 0, 151, 151)
    assert result.csv("imputed").iloc[-1].tolist() == ["151", "sex"]
    people.loc[150:, "fare"] = None
    with pytest.raises(UnavailableError, match="0 complete rows"):
        run(people, group="lived", gaps="impute").table.complete()


def test_new_rows_spell_levels_as_the_training_table_did(run, saved, people):
    training = people.replace({"port": {"Q": "NA"}})
    source = run(training, categories=["deck", "port", "sex"], missing={"deck": ["9"]}).table.source
    new = read_new_rows(saved("deck,port,sex\n1.0,NA,F\n9,X,NA\n,S,m\n"), ["deck", "port", "sex"], source)
    assert (new.dtypes == "category").all()
    assert new.astype(object).fillna("gap").to_dict("list") == {
        "deck": ["1", "gap", "gap"],
        "port": ["NA", "X", "S"],
        "sex": ["f", "gap", "m"],
    }
