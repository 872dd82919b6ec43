"""mvflow as a Snakemake workflow and as a module."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from mvflow.stages.results import read_record
from mvflow.stats.catalogs import RULES
from tests.datasets import require_r
from tests.workflow.commands import (
    DEFAULT_STAGES,
    PENGUINS,
    ROOT,
    contents,
    differing,
    last_line,
    mvflow,
    snakemake,
    stages_run,
    summary,
)

NEEDS = {
    "clean": set(),
    "robust": {"clean"},
    "compare": {"clean"},
    "regions": {"clean", "robust"},
    "pca": {"clean", "robust"},
    "cca": {"clean"},
    "discriminant": {"clean"},
    "selection": {"clean", "discriminant"},
    "report": DEFAULT_STAGES,
    "coverage": {"clean"},
    "parity": {"clean"},
}


@pytest.mark.parametrize("stage", NEEDS)
def test_each_stage_is_a_target(tmp_path, stage):
    terminal = snakemake(stage, "--dry-run", cwd=tmp_path)
    assert stages_run(terminal) == NEEDS[stage] | {stage}
    assert not (tmp_path / "results").exists()


def test_a_users_config_replaces_the_examples_and_its_paths_start_beside_it(fresh, tmp_path):
    terminal = snakemake(
        "clean", "--configfile", fresh / "config.yaml", "--config", "pathvars={results: out}", cwd=tmp_path
    )
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["birds"]
    assert "Results: out/birds/clean" in terminal
    assert pd.read_csv(tmp_path / "logs/mvflow/birds/clean.benchmark.tsv", sep="\t")["s"].item() > 0


def test_paths_start_beside_the_config_file_that_gives_them(fresh, tmp_path):
    (tmp_path / "second").mkdir()
    shutil.copy(PENGUINS, tmp_path / "second/other.csv")
    (tmp_path / "second/config.yaml").write_text("analyses: {other: {data: other.csv}, birds: {seed: 2}}")
    configs = ["--configfile", fresh / "config.yaml", "second/config.yaml"]
    terminal = snakemake("clean", "--dry-run", *configs, cwd=tmp_path)
    assert f"input: {fresh.name}/birds.csv" in terminal
    assert "input: second/other.csv" in terminal


def test_every_file_is_a_declared_output_that_snakemake_can_list_touch_and_delete(finished):
    folder, command = finished / "results/birds", ["run", "config.yaml", "--set", "pca.scale=false", "--"]
    before = contents(folder)
    listed = {line.split("\t")[0] for line in mvflow(*command, "--summary", cwd=finished).splitlines()}
    assert {f"../birds/{name}" for name in before} <= listed

    mvflow(*command, "--touch", cwd=finished)
    assert stages_run(mvflow(*command, "--dry-run", cwd=finished)) == set()
    assert contents(folder) == before

    mvflow(*command, "--delete-all-output", cwd=finished)
    assert [path for path in folder.rglob("*") if path.is_file()] == []


def test_no_rule_and_no_kind_of_new_rows_writes_an_undeclared_file(fresh):
    table = pd.read_csv(PENGUINS).query("species != 'Gentoo'")[::2]
    table.assign(species=table["species"].mask(table.index < 6)).to_csv(fresh / "two.csv", index=False)
    table.to_csv(fresh / "new.csv", index=False)
    plain = {"data": "two.csv", "new_data": "new.csv"}
    grouped = plain | {
        "group": "species",
        "categories": ["island"],
        "gaps": "impute",
        "discriminant": {"rules": RULES.names, "schemes": ["kfold"], "folds": 2, "repeats": 1},
        "selection": {"rules": ["lda", "logistic"], "directions": ["forward"]},
    }
    (fresh / "all.yaml").write_text(json.dumps({"analyses": {"plain": plain, "grouped": grouped}}))
    mvflow("run", "all.yaml", cwd=fresh)
    listed = {line.split("\t")[0] for line in mvflow("run", "all.yaml", "--", "--summary", cwd=fresh).splitlines()}
    assert {f"../{name}" for name in contents(fresh / "results")} - listed == set()


def test_what_is_unavailable_leaves_a_file_that_says_so(reference):
    """The penguins have three groups, and a group for every row."""
    folder = reference / "birds/discriminant"
    assert (folder / "lda/unlabelled.csv").read_bytes() == b""
    assert "unavailable" in (folder / "response.svg").read_text(encoding="utf-8")
    assert "holds no model" in mvflow("predict", folder / "models/logistic.json", PENGUINS, cwd=folder, status=1)


def test_a_users_rule_gets_a_table_on_request_and_reruns_when_it_changes(fresh):
    (fresh / "Snakefile").write_text(
        f"""
include: "{ROOT / "Snakefile"}"

rule mine:
    input: "results/birds/pca/classical_scores.csv"
    output: "mine.csv"
    shell: "cp {{input}} {{output}}"
