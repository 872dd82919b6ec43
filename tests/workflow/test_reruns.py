"""What runs again after a change, and what is left of the results before it."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.workflow.commands import (
    DEFAULT_STAGES,
    ONLY_PCA,
    ROOT,
    contents,
    differing,
    mvflow,
    snakemake,
    stages_run,
    summary,
)


def add_setting(project, line):
    with (project / "config.yaml").open("a") as file:
        file.write(f"    {line}\n")


def test_nothing_reruns_in_a_project_that_was_only_moved(finished):
    terminal = mvflow("run", "config.yaml", cwd=finished)
    assert stages_run(terminal) == set()
    assert "results/birds/report.html" in terminal


def test_a_pca_setting_reruns_only_pca_and_the_report(finished, reference):
    add_setting(finished, "pca: {scale: false}")
    terminal = mvflow("run", "config.yaml", "--dry-run", "--verbose", cwd=finished)
    assert stages_run(terminal) == {"pca", "report"}
    assert "before: 'pca.scale=true' now: 'pca.scale=false'" in terminal
    assert differing(finished / "results", reference) == []
    assert stages_run(mvflow("run", "config.yaml", cwd=finished)) == {"pca", "report"}
    assert summary(finished / "results/birds")["pca"] != summary(reference / "birds")["pca"]


def test_results_that_the_other_command_made_are_never_trusted(finished, reference):
    original = (finished / "config.yaml").read_text()
    add_setting(finished, "pca: {scale: false}")
    assert stages_run(snakemake("pca", "--configfile=config.yaml", cwd=finished)) == {"clean", "robust", "pca"}
    assert "birds/pca/classical_scores.csv" in differing(finished / "results", reference)

    # The metadata of `mvflow run` have these very settings, but are about the files that Snakemake has replaced.
    (finished / "config.yaml").write_text(original)
    assert "pca" in stages_run(mvflow("run", "config.yaml", cwd=finished))
    assert differing(finished / "results", reference) == []


def test_touch_accepts_results_that_have_no_metadata(finished, reference):
    shutil.rmtree(finished / "results/birds/.mvflow")
    snakemake("--touch", "--configfile=config.yaml", cwd=finished)
    assert "Nothing to be done" in snakemake("--configfile=config.yaml", cwd=finished)
    assert differing(finished / "results", reference) == []


def test_the_reason_names_a_setting_that_asks_for_more_files(finished):
    terminal = mvflow("run", "config.yaml", "-n", "-v", "--set", "discriminant.rules=[lda, rda]", cwd=finished)
    assert "discriminant/stage.json is out of date, as it was made with another discriminant.rules." in terminal


def test_a_borrowed_setting_reruns_the_stages_that_read_it(finished):
    terminal = mvflow("run", "config.yaml", "-n", "--set", "discriminant.folds=5", cwd=finished)
    assert stages_run(terminal) == {"discriminant", "selection", "report"}


def test_an_older_table_without_a_group_reruns_everything_and_leaves_nothing_of_it(finished):
    table = finished / "birds.csv"
    table.write_text("".join(line for line in table.read_text().splitlines(True) if "Gentoo" not in line))
    os.utime(table, (10**9, 10**9))
    assert stages_run(mvflow("run", "config.yaml", cwd=finished)) == DEFAULT_STAGES
    assert [name for name, content in contents(finished / "results").items() if b"Gentoo" in content] == []


def test_a_table_is_seen_to_change_though_its_size_and_date_do_not(finished):
    table = finished / "birds.csv"
    status = table.stat()
    table.write_text(table.read_text().replace("39.1", "39.2", 1))
    os.utime(table, ns=(status.st_atime_ns, status.st_mtime_ns))
    terminal = mvflow("run", "config.yaml", "-n", "-v", cwd=finished)
    assert stages_run(terminal) == DEFAULT_STAGES
    assert """now: 'data="birds.csv """ in terminal


def test_a_tables_date_alone_reruns_nothing_even_if_it_lies_ahead(finished):
    os.utime(finished / "birds.csv", (2**32, 2**32))
    assert stages_run(mvflow("run", "config.yaml", "--set", "pca.scale=false", cwd=finished)) == {"pca", "report"}


def test_an_upgrade_reruns_everything(finished, tmp_path):
    library = tmp_path / "upgraded"
    for name in ("mvflow", "rules", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, library / name)
    shutil.copy(ROOT / "Snakefile", library)
    assert stages_run(mvflow("run", "config.yaml", "-n", cwd=finished, library=library)) == set()
    with (library / "mvflow/stats/pca.py").open("a") as file:
        file.write("# changed\n")
    assert stages_run(mvflow("run", "config.yaml", "-n", cwd=finished, library=library)) == DEFAULT_STAGES


