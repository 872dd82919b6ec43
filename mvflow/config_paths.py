"""The paths in and around a config: where they start, an analysis's folder, and how they are stored in it."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path

lazy from snakemake.common.configfile import load_configfile

from mvflow import SNAKEFILE
from mvflow.config import FILE_KEYS, Analysis, dump_yaml, is_url
from mvflow.stages.stored import CONFIG_HEADING


def default_config() -> str:
    """The working directory's config, as in any Snakemake workflow, or else the examples."""
    usual = "config/config.yaml"
    return usual if os.path.exists(usual) else str(Path(SNAKEFILE).parent / usual)


def beside_its_config(files: list[str]) -> Callable[[str, str], Path]:
    """For `resolve`: Snakemake merges config files, and a path starts beside the last one that gives it."""
    folders = {
        (str(name), key): Path(file).absolute().parent
        for file in (files if len(files) > 1 else [])
        for name, settings in (load_configfile(str(file)).get("analyses") or {}).items()
        for key in settings or {}
    }
    return lambda name, key: folders.get((name, key), Path(files[-1]).absolute().parent)


def file_hash(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
    return f"{CONFIG_HEADING}\n" + dump_yaml({"analyses": {name: as_stored(analysis, folder)}})