"""
    )
    options = {"cwd": fresh, "snakefile": fresh / "Snakefile"}
    assert stages_run(snakemake("mine", "--configfile=config.yaml", **options)) == {"clean", "robust", "pca"}
    first = (fresh / "mine.csv").read_bytes()
    with (fresh / "config.yaml").open("a") as file:
        file.write("    pca: {scale: false}\n")
    assert stages_run(snakemake("mine", "--configfile=config.yaml", **options)) == {"pca"}
    assert first != (fresh / "mine.csv").read_bytes() == (fresh / "results/birds/pca/classical_scores.csv").read_bytes()


def test_analyses_with_other_rules_get_their_own_files_and_are_forced_by_the_usual_name(fresh):
    analyses = {
        rule: {"data": "birds.csv", "group": "species", "discriminant": {"rules": [rule]}} for rule in ("lda", "qda")
    }
    (fresh / "two.yaml").write_text(json.dumps({"analyses": analyses}))
    command = ["run", "two.yaml", "discriminant"]
    mvflow(*command, cwd=fresh)
    for rule in analyses:
        assert [path.stem for path in (fresh / "results" / rule / "discriminant/models").iterdir()] == [rule]
    forced = mvflow(*command, "--dry-run", "--", "--forcerun", "run_discriminant", cwd=fresh)
    assert sorted(forced.splitlines()) == ["would run lda: discriminant", "would run qda: discriminant"]


def test_the_table_and_the_results_can_lie_in_storage(fresh, reference, tmp_path):
    store = tmp_path / "store"
    store.mkdir()
    shutil.move(fresh / "birds.csv", store)
    options = ["--configfile=config.yaml", "--default-storage-provider=fs", f"--default-storage-prefix={store}"]
    snakemake(*options, cwd=fresh)
    assert not (fresh / "results").exists()
    assert differing(store / "results", reference) == []
    assert "Nothing to be done" in snakemake(*options, cwd=fresh)

    (store / "results/birds/pca/classical_scores.csv").write_text("")
    assert stages_run(snakemake(*options, cwd=fresh)) == {"pca", "report"}
    assert differing(store / "results", reference) == []


def test_the_command_takes_a_table_from_storage_and_sees_that_it_is_another(fresh, tmp_path):
    store, lines = tmp_path / "store", (fresh / "birds.csv").read_text().splitlines(True)
    for folder, rows in ("a", 300), ("b", 200):
        (store / folder).mkdir(parents=True)
        (store / folder / "birds.csv").write_text("".join(lines[: rows + 1]))
    options = ["--", "--default-storage-provider=fs", f"--default-storage-prefix={store}"]
    for folder, rows in ("a", 300), ("b", 200):
        (fresh / "stored.yaml").write_text(f"analyses: {{birds: {{data: {folder}/birds.csv}}}}")
        assert last_line(mvflow("run", "stored.yaml", "clean", *options, cwd=fresh)) == f"Results: {store}/results"
        assert read_record(store / "results/birds/clean")["summary"]["rows"]["read"] == rows


def test_a_table_that_only_matches_a_users_rule_still_counts_by_its_content(fresh):
    (fresh / "Snakefile").write_text(
        f"""
module stats:
    snakefile: "{ROOT / "Snakefile"}"
    pathvars: results="./out/"
    config: {{"analyses": {{"birds": {{"data": "birds.csv"}}}}}}

use rule * from stats

rule unpack:
    input: "{{name}}.csv.gz"
    output: "{{name}}.csv"
    shell: "gunzip --keep {{input}}"
"""
    )
    table = fresh / "birds.csv"
    for rows in 300, 200:
        table.write_text("".join(table.read_text().splitlines(True)[: rows + 1]))
        os.utime(table, (10**9, 10**9))
        snakemake("clean", cwd=fresh, snakefile=fresh / "Snakefile")
        assert read_record(fresh / "out/birds/clean")["summary"]["rows"]["read"] == rows


def test_a_deployed_copy_runs_its_default_config(tmp_path):
    """As snakedeploy leaves it: the config folder, and a Snakefile that takes the workflow as a module."""
    shutil.copytree(ROOT / "config", tmp_path / "config")
    snakefile = tmp_path / "workflow/Snakefile"
    snakefile.parent.mkdir()
    snakefile.write_text(
        f"""
configfile: "config/config.yaml"

module mvflow:
    snakefile: "{ROOT / "workflow/Snakefile"}"
    config: config

use rule * from mvflow
"""
    )
    snakemake(cwd=tmp_path, snakefile=snakefile)
    assert summary(tmp_path / "results/banknote")["rows"]["used"] == 200
    assert "penguins/report.html" in (tmp_path / "results/index.html").read_text(encoding="utf-8")


def test_snakemakes_report_holds_the_page_and_the_figures(finished):
    mvflow("run", "config.yaml", "--", "--report", "all.zip", cwd=finished)
    with zipfile.ZipFile(finished / "all.zip") as archive:
        held = {archive.read(name) for name in archive.namelist()}
    for name in ("report.html", "pca/scree.svg"):
        assert (finished / "results/birds" / name).read_bytes() in held
    assert any(b"on one page" in content for content in held)


def test_the_parity_target_compares_the_users_table_with_r(finished):
    require_r()
    assert stages_run(mvflow("run", "config.yaml", "parity", cwd=finished)) == {"parity"}
    assert set(pd.read_csv(finished / "results/birds/parity/differences.csv")["verdict"]) == {"agrees"}


def test_two_instances_from_a_wheel_with_a_table_from_the_users_rule(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site-packages"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    project = tmp_path / "project"
    project.mkdir()
    snakefile = project / "Snakefile"
    shutil.copy(ROOT / "examples/module/Snakefile", snakefile)
    options = {"cwd": project, "snakefile": snakefile, "library": site}

    assert str(site / "mvflow/workflow") in snakemake(**options)
    table = pd.read_csv(PENGUINS)
    assert summary(project / "results/everyone/penguins")["rows"]["read"] == len(table)
    assert summary(project / "results/females/penguins")["rows"]["read"] == (table["sex"] == "female").sum()
    assert "Nothing to be done" in snakemake(**options)

    # A module cannot use onerror, and this table cannot be checked before the user's rule has run.
    snakefile.write_text(
        snakefile.read_text().replace('females.csv", "group": "species"', 'females.csv", "group": "sx"')
    )
    terminal = snakemake(status=1, **options)
    assert "Did you mean 'sex'?" in last_line(terminal)
    assert "rule everyone_" not in terminal
