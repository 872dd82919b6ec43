"""The steps and tables of every analysis in one use of the Snakefile."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from mvflow.config import FILE_KEYS, in_setting, resolve
from mvflow.config_checks import check_tables
from mvflow.config_paths import beside_its_config, folder_name, seen_from
from mvflow.errors import InputError
from mvflow.runs.sources import Source
from mvflow.runs.steps import Step, index_step, report_step, stage_step, versions
from mvflow.stages.catalog import STAGES

CALLER = "mvflow_run"  # the key under which `mvflow run` adds to a config


class Project:
    """An analysis goes by the name of its folder here. That of the index is empty."""

    def __init__(self, workflow: Any, config: Any) -> None:
        self.workflow = workflow
        self.results = Path(workflow.pathvars.apply("<results>"))
        self.caller = config.get(CALLER, {})
        self.config_files = [os.path.realpath(file) for file in self.caller.get("configs", workflow.configfiles)]
        # A module's paths start where Snakemake works.
        has_files = workflow.configfiles and not workflow.modifier.skip_configfile
        folder_of = beside_its_config(workflow.configfiles) if has_files else None
        self.analyses = resolve({key: config[key] for key in config if key != CALLER}, folder_of)
        self.names = {folder_name(name): name for name in self.analyses}
        self.steps = {("", "index"): index_step(list(self.names), self.results)}
        self.sources: dict[str, Source] = {}
        for name, written in zip(self.analyses, config["analyses"].values(), strict=True):
            self._add_analysis(name, written)

    def params(self, step: Step) -> dict[str, str]:
        """All that the step's results depend on, besides earlier stages. A table counts by its name and content."""
        tables = {key: self.sources[path].signature for key, path in step.tables.items()}
        values = {"versions": versions(), **step.tracked, **tables}
        return {key: f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()}

    def upstream(self, step: Step) -> list[Step]:
        if step.stage == "index":
            return [self.steps[folder, "report"] for folder in step.upstream]
        return [self.steps[folder_name(step.analysis), stage] for stage in step.upstream]

    def origin(self, step: Step) -> dict[str, Any]:
        return {
            "tables": {key: seen_from(step.root, path) for key, path in step.tables.items()},
            "configs": [seen_from(step.root, file) for file in self.config_files],
        }

    def check_tables(self, folder: str) -> None:
        name = self.names[folder]
        analysis = self.analyses[name]
        sources = {key: self.sources[analysis[key]] for key in FILE_KEYS if analysis[key]}
        for key, source in sources.items():
            maker = self._maker_of(source.path)
            if maker == folder or (maker and not source.is_made_by_a_rule):
                cause = f"{source.path} is a result of this run and would be replaced. Use a copy."
                raise in_setting(key, name, InputError(cause))
        check_tables(name, analysis, [key for key, source in sources.items() if source.is_at_hand])

    def _add_analysis(self, name: str, written: dict[str, Any]) -> None:
        analysis, folder = self.analyses[name], folder_name(name)
        root = self.results / folder
        for key in FILE_KEYS:
            if analysis[key]:
                self.sources.setdefault(analysis[key], Source(self.workflow, analysis[key], written[key]))
        for stage in STAGES.values():
            self.steps[folder, stage.name] = stage_step(stage, name, analysis, root)
        # A stored config that is being run is an input, and stays as the user left it.
        step = report_step(name, analysis, root, has_index=len(self.analyses) > 1)
        outputs = [file for file in step.outputs if os.path.realpath(root / file) not in self.config_files]
        self.steps[folder, "report"] = replace(step, outputs=outputs)

    def _maker_of(self, path: str) -> str | None:
        """The analysis that a file is a result of."""
        file, results = Path(path).resolve(), self.results.resolve()
        if results not in file.parents:
            return None
        folder, *inside = file.relative_to(results).parts
        step = self.steps.get((folder, inside[0])) if inside else None
        return folder if step and "/".join(inside[1:]) in [*step.outputs, *step.stored.files()] else None
