"""One stage of one analysis: the files that it writes, and the recipe that it writes them from."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mvflow
from mvflow.config import FILE_KEYS, Analysis, analysis_schema, is_section
from mvflow.runs.analysis import as_stored, stored_config
from mvflow.runs.stored import CONFIG, Stored
from mvflow.stages import report
from mvflow.stages.catalog import STAGES, reported_stages
from mvflow.stages.declaration import Stage
from mvflow.stages.results import RECORD

LIBRARIES = ("matplotlib", "numpy", "pandas", "scipy")


@dataclass(frozen=True)
class Step:
    label: str
    stored: Stored
    outputs: list[str]
    upstream: dict[str, Stored]
    settings: dict[str, Any]  # as the stage's `run` takes them
    ingredients: dict[str, Any]  # the settings that decide a rerun, under their full names
    tables: dict[str, str | None] = field(default_factory=dict)  # the user's files, by setting
    texts: dict[str, str] = field(default_factory=dict)  # outputs whose content is known already
    outdates: list[str] = field(default_factory=list)  # the stages that are computed from this one
    retires: list[str] = field(default_factory=list)  # the stages that the config no longer asks for

    def recipe(self, signatures: Mapping[str, str | None]) -> dict[str, str]:
        """All that the results depend on, besides earlier stages. `signatures` has one for each table."""
        ingredients = {"versions": _versions(), **self.ingredients, **signatures}
        return {key: f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in ingredients.items()}

    def changes(self, recipe: dict[str, str]) -> list[str]:
        """The entries of the recipe that the stored results were not made with."""
        recorded = self.stored.receipt.get("params", {})
        return [key for key, entry in recipe.items() if recorded.get(key) != entry]

    def given_tables(self) -> dict[str, str]:
        return {key: path for key, path in self.tables.items() if path}


def stage_step(stage: Stage, name: str, analysis: Analysis, root: Path) -> Step:
    flat = _flattened(analysis)
    read = (stage.name, *stage.reads)
    return Step(
        label=f"{name}: {stage.name}",
        stored=Stored(root, stage.name),
        outputs=[] if stage.why_not(analysis) else [RECORD, *dict.fromkeys(stage.outputs(analysis))],
        upstream={other: Stored(root, other) for other in stage.upstream if not STAGES[other].why_not(analysis)},
        settings=stage.settings(analysis),
        ingredients={
            key: value
            for key, value in flat.items()
            if (key in read or key.partition(".")[0] in read) and key != f"{stage.name}.enabled"
        },
        tables={key: analysis[key] for key in stage.files},
        outdates=_dependents(stage.name),
    )


def report_step(name: str, analysis: Analysis, root: Path) -> Step:
    # Bare file names, so that the report is the same in any folder.
    file_names = {key: os.path.basename(analysis[key]) for key in FILE_KEYS if analysis[key]}
    return Step(
        label=f"{name}: report",
        stored=Stored(root, "report"),
        outputs=list(report.STAGE.outputs(analysis)),
        upstream={stage.name: Stored(root, stage.name) for stage in reported_stages(analysis)},
        settings={"name": name, "config": analysis | file_names},
        ingredients={"name": name, **_flattened(as_stored(analysis, root))},
        texts={CONFIG: stored_config(name, analysis, root)},
        retires=[stage.name for stage in STAGES.values() if stage.why_not(analysis)],
    )


def index_step(folders: list[str], results: Path) -> Step:
    reports = {folder: Stored(results / folder, "report") for folder in folders}
    return Step("index", Stored(results, "index"), ["index.html"], reports, {}, {"analyses": folders})


def file_hash(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flattened(analysis: Analysis) -> dict[str, Any]:
    """Each setting under its full name, such as `pca.scale`."""
    flat: dict[str, Any] = {}
    for key, spec in analysis_schema()["properties"].items():
        if is_section(spec):
            flat |= {f"{key}.{inner}": analysis[key][inner] for inner in spec["properties"]}
        else:
            flat[key] = analysis[key]
    return flat


def _dependents(name: str) -> list[str]:
    found = [name]
    for stage in STAGES.values():  # each is listed after those that it reads
        if set(stage.upstream) & set(found):
            found.append(stage.name)
    return found[1:]


@cache
def _versions() -> str:
    """Of mvflow, with a fingerprint of its code, and of the libraries that its numbers and figures depend on."""
    digest = hashlib.sha256()
    for folder, subfolders, files in os.walk(Path(mvflow.__file__).parent):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "workflow"})
        for name in sorted(files):
            if not name.startswith("."):  # such as an editor's swap file
                digest.update(Path(folder, name).read_bytes())
    libraries = (f"{library} {version(library)}" for library in LIBRARIES)
    return ", ".join([f"mvflow {mvflow.__version__}+{digest.hexdigest()[:12]}", *libraries])
