"""The analyses in the config that Snakemake was given."""

import os
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile

from mvflow import SNAKEFILE
from mvflow.config import Analysis, resolve


def default_config() -> str:
    """The working directory's config, as in any Snakemake workflow, or else the examples."""
    usual = "config/config.yaml"
    return usual if os.path.exists(usual) else str(Path(SNAKEFILE).parent / usual)


def analyses_of(workflow: Any, config: Any) -> dict[str, Analysis]:
    """A relative path starts beside the config file that gives it, or for a module where Snakemake works."""
    if workflow.modifier.skip_configfile or not workflow.configfiles:
        return resolve(config)
    *earlier, last = (Path(file).absolute() for file in workflow.configfiles)
    contents = {file: load_configfile(str(file)) for file in [*earlier, last]} if earlier else {}

    def folder_of(name: str, key: str) -> Path:
        files = [file for file, content in contents.items() if _gives(content, name, key)]
        return (files or [last])[-1].parent

    return resolve(config, folder_of)


def _gives(content: dict[str, Any], name: str, key: str) -> bool:
    analyses = content.get("analyses") or {}
    return any(str(written) == name and key in (settings or {}) for written, settings in analyses.items())
