"""Tables on which some methods cannot apply: each is named with its cause, and the rest is right."""

import json

import numpy as np
import pandas as pd
import pytest

import mvflow as library
from tests.datasets import load, load_xy
from tests.workflow.commands import mvflow, summary


@pytest.fixture
def run(tmp_path):
    def analyse(table, **settings):
        table.to_csv(tmp_path / "t.csv", index=False)
        config = {"analyses": {"t": {"data": "t.csv", "group": table.columns[-1], **settings}}}
        (tmp_path / "t.yaml").write_text(json.dumps(config))
        terminal = mvflow("run", "t.yaml", cwd=tmp_path)
        folder = tmp_path / "results" / "t"
        return summary(folder), folder, terminal

    return analyse


def notes(result, stage, kind="unavailable"):
    return " ".join(note["message"] for note in result["notes"] if (note["stage"], note["kind"]) == (stage, kind))


def test_a_redundant_column_is_left_out_only_where_an_inverse_is_needed(run):
    x, species = load_xy("iris")
    table = x.assign(total=x["Sepal.Length"] + x["Sepal.Width"], Species=species)
    blocks = {"x": ["Sepal.Length", "Sepal.Width", "total"], "y": ["Petal.Length", "Petal.Width"]}
    result, folder, _ = run(table, cca=blocks)
    assert (
        len(result["variables"]) == len(result["pca"]["classical"]["sdev"]) == len(result["pca"]["robust"]["sdev"]) == 5
    )
    assert not [note for note in result["notes"] if note["kind"] == "unavailable"]
    for stage in ("robust", "cca", "discriminant", "selection"):
        assert "'total' is a linear combination of 'Sepal.Length' and 'Sepal.Width'" in notes(result, stage, "info")
    assert result["discriminant"]["qda"]["loo"] == library.error_rate(x, species, "qda").rate
    paths = pd.read_csv(folder / "selection" / "paths.csv").query("rule == 'lda' and direction == 'forward'")
    expected = library.select(table, "Species").path
    assert paths["change"].tolist() == expected["change"].tolist()


def test_gross_outliers_cost_only_the_classical_fits(run):
    table = load("iris")
    table.iloc[7, :4] = 99999999
    result, folder, _ = run(table)
    assert "Gross outliers (1 row)" in notes(result, "discriminant")
    assert "linear combination" not in json.dumps(result["notes"])
    assert set(result["discriminant"]) == {"robust_rda", "robust_lda", "robust_qda"}
    assert pd.read_csv(folder / "robust" / "outliers.csv")["row"][0] == 8


def test_a_typo_is_classified_and_flagged_as_outside_every_region(run):
    table = load("iris")
    table.loc[60, "Petal.Width"] = 1000
    _, folder, _ = run(table, selection={"enabled": False})
    row = pd.read_csv(folder / "discriminant" / "qda" / "predictions.csv").iloc[60]
    refitted = library.discriminant(table.drop(index=60), "Species", "qda")
    assert row["outside_all_regions"]
    assert row.filter(like="posterior").sum() == pytest.approx(1)
    assert row["predicted_loo"] == refitted.predict(table.loc[[60]]).item()


def test_a_copy_of_the_label_is_named(run):
    table = load("iris")
    table.insert(0, "code", table["Species"].map({"setosa": 3.5, "versicolor": 1.5, "virginica": 8.0}))
    result, _, terminal = run(table)
    assert "'code' is constant within every group, so it is a copy of the label" in notes(result, "discriminant")
    assert "copy of the label" in terminal
    assert "code" not in result["selection"]["lda"]["forward"]["selected"]


def test_tied_values_cost_only_the_fits_of_rmvn(run):
    table = load("biopsy")
    result, _, terminal = run(table, robust={"estimator": "rmvn"}, selection={"enabled": False})
    benign = table.dropna().query("`class` == 'benign'")
    cause = f"'V9' is 1 on {(benign['V9'] == 1).mean():.0%} of the rows"
    assert cause in notes(result, "robust") and cause in terminal
    assert [name for name, group in result["robust"]["groups"].items() if group.get("support")] == ["malignant"]
    assert set(result["discriminant"]) == {"robust_rda", "lda", "qda", "distance", "logistic"}
    assert set(result["pca"]) == {"classical"}


