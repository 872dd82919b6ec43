"""summary.json and the page, from the records of the stages that ran."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import mvflow
from mvflow.report.page import SECTIONS, write_page
from mvflow.report.sheets import Analysis, Stage
from mvflow.stages.results import Results, read_record

FORMAT = 1
PACKAGES = ("numpy", "scipy", "pandas", "pyarrow", "matplotlib", "snakemake")


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    stages = {name: Stage(name, inputs[name], **read_record(inputs[name])) for name in SECTIONS if name in inputs}
    summary = {"format": FORMAT, "name": settings["name"]}
    for stage in stages.values():
        summary |= stage.summary
    summary["notes"] = [note for stage in stages.values() for note in stage.notes]
    summary["provenance"] = {
        "input": stages["clean"].details["input"],
        "seed": settings["config"]["seed"],
        "versions": _versions(),
    }
    out.json("summary", summary)
    write_page(Analysis(settings["name"], settings["config"], summary, stages), out.path("report.html"))


def _versions() -> dict[str, str]:
    versions = {"mvflow": mvflow.__version__, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):  # a rule's conda environment has no Snakemake
            versions[package] = version(package)
    return versions
