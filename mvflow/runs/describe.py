"""All that a job needs to know, as plain values, since Snakemake pickles them into its script."""

import hashlib
import json
import os
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mvflow
from mvflow.config import Analysis
from mvflow.runs.analysis import folder_name, stage_settings, stored_config, user_files

Job = dict[str, Any]

LIBRARIES = ("matplotlib", "numpy", "pandas", "scipy")


def stage_job(stage: str, name: str, analysis: Analysis, results: Path) -> Job:
    folder, files = folder_name(name), user_files(stage, analysis)
    settings = stage_settings(stage, name, analysis)
    config = stored_config(name, analysis, results / folder) if stage == "report" else None
    # A file's ending decides how it is read, and the report gives its name. The ledger adds its content.
    recipe = _recipe(settings, config, [os.path.basename(path) for path in files.values()])
    job = {"stage": stage, "name": name, "folder": folder, "settings": settings, "files": files}
    return job | {"config": config, "recipe": recipe, "results": str(results), "library": mvflow.__file__}


def index_job(folders: list[str], results: Path) -> Job:
    job = {"stage": "index", "name": "index", "folder": "", "settings": {"folders": folders}, "files": {}}
    return job | {"recipe": _recipe(folders), "results": str(results), "library": mvflow.__file__}


def _recipe(*ingredients: Any) -> str:
    return hashlib.sha256(json.dumps([_code(), *ingredients]).encode()).hexdigest()


@cache
def _code() -> str:
    """A fingerprint of mvflow and of the libraries that its numbers and figures depend on."""
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for folder, subfolders, files in os.walk(Path(mvflow.__file__).parent):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "workflow"})
        for name in sorted(files):
            if not name.startswith("."):  # such as an editor's swap file
                digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()
