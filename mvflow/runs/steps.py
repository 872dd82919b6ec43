"""One stage of one analysis: the files that it writes, and the settings that it writes them from."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mvflow
from mvflow.config import FILE_KEYS, Analysis, flattened
from mvflow.config_paths import as_stored, stored_config
from mvflow.runs.stored import Stored
from mvflow.stages import index, report
from mvflow.stages.catalog import STAGES, reported_stages
from mvflow.stages.declaration import Stage
from mvflow.stages.results import RECORD

LIBRARIES = ("matplotlib", "numpy", "pandas", "scipy")


@dataclass(frozen=True)
class Step:
    analysis: str
    stage: str
    root: Path
    outputs: list[str]
    upstream: list[str]  # stages of the analysis or, for the index, the analyses' folders
    settings: dict[str, Any]  # as the stage's `run` takes them
    tracked: dict[str, Any]  # the settings that decide a rerun, under their full names
    tables: dict[str, str] = field(default_factory=dict)  # the user's files, by setting
    switched_off: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{self.analysis}: {self.stage}" if self.analysis else self.stage

    @cached_property
    def stored(self) -> Stored:
        return Stored(self.root, self.stage)


def stage_step(stage: Stage, name: str, analysis: Analysis, root: Path) -> Step:
    read = {stage.name, *stage.reads, *stage.files}
    return Step(
        name,
        stage.name,
        root,
        outputs=[] if stage.why_not(analysis) else [RECORD, *dict.fromkeys(stage.outputs(analysis))],
        upstream=[other for other in stage.upstream if not STAGES[other].why_not(analysis)],
        settings=stage.settings(analysis),
        tracked={
            key: value
            for key, value in flattened(analysis).items()
            if read & {key, key.partition(".")[0]} and key != f"{stage.name}.enabled"
        },
        tables={key: analysis[key] for key in stage.files if analysis[key]},
    )


def report_step(name: str, analysis: Analysis, root: Path, has_index: bool) -> Step:
    # Bare file names, so that the report is the same in any folder.
    file_names = {key: os.path.basename(analysis[key]) for key in FILE_KEYS if analysis[key]}
    page = {"name": name, "has_index": has_index}
    return Step(
        name,
        "report",
        root,
        outputs=list(report.STAGE.outputs(analysis)),
        upstream=[stage.name for stage in reported_stages(analysis)],
        settings=page | {"config": analysis | file_names, "config_text": stored_config(name, analysis, root)},
        tracked=page | flattened(as_stored(analysis, root)),
        switched_off=[stage.name for stage in STAGES.values() if stage.why_not(analysis)],
    )


def index_step(folders: list[str], results: Path) -> Step:
    return Step("", "index", results, list(index.STAGE.outputs({})), folders, {}, {"analyses": folders})


@cache
def versions() -> str:
    """Of mvflow, with a fingerprint of its code, and of the libraries that its numbers and figures depend on."""
    digest = hashlib.sha256()
    for folder, subfolders, files in os.walk(Path(mvflow.__file__).parent):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "workflow"})
        for name in sorted(files):
            if not name.startswith("."):  # such as an editor's swap file
                digest.update(Path(folder, name).read_bytes())
    libraries = (f"{library} {version(library)}" for library in LIBRARIES)
    return ", ".join([f"mvflow {mvflow.__version__}+{digest.hexdigest()[:12]}", *libraries])
