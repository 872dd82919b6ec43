"""Categories, gaps, cases in columns and compositions, from the command line to a saved model's predictions."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import mvflow as library
from mvflow.config import parse_yaml
from tests.workflow.commands import mvflow, summary

LDA_ONLY = {
    "discriminant": {"rules": ["lda"], "repeats": 1},
    "selection": {"rules": ["lda"], "directions": ["forward"]},
}


@pytest.fixture
def run(tmp_path):
    def analyse(status=0, **settings):
        (tmp_path / "t.yaml").write_text(json.dumps({"analyses": {"t": {"data": "t.csv", **LDA_ONLY, **settings}}}))
        return mvflow("run", "t.yaml", cwd=tmp_path, status=status)

    return analyse


def offered(terminal):
    return parse_yaml(
        "\n".join(dict.fromkeys(re.findall(r"`((?:categories|gaps|layout): [^`]+)`", terminal))), "advice"
    )


def predicted(tmp_path, model, *arguments):
    mvflow("predict", f"results/t/{model}", *arguments, "--out", "out.csv", "--force", cwd=tmp_path)
    return pd.read_csv(tmp_path / "out.csv")


def test_the_advice_on_categories_and_gaps_works_when_followed(run, tmp_path):
    random = np.random.default_rng(1)
    lived = np.arange(200) % 2
    sex = np.where(random.random(200) < 0.1 + 0.8 * lived, "f", "m")
    table = pd.DataFrame({"age": random.normal(40, 9, 200), "sex": sex, "lived": lived})
    table.loc[:39, "age"] = None
    table.to_csv(tmp_path / "t.csv", index=False)
    advice = offered(run(group="lived"))
    assert advice == {"gaps": "impute", "categories": ["sex"]}
    run(group="lived", **advice)
    result = summary(tmp_path / "results" / "t")
    assert result["rows"]["used"] == 200
    assert result["discriminant"]["lda"]["kfold"] == np.mean((sex == "f") != lived)
    assert predicted(tmp_path, "discriminant/models/lda.json", "t.csv")["predicted"].tolist() == list(sex == "f")


def test_gaps_in_every_row_cost_only_the_stages_that_cannot_impute(run, tmp_path):
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.normal(size=(60, 6)) + 3 * (np.arange(60) % 2)[:, None]).add_prefix("m")
    table.mask(np.arange(60)[:, None] // 10 == np.arange(6)).assign(g=["a", "b"] * 30).to_csv(tmp_path / "t.csv")
    terminal = run(group="g", **offered(run(group="g", status=1)))
    assert summary(tmp_path / "results" / "t")["discriminant"]["lda"]["kfold"] == 0
    assert "0 complete rows" in terminal


def test_a_composition_in_columns_with_a_samples_sheet(run, tmp_path):
    random = np.random.default_rng(1)
    ids, parts = [f"S{i}" for i in range(40)], ["sand", "silt", "clay", "peat"]
    x = pd.DataFrame(np.vstack([random.dirichlet(a, 20) for a in ([9, 4, 4, 4], [4, 9, 4, 4])]), ids, parts)
    sheet = pd.DataFrame({"field": np.repeat(["dune", "marsh"], 20), "lab": ["u", "v"] * 20}, ids)
    x.T.to_csv(tmp_path / "t.csv")
    x[:5].T.to_csv(tmp_path / "new.csv")
    sheet[::-1].to_csv(tmp_path / "samples.csv", index_label="sample")
    transforms = dict.fromkeys(parts, "clr")
    run(
        layout="columns",
        samples="samples.csv",
        group="field",
        categories=["lab"],
        transforms=transforms,
        new_data="new.csv",
    )

    ratios = np.log(x[parts[:3]].div(x["peat"], axis=0)).assign(lab=sheet["lab"].astype("category"))
    expected = library.discriminant(ratios, sheet["field"]).posterior(ratios[:5])["dune"].tolist()
    folder = tmp_path / "results" / "t"
    stored = pd.read_csv(folder / "discriminant" / "lda" / "new_data.csv")
    again = predicted(tmp_path, "discriminant/models/lda.json", "new.csv", "--samples", "samples.csv")
    assert stored["posterior_dune"].tolist() == again["posterior_dune"].tolist() == pytest.approx(expected)
    assert "clr(sand)" in (folder / "report.html").read_text()


def test_replicates_do_not_make_meaningless_labels_look_predictable(run, tmp_path):
    random = np.random.default_rng(1)
    x = np.repeat(random.normal(size=(30, 28)), 3, axis=0) + random.normal(0, 0.05, (90, 28))
    names = [f"P{row // 3:02}_r{row % 3 + 1}" for row in range(90)]
    table = pd.DataFrame(x, names).add_prefix("m").assign(g=np.arange(90) // 3 % 2)
    table.to_csv(tmp_path / "t.csv", index_label="name")
    assert "`infer_block: false`" in run(group="g")
    blocked = summary(tmp_path / "results" / "t")["discriminant"]["lda"]["kfold"]
    run(group="g", infer_block=False)
    split = summary(tmp_path / "results" / "t")["discriminant"]["lda"]["kfold"]
    assert split < 0.1 < 0.3 < blocked
    assert blocked == library.error_rate(table, "g", "lda", "kfold", blocks=np.arange(90) // 3, seed=1).rate