def test_skewed_data_are_not_called_outliers(run):
    result, _, _ = run(load("wdbc"), selection={"enabled": False})
    assert all(group["share"] < 0.1 for group in result["robust"]["groups"].values())
    assert "Firth" in notes(result, "discriminant", "info")
    assert "10p = 300" in notes(result, "discriminant", "info")


def test_a_wide_table_gets_pca_and_forward_selection(run):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2500))).add_prefix("gene")
    table["gene7"] += 8 * (table.index % 2)
    result, _, _ = run(table.assign(arm=["a", "b"] * 15))
    assert len(result["pca"]["classical"]["sdev"]) == 30
    assert result["selection"]["lda"] == {"forward": result["selection"]["lda"]["forward"]}
    assert result["selection"]["lda"]["forward"]["selected"] == ["gene7"]
    assert "Backward selection for LDA was left out" in notes(result, "selection", "info")


def test_every_setting_reaches_the_library(run):
    x, species = load_xy("iris")
    x, species = x[50:], species[50:]
    plants = np.arange(100) // 2
    variables, priors = ["Sepal.Width", "Petal.Length", "Petal.Width"], {"versicolor": 0.7, "virginica": 0.3}
    rules = ["robust_distance", "density", "logistic", "ddiscr", "ddiscr2"]
    split = {"folds": 4, "holdout": 0.2}
    search = {"criterion": "kfold", "weights": "rows", "max_variables": 2, "force": ["Sepal.Width"]}
    result, _, _ = run(
        x.assign(plant=plants, Species=species),
        block="plant",
        seed=5,
        robust={"estimator": "fch"},
        regions={"alpha": 0.2},
        coverage={"enabled": True, "samples": 20, "distributions": ["t"]},
        discriminant={"rules": rules, "variables": variables, "priors": priors, "refit_loo": True, **split},
        selection={"rules": ["robust_lda"], "directions": ["forward"], **search},
    )
    shared = {"priors": priors, "blocks": plants, "seed": 5, **split}
    for rule in rules:
        estimator = "fch" if rule.startswith("robust") else "classical"
        for scheme in ("apparent", "loo", "kfold", "holdout"):
            error = library.error_rate(x[variables], species, rule, scheme, estimator=estimator, **shared)
            assert result["discriminant"][rule][scheme] == error.rate
    arguments = {"estimator": "fch", **search, **shared}
    selected = result["selection"]["robust_lda"]["forward"]
    assert selected["selected"] == library.select(x[variables], species, **arguments).selected
    assert selected["nested"] == library.nested_error(x[variables], species, **arguments).rate
    region = library.prediction_region(x[:50], "semiparametric", 0.2, "fch")
    assert result["regions"]["versicolor"]["semiparametric"]["cutoff"] == pytest.approx(region.cutoff)
    simulated = library.simulate_coverage(50, 4, "t", 0.2, samples=20, estimator="fch", seed=5)
    assert result["coverage"]["t"] == simulated["coverage"].to_dict()


def test_a_balanced_column_gives_classical_lda_fewer_axes_than_robust_lda(run):
    random = np.random.default_rng(3)
    plot = np.repeat(np.arange(3), 30)
    table = pd.DataFrame({"dose": np.tile(random.normal(size=30), 3), "gain": random.normal(plot, 0.5), "plot": plot})
    table.loc[:4, "gain"] += 50
    _, folder, _ = run(table, selection={"enabled": False})
    assert [len(pd.read_csv(folder / "discriminant" / r / "trace.csv")) for r in ("lda", "robust_lda")] == [1, 2]
    assert "LD2" in (folder / "report.html").read_text()
