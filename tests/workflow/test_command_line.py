import io
import re
import subprocess
from urllib.parse import unquote

import pandas as pd
import pytest
import yaml

from mvflow import __version__, example, fit_model, save_model
from mvflow.config import parse_yaml, resolve
from mvflow.report.findings import headlines
from tests.workflow.commands import (
    DEFAULT_STAGES,
    ONLY_PCA,
    PENGUINS,
    contents,
    last_line,
    mvflow,
    stages_run,
    summary,
)


def test_version_and_help(tmp_path):
    assert mvflow("--version", cwd=tmp_path) == f"mvflow {__version__}\n"
    for command in ("run", "init", "predict"):
        assert f"examples:\n  mvflow {command} " in mvflow(command, "--help", cwd=tmp_path)


def test_a_run_shows_progress_and_ends_with_its_findings(first_run, reference):
    terminal = first_run[1]
    assert stages_run(terminal) == DEFAULT_STAGES
    assert all(line in terminal for line in headlines(summary(reference / "birds")))
    assert last_line(terminal) == "  Report: results/birds/report.html"
    assert "snakemake" not in terminal.lower()


def test_a_dry_run_lists_the_jobs_and_writes_nothing(fresh):
    terminal = mvflow("run", "birds.csv", "--dry-run", "pca", cwd=fresh)
    assert terminal.splitlines() == [f"would run birds: {stage}" for stage in ("clean", "robust", "pca")]
    assert sorted(path.name for path in fresh.iterdir()) == ["birds.csv", "config.yaml"]


def test_options_reach_snakemake_and_its_output_is_there_on_request(finished):
    terminal = mvflow("run", "config.yaml", "-v", "--", "--dry-run", "--forcerun", "run_cca", cwd=finished)
    assert stages_run(terminal) == {"cca", "report"}
    assert "Building DAG of jobs" in terminal


def test_awkward_names_stay_text(tmp_path):
    name = """温度 {x} <logs> "a" 'b' $(c) 5%, v1.2"""
    (tmp_path / f"{name}.csv").write_bytes(PENGUINS.read_bytes())
    out = tmp_path / "my {out} <results>"
    assert name in mvflow("run", f"{name}.csv", "--out", out, *ONLY_PCA, cwd=tmp_path)
    [stored] = out.glob("*/config.yaml")
    assert list(yaml.safe_load(stored.read_bytes())["analyses"]) == [name]
    assert stages_run(mvflow("run", stored, "--out", out, cwd=tmp_path)) == set()


def test_several_analyses_get_an_index_and_stay_inside_the_results(fresh, tmp_path):
    analysis = {"data": "birds.csv", "regions": False, "pca": False}
    (fresh / "two.yaml").write_text(yaml.safe_dump({"analyses": {"../up": analysis, "a #b?": analysis}}))
    terminal = mvflow("run", fresh / "two.yaml", cwd=tmp_path)
    assert last_line(terminal) == "Index: results/index.html"
    assert sorted(path.name for path in tmp_path.iterdir()) == [fresh.name, "results"]
    links = re.findall(r'href="([^"]+report.html)"', (tmp_path / "results/index.html").read_text(encoding="utf-8"))
    assert len(set(links)) == 2
    assert all((tmp_path / "results" / unquote(link)).is_file() for link in links)


def test_init_writes_every_setting_and_never_replaces_a_config(fresh):
    options = [
        "--group",
        "species",
        "--set",
        "decimal=,",
        "--set",
        "transforms.body_mass=log",
        "--missing",
        "-9",
    ]
    mvflow("init", "birds.csv", *options, "--out", "configs/new.yaml", cwd=fresh)
    text = (fresh / "configs/new.yaml").read_text(encoding="utf-8")
    given = {"group": "species", "decimal": ",", "transforms": {"body_mass": "log"}, "missing": ["-9"]}
    expected = resolve({"analyses": {"birds": {"data": "../birds.csv"} | given}})
    assert yaml.safe_load(text) == {"analyses": expected}
    assert resolve(parse_yaml(text, "new.yaml")) == expected
    assert '"flipper_len"' in text

    before = contents(fresh)
    assert "config.yaml exists" in mvflow("init", "birds.csv", cwd=fresh, status=1)
    assert "Did you mean 'species'?" in mvflow("init", "birds.csv", "--group=spec", "--out=b.yaml", cwd=fresh, status=1)
    assert contents(fresh) == before


