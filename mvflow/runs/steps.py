"""One stage of one analysis: the files that it writes, and the settings that it writes them from."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mvflow
from mvflow.config import FILE_KEYS, Analysis, flattened
from mvflow.config_paths import as_stored, folder_name, stored_config
from mvflow.runs.sources import Source
from mvflow.stages import index, report
from mvflow.stages.catalog import STAGES, reported_stages
from mvflow.stages.results import RECORD
from mvflow.stages.stored import Stored

LIBRARIES = ("matplotlib", "numpy", "pandas", "scipy")


@dataclass(frozen=True, eq=False)
class Step(Stored):
    analysis: str
    outputs: list[str]  # none if the stage does not apply
    upstream: dict[str, Step]  # by stage or, for the index, by folder
    settings: dict[str, Any]  # as the stage's `run` takes them
    tracked: dict[str, Any]  # the settings that decide a rerun, under their full names
    tables: dict[str, Source] = field(default_factory=dict)  # by setting
    switched_off: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        """All that its rule declares as output."""
        return [self.marker, *(self.folder / name for name in self.outputs)]

    @cached_property
    def params(self) -> dict[str, str]:
        """All that the results depend on, besides earlier stages. A table counts by its name and content."""
        signatures = {key: table.signature for key, table in self.tables.items()}
        values = {"versions": versions()} | self.tracked | signatures
        return {key: f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()}


def analysis_steps(
    name: str, analysis: Analysis, results: Path, sources: dict[str, Source], config_files: list[str], has_index: bool
) -> dict[str, Step]:
    root, settings = results / folder_name(name), flattened(analysis)
    steps: dict[str, Step] = {}
    for stage in STAGES.values():
        steps[stage.name] = Step(
            root,
            stage.name,
            name,
            outputs=[] if stage.why_not(analysis) else [RECORD, *sorted(set(stage.outputs(analysis)))],
            upstream={other: steps[other] for other in stage.upstream if steps[other].outputs},
            settings=stage.settings(analysis),
            tracked={key: value for key, value in settings.items() if stage.depends_on(key)},
            tables={key: sources[analysis[key]] for key in stage.files if analysis[key]},
        )
    # Bare file names, so that the report is the same in any folder.
    file_names = {key: os.path.basename(analysis[key]) for key in FILE_KEYS if analysis[key]}
    page = {"name": name, "has_index": has_index}
    steps["report"] = Step(
        root,
        "report",
        name,
        # A stored config that is being run is an input, and stays as the user left it.
        outputs=[file for file in report.STAGE.outputs(analysis) if os.path.realpath(root / file) not in config_files],
        upstream={stage.name: steps[stage.name] for stage in reported_stages(analysis)},
        settings=page | {"config": analysis | file_names, "config_text": stored_config(name, analysis, root)},
        tracked=page | flattened(as_stored(analysis, root)),
        switched_off=[stage for stage, step in steps.items() if not step.outputs],
    )
    return steps


def index_step(reports: dict[str, Step], results: Path) -> Step:
    outputs = list(index.STAGE.outputs({}))
    return Step(results, "index", "", outputs, upstream=reports, settings={}, tracked={"analyses": list(reports)})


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