def test_a_deleted_or_emptied_result_is_made_again(finished, reference):
    for name in ("cca/classical_x_coef.csv", "compare/stage.json"):
        (finished / "results/birds" / name).unlink()
    for name in ("pca/classical_scores.csv", "regions/stage.json", "summary.json"):
        (finished / "results/birds" / name).write_text("")
    assert stages_run(mvflow("run", "config.yaml", cwd=finished)) == {"cca", "compare", "pca", "regions", "report"}
    assert differing(finished / "results", reference) == []


def test_results_that_are_dated_ahead_are_not_trusted(finished):
    """As when they are unzipped further west than they were made."""
    for path in (finished / "results/birds").rglob("*"):
        os.utime(path, (2**32, 2**32))
    mvflow("run", "config.yaml", "--exclude", "body_mass", *ONLY_PCA, cwd=finished)
    assert "body_mass" not in summary(finished / "results/birds")["variables"]


def test_a_report_goes_with_its_stage_even_if_its_summary_has_been_deleted(finished):
    (finished / "results/birds/summary.json").unlink()
    mvflow("run", "config.yaml", "pca", "--set", "pca.scale=false", cwd=finished)
    assert not (finished / "results/birds/report.html").exists()


@pytest.mark.parametrize("loss", ["emptied", "left behind"])
def test_results_whose_bookkeeping_is_lost_are_rebuilt(finished, loss):
    for folder in finished / "results/.mvflow", finished / "results/birds/.mvflow":
        if loss == "left behind":
            shutil.rmtree(folder)
        for path in filter(Path.is_file, folder.rglob("*")):
            path.write_text("")
    terminal = mvflow("run", "config.yaml", "--exclude", "body_mass", *ONLY_PCA, cwd=finished)
    assert stages_run(terminal) == {"clean", "robust", "pca", "report"}
    assert "body_mass" not in summary(finished / "results/birds")["variables"]
    assert not any(contents(finished / "results/birds/selection").values())


def test_results_of_the_first_release_are_rerun_in_place(finished):
    """It left no file for what was unavailable, and its DD plots had further pages."""
    folder = finished / "results/birds"
    (folder / "regions/dd_2.svg").write_text("<svg/>")
    shutil.rmtree(finished / "results/.mvflow")
    for marker in folder.glob(".mvflow/*.finished"):
        marker.unlink()
    for path in folder.glob("*/stage.json"):
        record = json.loads(path.read_bytes())
        for name in record["details"].pop("placeholders"):
            (path.parent / name).unlink()
        if path.parent.name == "regions":
            record["files"].append("dd_2.svg")
        path.write_text(json.dumps(record, indent=1))
    assert stages_run(mvflow("run", "config.yaml", cwd=finished)) == DEFAULT_STAGES
    assert not (folder / "regions/dd_2.svg").exists()


def test_a_stage_switched_off_leaves_only_the_users_files(finished):
    folder = finished / "results/birds"
    (folder / "discriminant/models/mine.json").write_text("mine")
    add_setting(finished, "discriminant: {enabled: false}")
    before = contents(folder)
    assert "up to date" in mvflow("run", "config.yaml", "clean", cwd=finished)
    assert contents(folder) == before

    assert stages_run(mvflow("run", "config.yaml", cwd=finished)) == {"report"}
    assert contents(folder / "discriminant") == {"models/mine.json": b"mine"}
    assert not (folder / "selection").exists()
    assert not {"discriminant", "selection"} & summary(folder).keys()
    assert "selection/" not in (folder / "report.html").read_text(encoding="utf-8")


def test_a_rule_no_longer_fitted_leaves_no_file_and_later_stages_do_not_outlive_the_change(finished):
    folder = finished / "results/birds"
    (folder / "discriminant/notes.txt").write_text("mine")
    mvflow("run", "config.yaml", "discriminant", "--set", "discriminant.rules=lda", cwd=finished)
    assert [path for path in (folder / "discriminant").rglob("*") if "qda" in path.name] == []
    assert (folder / "discriminant/notes.txt").read_text() == "mine"
    assert not (folder / "selection").exists()
    assert not (folder / "report.html").exists()


@pytest.mark.parametrize(("targets", "in_report"), [(["coverage"], False), (["all", "coverage"], True)])
def test_a_simulation_runs_on_request_and_goes_once_it_is_out_of_date(finished, targets, in_report):
    folder = finished / "results/birds"
    add_setting(finished, "coverage: {samples: 5, distributions: normal}")
    mvflow("run", "config.yaml", *targets, cwd=finished)
    assert (folder / "coverage/coverage.csv").exists()
    assert ("coverage" in summary(folder)) == in_report
    assert stages_run(mvflow("run", "config.yaml", "coverage", "--set=coverage.samples=6", cwd=finished)) == {
        "coverage"
    }
    mvflow("run", "config.yaml", "clean", "--exclude", "body_mass", "--set", "cca=false", cwd=finished)
    assert not (folder / "coverage").exists()
