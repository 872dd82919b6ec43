"""What one analysis asks for: its stages, their settings and its folder."""

import os
import re
from pathlib import Path
from typing import Any

from mvflow.config import FILE_KEYS, Analysis, analysis_schema, dump_yaml

STAGES = ("clean", "robust", "regions", "pca", "cca", "discriminant", "selection", "coverage", "parity")
ON_REQUEST = ("coverage", "parity")

# What a stage reads besides its own section. A stage reruns only when a setting that it reads changes.
BORROWED = {
    "robust": ["seed"],
    "regions": ["seed"],
    "discriminant": ["seed", "regions.alpha", "encoding", "new_reading"],
    "selection": [
        "seed",
        "regions.alpha",
        "encoding",
        "new_reading",
        "discriminant.priors",
        "discriminant.variables",
        "discriminant.folds",
        "discriminant.holdout",
        "discriminant.positive",
    ],
    "coverage": ["seed", "regions.alpha", "robust.estimator"],
    "parity": [
        "robust.estimator",
        "regions.alpha",
        "pca.scale",
        "cca.x",
        "cca.y",
        "discriminant.priors",
        "discriminant.variables",
    ],
}
READS = {"clean": "data", "discriminant": "new_data", "selection": "new_data"}


def why_not(stage: str, analysis: Analysis) -> str | None:
    """Why a stage cannot be a target of this analysis, if it cannot."""
    if stage not in ON_REQUEST and not analysis.get(stage, {}).get("enabled", True):
        return f"'{stage}.enabled' is false"
    if stage == "cca" and not analysis["cca"]["x"]:
        return "it needs two blocks of variables, 'cca.x' and 'cca.y'"
    if stage == "discriminant" and not analysis["group"]:
        return "it needs a 'group' column"
    return why_not("discriminant", analysis) if stage == "selection" else None


def reported_stages(analysis: Analysis) -> list[str]:
    """The stages that run by default and feed the report."""
    enabled = [stage for stage in STAGES if analysis.get(stage, {}).get("enabled", True)]
    return [stage for stage in enabled if not why_not(stage, analysis)]


def stage_settings(stage: str, name: str, analysis: Analysis) -> dict[str, Any]:
    if stage == "clean":
        others = (*STAGES, *FILE_KEYS, "new_reading", "seed")
        return {key: analysis[key] for key in analysis_schema()["properties"] if key not in others}
    if stage == "report":
        # Bare file names, so that the report is the same in any folder.
        names = {key: os.path.basename(analysis[key]) for key in FILE_KEYS if analysis[key]}
        return {"name": name, "config": analysis | names}
    settings = dict(analysis[stage])
    for setting in BORROWED.get(stage, []):
        section, _, key = setting.rpartition(".")
        settings[key] = analysis[section][key] if section else analysis[key]
    return settings


def user_files(stage: str, analysis: Analysis) -> dict[str, str]:
    key = READS.get(stage)
    return {key: analysis[key]} if key and analysis[key] else {}


def folder_name(name: str) -> str:
    """The name itself, with %XX for what a path or a Snakemake pattern would take as syntax."""
    return re.sub(r"^\.|[\x00-\x1f/\\{}<>]|%(?=[0-9A-F]{2})", lambda found: f"%{ord(found[0]):02X}", name)


def stored_config(name: str, analysis: Analysis, folder: Path) -> str:
    """The config.yaml in an analysis's folder. Tables inside the project keep working if it is moved."""
    folder = folder.resolve()
    paths = {key: Path(analysis[key]).absolute() for key in FILE_KEYS if analysis[key]}
    paths = {key: path.parent.resolve() / path.name for key, path in paths.items()}
    located = {
        key: os.path.relpath(path, folder) if path.is_relative_to(folder.parent.parent) else str(path)
        for key, path in paths.items()
    }
    heading = "# Every setting of this analysis. To repeat it: mvflow run config.yaml\n"
    return heading + dump_yaml({"analyses": {name: analysis | located}})
