"""mvflow as a Snakemake workflow and as a module."""

import shutil
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from tests.datasets import require_r
from tests.workflow.commands import (
    DEFAULT_STAGES,
    PENGUINS,
    ROOT,
    last_line,
    mvflow,
    snakemake,
    stages_run,
    summary,
)

NEEDS = {
    "clean": set(),
    "robust": {"clean"},
    "regions": {"clean", "robust"},
    "pca": {"clean", "robust"},
    "cca": {"clean", "robust"},
    "discriminant": {"clean", "robust"},
    "selection": {"clean", "robust", "discriminant"},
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


def test_snakemakes_report_holds_the_page_with_its_caption(finished):
    mvflow("run", "config.yaml", "--", "--report", "all.zip", cwd=finished)
    with zipfile.ZipFile(finished / "all.zip") as archive:
        held = {archive.read(name) for name in archive.namelist()}
    assert (finished / "results/birds/report.html").read_bytes() in held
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
