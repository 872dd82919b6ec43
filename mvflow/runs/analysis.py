"""An analysis's folder, and the config that is stored in it."""

import os
import re
from pathlib import Path

from mvflow.config import FILE_KEYS, Analysis, dump_yaml, is_url


def folder_name(name: str) -> str:
    """The name itself, with %XX for what a path or a Snakemake pattern would take as syntax."""
    return re.sub(r"^\.|[\x00-\x1f/\\{}<>]|%(?=[0-9A-F]{2})", lambda found: f"%{ord(found[0]):02X}", name)


def seen_from(folder: Path, path: str) -> str:
    """A path as it is stored in an analysis's folder. One inside the project keeps working if that is moved."""
    if is_url(path):
        return path
    folder, file = folder.resolve(), Path(path).absolute().parent.resolve() / Path(path).name
    return os.path.relpath(file, folder) if file.is_relative_to(folder.parent.parent) else str(file)


def as_stored(analysis: Analysis, folder: Path) -> Analysis:
    return analysis | {key: seen_from(folder, analysis[key]) for key in FILE_KEYS if analysis[key]}


def stored_config(name: str, analysis: Analysis, folder: Path) -> str:
    heading = "# Every setting of this analysis. To repeat it: mvflow run config.yaml\n"
    return heading + dump_yaml({"analyses": {name: as_stored(analysis, folder)}})
