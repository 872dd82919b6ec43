"""An installed mvflow works in any folder, with no checkout in sight."""

import json
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.datasets import EXAMPLES, ROOT

PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, prefix):
    """Into a new environment that borrows this one's libraries, though not its editable mvflow."""
    venv.create(prefix, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    python = prefix / "bin" / "python"
    run(python, "-m", "pip", "install", *OFFLINE, "--no-deps", "--ignore-installed", requirement, cwd=prefix)
    snakefile = Path(run(python, "-c", "import mvflow; print(mvflow.SNAKEFILE)", cwd=prefix).strip())
    assert snakefile.is_relative_to(packages)
    return prefix / "bin" / "mvflow", snakefile.parent


def test_wheel_runs_a_table_and_holds_the_whole_workflow(tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--no-deps", ROOT, cwd=tmp_path)
    mvflow, workflow = install(next(tmp_path.glob("mvflow-*.whl")), tmp_path / "venv")
    elsewhere = tmp_path / "my data"
    elsewhere.mkdir()
    shutil.copy(EXAMPLES / "penguins.csv", elsewhere)

    assert "report.html" in run(mvflow, "run", "penguins.csv", "--group", "species", cwd=elsewhere)
    results = elsewhere / "results" / "penguins"
    assert json.loads((results / "summary.json").read_bytes())["rows"]["used"] == 342
    assert "Gentoo" in (results / "report.html").read_text(encoding="utf-8")

    assert "banknote" in run(mvflow, "run", workflow / "config" / "config.yaml", "--dry-run", cwd=elsewhere)
    for shipped in ["envs/mvflow.yaml", "envs/r.yaml", "profiles/slurm", "../parity/robust.R"]:
        assert (workflow / shipped).exists()


@pytest.mark.skipif(not shutil.which("git") or not (ROOT / ".git").exists(), reason="needs git and a clone")
def test_git_url_gives_a_working_command(tmp_path):
    mvflow, _ = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    run(mvflow, "run", EXAMPLES / "banknote.csv", "pca", cwd=tmp_path)
    record = json.loads((tmp_path / "results" / "banknote" / "pca" / "stage.json").read_bytes())
    assert len(record["summary"]["pca"]["classical"]["sdev"]) == 6
