"""The steps and tables of every analysis in one use of the Snakefile."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from mvflow.config import FILE_KEYS, in_setting
from mvflow.errors import InputError
from mvflow.runs.analysis import folder_name, seen_from
from mvflow.runs.checks import check_tables
from mvflow.runs.configs import analyses_of
from mvflow.runs.sources import Source
from mvflow.runs.steps import Step, index_step, report_step, stage_step
from mvflow.stages.catalog import STAGES

CALLER = "mvflow_run"  # the key under which `mvflow run` adds to a config


class Project:
    """An analysis goes by the name of its folder here. That of the index is empty."""

    def __init__(self, workflow: Any, config: Any) -> None:
        self.workflow = workflow
        self.results = Path(workflow.pathvars.apply("<results>"))
        self.caller = config.get(CALLER, {})
        self.config_files = [os.path.realpath(file) for file in self.caller.get("configs", workflow.configfiles)]
        self.analyses = analyses_of(workflow, {key: config[key] for key in config if key != CALLER})
        self.names = {folder_name(name): name for name in self.analyses}
        self.steps = {("", "index"): index_step(list(self.names), self.results)}
        self.sources: dict[str, Source] = {}
        for name, written in zip(self.analyses, config["analyses"].values(), strict=True):
            self._add_analysis(name, written)

    def recipe(self, step: Step) -> dict[str, str]:
        return step.recipe({key: path and self.sources[path].signature for key, path in step.tables.items()})

    def job(self, step: Step) -> dict[str, Any]:
        """What `runs.job` needs to know of a step, as plain values."""
        root = step.stored.root
        return {
            "label": step.label,
            "stage": step.stored.stage,
            "outputs": step.outputs,
            "upstream": list(step.upstream),
            "settings": step.settings,
            "texts": step.texts,
            "params": self.recipe(step),
            "origin": {
                "tables": {key: seen_from(root, path) for key, path in step.given_tables().items()},
                "configs": [seen_from(root, file) for file in self.config_files],
            },
            "outdates": step.outdates,
            "retires": step.retires,
            "keep": self.config_files,
            "progress": self.caller.get("progress"),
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
        step = report_step(name, analysis, root)
        outputs = [file for file in step.outputs if os.path.realpath(root / file) not in self.config_files]
        self.steps[folder, "report"] = replace(step, outputs=outputs)

    def _maker_of(self, path: str) -> str | None:
        """The analysis that a file is a result of."""
        file, results = Path(path).resolve(), self.results.resolve()
        if results not in file.parents:
            return None
        folder, *inside = file.relative_to(results).parts
        step = self.steps.get((folder, inside[0])) if inside else None
        return folder if step and "/".join(inside[1:]) in [*step.outputs, *step.stored.listed_files()] else None
