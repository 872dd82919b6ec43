"""Runs mvflow and Snakemake as a user does, and looks at what they leave."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PENGUINS = ROOT / "examples" / "data" / "penguins.csv"
DEFAULT_STAGES = {"clean", "robust", "compare", "regions", "pca", "cca", "discriminant", "selection", "report"}
ONLY_PCA = ["--set", "regions=false", "--set", "cca=false", "--set", "discriminant=false", "--set", "compare=false"]


def start(program, *arguments, cwd, library=ROOT, **options):
    """Standard output and error go to one stream, as on a terminal."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
    command = [sys.executable, "-m", program, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(library)}
    return subprocess.Popen(command, cwd=cwd, env=environment, encoding="utf-8", **options)


def finish(process, status=0):
    terminal = process.communicate(timeout=600)[0]
    assert process.returncode == status, terminal
    assert "Traceback" not in terminal, terminal
    return terminal


def mvflow(*arguments, cwd, status=0, **options):
    return finish(start("mvflow", *arguments, cwd=cwd, **options), status)


def snakemake(*arguments, cwd, status=0, snakefile=ROOT / "Snakefile", **options):
    return finish(start("snakemake", "--snakefile", snakefile, "--cores=2", *arguments, cwd=cwd, **options), status)


def stages_run(terminal):
    """The stages that either command ran, or would run."""
    return set(re.findall(r"^(?:\[\d+/\d+\] .*: |would run .*: |(?:local)?rule run_)(\w+):?$", terminal, re.M))


def last_line(terminal):
    return terminal.rstrip().splitlines()[-1]


def contents(folder):
    """Every file's bytes by relative path, without the bookkeeping."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path): (folder / path).read_bytes() for path in files if ".mvflow" not in path.parts}


def differing(first, second):
    first, second = contents(first), contents(second)
    assert first
    return sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))


def summary(folder):
    return json.loads((folder / "summary.json").read_bytes())


def flattened(content, path=()):
    """Each value of nested JSON by its path."""
    if not isinstance(content, dict | list):
        return {path: content}
    entries = content.items() if isinstance(content, dict) else enumerate(content)
    return {place: value for key, entry in entries for place, value in flattened(entry, (*path, key)).items()}
