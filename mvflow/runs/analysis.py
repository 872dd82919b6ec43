"""What one analysis asks for: its stages, their settings and its folder."""

import os
import re
from pathlib import Path
from typing import Any

from mvflow.config import FILE_KEYS, Analysis, dump_yaml
from mvflow.stages import catalog
from mvflow.stages.catalog import STAGES

ON_REQUEST = tuple(name for name, stage in STAGES.items() if stage.on_request)


def why_not(stage: str, analysis: Analysis) -> str | None:
    return STAGES[stage].why_not(analysis) if stage in STAGES else None


def reported_stages(analysis: Analysis) -> list[str]:
    return [stage.name for stage in catalog.reported_stages(analysis)]


def stage_settings(stage: str, name: str, analysis: Analysis) -> dict[str, Any]:
    if stage == "report":
        # Bare file names, so that the report is the same in any folder.
        names = {key: os.path.basename(analysis[key]) for key in FILE_KEYS if analysis[key]}
        return {"name": name, "config": analysis | names}
    return STAGES[stage].settings(analysis)


def user_files(stage: str, analysis: Analysis) -> dict[str, str]:
    keys = STAGES[stage].files if stage in STAGES else ()
    return {key: analysis[key] for key in keys if analysis[key]}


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