@pytest.fixture
def new_rows(finished):
    """Columns in another order: an ordinary bird, an incomplete one and a typo."""
    (finished / "new.csv").write_text(
        "id,body_mass,bill_dep,flipper_len,bill_len\n007,5000,15,217,47.5\n008,,18,190,39\n009,37000,18,190,39\n"
    )
    return finished


def test_predict_and_the_new_data_setting_give_the_same_classes(new_rows):
    model = "results/birds/discriminant/models/lda.json"
    printed = mvflow("predict", model, "new.csv", cwd=new_rows, stderr=subprocess.DEVNULL)
    classes = pd.read_csv(io.StringIO(printed), dtype={"id": str}, index_col="id")
    assert classes["incomplete"].to_dict() == {"007": False, "008": True, "009": False}
    assert classes.loc["007", "predicted"] == "Gentoo"
    assert classes["outside_all_regions"].dropna().to_dict() == {"007": False, "009": True}

    terminal = mvflow("run", "config.yaml", "discriminant", "--new-data", "new.csv", cwd=new_rows)
    assert stages_run(terminal) == {"discriminant"}
    stored = pd.read_csv(new_rows / "results/birds/discriminant/lda/new_data.csv", dtype={"id": str}, index_col="id")
    pd.testing.assert_frame_equal(stored, classes, atol=1e-12, rtol=0)


def test_new_rows_have_their_own_reading_settings(new_rows):
    with pd.ExcelWriter(new_rows / "book.xlsx") as book:
        for name in ("birds", "new"):
            pd.read_csv(new_rows / f"{name}.csv").to_excel(book, sheet_name=name, index=False)
    command = ["run", "config.yaml", "discriminant", "--new-data", "book.xlsx"]
    assert mvflow(*command, cwd=new_rows).count("Set `new_reading.sheet` for another") == 1
    mvflow(*command, "--set", "new_reading.sheet=new", cwd=new_rows)
    assert pd.read_csv(new_rows / "results/birds/discriminant/lda/new_data.csv")["id"].tolist() == [7, 8, 9]


def test_leave_one_out_refits_when_it_is_the_only_scheme(finished):
    settings = ["--set=discriminant.rules=robust_lda", "--set=discriminant.schemes=loo", "--set=selection=false"]
    mvflow("run", "config.yaml", *settings, cwd=finished)
    assert list(summary(finished / "results/birds")["discriminant"]["robust_lda"]) == ["loo"]


def test_predict_replaces_a_file_only_when_told_to_and_never_its_input(new_rows):
    command = ["predict", "results/birds/selection/models/qda_forward.json", "new.csv", "--out"]
    before = contents(new_rows)
    assert "--force" in mvflow(*command, "birds.csv", cwd=new_rows, status=1)
    assert "is an input" in mvflow(*command, "new.csv", "--force", cwd=new_rows, status=1)
    assert contents(new_rows) == before
    assert "10% are expected by chance" in mvflow(*command, "birds.csv", "--force", cwd=new_rows)
    assert len(pd.read_csv(new_rows / "birds.csv")) == 3


def test_the_options_for_categories_gaps_layout_and_samples_reach_the_config(tmp_path):
    (tmp_path / "genes.csv").write_text("gene,a,b,c\ng1,1.5,2.5,3.5\ng2,2.5,1.5,7.5\n")
    (tmp_path / "sheet.csv").write_text("sample,arm,site\na,x,north\nb,y,south\nc,x,south\n")
    options = ["--layout=columns", "--samples=sheet.csv", "--group=arm", "--gaps=impute", "--categories", "site"]
    mvflow("init", "genes.csv", *options, "--out=configs/genes.yaml", cwd=tmp_path)
    written = yaml.safe_load((tmp_path / "configs/genes.yaml").read_bytes())["analyses"]["genes"]
    expected = {"layout": "columns", "samples": "../sheet.csv", "gaps": "impute", "categories": ["site"]}
    assert expected.items() <= written.items()


def test_predict_flags_unusual_rows_with_a_model_that_has_no_groups(tmp_path):
    save_model(fit_model(example("penguins")[0]), tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("body_mass,bill_dep,flipper_len,bill_len\n3700,18,190,39\n37000,18,190,39\n")
    terminal = mvflow("predict", "model.json", "new.csv", "--out=checked.csv", cwd=tmp_path)
    assert terminal.startswith("Checked 2 of 2 rows. Outside the region of ordinary rows: 1.")
    assert pd.read_csv(tmp_path / "checked.csv")["outside_all_regions"].tolist() == [False, True]
