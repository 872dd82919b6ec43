"""The functions that the rules call for their inputs, outputs, params and resources."""

import atexit
import gc
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from snakemake.io import IOFile, touch
from snakemake.ioflags import update
from snakemake.logging import logger

from mvflow.config import FILE_KEYS, in_setting
from mvflow.errors import InputError, MvflowError
from mvflow.runs import resources, trust
from mvflow.runs.analysis import folder_name, seen_from
from mvflow.runs.checks import check_tables
from mvflow.runs.command import command, is_executing, start_server
from mvflow.runs.configs import analyses_of
from mvflow.runs.folder import claim
from mvflow.runs.outcome import outcome
from mvflow.runs.sources import Source
from mvflow.runs.steps import Step, index_step, report_step, stage_step
from mvflow.runs.stored import STATE, Stored
from mvflow.runs.terminal import tell
from mvflow.stages import report
from mvflow.stages.catalog import STAGES
from mvflow.stages.declaration import Stage

ALL_STAGES = STAGES | {"report": report.STAGE}


@dataclass(frozen=True)
class Variant:
    """The rule for the analyses that share one list of a stage's outputs."""

    rule: str
    outputs: tuple[str, ...]
    pattern: str


class Plan:
    """One use of the Snakefile, with its config. The `analysis` wildcard is the name of a folder."""

    def __init__(self, workflow: Any, config: Any) -> None:
        gc.freeze()  # Snakemake's modules live until the end, so stop searching them for garbage
        self.workflow = workflow
        self.path_modifier = workflow.modifier.path_modifier
        self.results = Path(workflow.pathvars.apply("<results>"))
        self.in_storage = workflow.storage_settings.default_storage_provider is not None
        self.state = (Path(trust.STAMP).parent if self.in_storage else self.results / STATE).resolve()
        self.caller = config.get("mvflow_run", {})  # what `mvflow run` adds to the config that it was given
        self.config_files = [os.path.realpath(file) for file in self.caller.get("configs", workflow.configfiles)]
        with _stopping_plainly():
            if self.path_modifier.prefix:
                raise InputError("Place mvflow's results with the module's `pathvars`, not with `prefix`.")
            self.analyses = analyses_of(workflow, {key: config[key] for key in config if key != "mvflow_run"})
        self.names = {folder_name(name): name for name in self.analyses}
        self.steps = {("", "index"): index_step(list(self.names), self.results)}
        self.sources: dict[str, Source] = {}
        for name, written in zip(self.analyses, config["analyses"].values(), strict=True):
            self._add_analysis(name, written)
        self._checked: set[str] = set()
        self._stamps: dict[tuple[str, str], str] = {}

    def everything(self, wildcards: Any) -> list[str]:
        index = [str(self.results / "index.html")] if len(self.names) > 1 else []
        return [str(self.results / folder / "report.html") for folder in self.names] + index

    def targets(self, stage: Stage) -> Callable[[Any], list[str]]:
        """The finished stage of every analysis that it applies to."""

        def paths(wildcards: Any) -> list[str]:
            causes = {folder: stage.why_not(self.analyses[name]) for folder, name in self.names.items()}
            with _stopping_plainly():
                if all(causes.values()):
                    raise InputError(f"No analysis runs '{stage.name}': {next(iter(causes.values()))}.")
            return [str(self.steps[folder, stage.name].stored.main_file) for folder in causes if not causes[folder]]

        return paths

    def variants(self, stage: Stage) -> list[Variant]:
        folders: dict[tuple[str, ...], list[str]] = {}
        for folder in self.names:
            if outputs := self.steps[folder, stage.name].outputs:
                folders.setdefault(tuple(sorted(outputs)), []).append(re.escape(folder))
        # A stage that no analysis runs keeps its rule, so that options can name it.
        lists = folders.items() or [((), ["(?!)"])]
        return [
            Variant(f"run_{stage.name}" if number == 1 else f"run_{stage.name}_{number}", outputs, "|".join(patterns))
            for number, (outputs, patterns) in enumerate(lists, 1)
        ]

    def result(self, folder: str, stage: str, name: str) -> str:
        return self._kept_on_failure(Stored(Path("<results>", folder), stage).folder / name)

    def bookkeeping(self, folder: str, stage: str) -> dict[str, str]:
        stored = Stored(Path("<results>", folder), stage)
        return {"receipt": self._kept_on_failure(stored.state("json")), "done": touch(str(stored.state("done")))}

    def inputs(self, stage: str) -> Callable[[Any], dict[str, Any]]:
        def paths(wildcards: Any) -> dict[str, Any]:
            folder = wildcards.get("analysis", "")
            step = self.steps[folder, stage]
            if (folder, stage) not in self._stamps:
                with _stopping_plainly():
                    self._stamps[folder, stage] = trust.stamp(self._examine(folder, step))
            tables = {key: self.sources[path].as_input() for key, path in step.tables.items() if path}
            upstream = [str(path) for stored in step.upstream.values() for path in self._read_of(stored)]
            given = {key: path for key, path in tables.items() if path}
            return given | {"upstream": upstream, "stamp": self._stamps[folder, stage]}

        return paths

    def recipe(self, stage: str) -> list[Callable[[Any], str]]:
        """A param for each setting, table and version, so that Snakemake's reason names the one that changed."""
        recipes: dict[str, dict[str, str]] = {}

        def param(key: str) -> Callable[[Any], str]:
            def entry(wildcards: Any) -> str:
                folder = wildcards.get("analysis", "")
                if folder not in recipes:
                    recipes[folder] = self._recipe(self.steps[folder, stage])
                return recipes[folder][key]

            return entry

        example = next(step for step in self.steps.values() if step.stored.stage == stage)
        return [param(key) for key in example.recipe(dict.fromkeys(example.tables))]

    def command(self, stage: str) -> Callable[[Any, Any, Any, int], list[str]]:
        """All that `runs.job` needs, as plain values. Snakemake does not track a param that takes `input`."""

        def describe(wildcards: Any, input: Any, output: Any, threads: int) -> list[str]:
            folder = wildcards.get("analysis", "")
            step = self.steps[folder, stage]
            tables = {key: path for key, path in step.tables.items() if path}
            job = {
                "label": step.label,
                "stage": stage,
                "root": str(Path(output.receipt).parents[1]),  # with storage, a local copy
                "outputs": step.outputs,
                "upstream": list(step.upstream),
                "tables": {key: str(input.get(key, path)) for key, path in tables.items()},
                "settings": step.settings,
                "texts": step.texts,
                "params": self._recipe(step),
                "origin": {
                    "tables": {key: seen_from(step.stored.root, path) for key, path in tables.items()},
                    "configs": [seen_from(step.stored.root, file) for file in self.config_files],
                },
                "outdates": step.outdates,
                "retires": step.retires,
                "keep": self.config_files,
                "state": str(self.state),
                "progress": self.caller.get("progress"),
            }
            return command(self.workflow, job, threads)

        return describe

    def threads(self, stage: Stage) -> Callable[[Any, Any], int]:
        return lambda wildcards, input: resources.threads(self.workflow, stage, resources.shape_of(input))

    def memory_mb(self, stage: Stage) -> Callable[[Any, Any, int, int], int]:
        return lambda wildcards, input, threads, attempt: attempt * resources.memory_mb(resources.shape_of(input))

    def minutes(self, stage: Stage) -> Callable[[Any, Any, int], int]:
        return lambda wildcards, input, attempt: attempt * resources.minutes(resources.shape_of(input))

    def print_outcome(self) -> None:
        if not self.caller:
            for line in outcome(self.analyses, self.results, self.workflow.dag_settings.targets):
                tell(line)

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

    def _examine(self, folder: str, step: Step) -> bool:
        """Check what the step would read and replace, and say whether its results are in doubt."""
        if not self.workflow.is_main_process:  # on a cluster's node, all is decided
            return False
        if is_executing(self.workflow):
            claim(self.state)
        if folder and folder not in self._checked:
            self._checked.add(folder)
            self._check_tables(folder)
        if self.in_storage:
            return self._metadata(step.stored.state("done")) is None
        step.stored.check_free(step.outputs)
        doubt = trust.doubt(step, self._recipe(step), self._metadata)
        if doubt and step.stored.main_file.exists():
            logger.info(f"{step.label} is out of date, as {doubt}.")
        return bool(doubt) or f"run_{step.stored.stage}" in self.workflow.dag_settings.forcerun

    def _check_tables(self, folder: str) -> None:
        name = self.names[folder]
        analysis = self.analyses[name]
        sources = {key: self.sources[analysis[key]] for key in FILE_KEYS if analysis[key]}
        for key, source in sources.items():
            maker = self._maker_of(source.path)
            if maker == folder or (maker and not source.is_made_by_a_rule):
                cause = f"{source.path} is a result of this run and would be replaced. Use a copy."
                raise in_setting(key, name, InputError(cause))
        steps = [self.steps[folder, stage] for stage in ("clean", "report")]
        is_missing = any(source.is_at_hand and not os.path.isfile(source.path) for source in sources.values())
        if is_missing or any(trust.changes(step, self._recipe(step)) for step in steps):
            start_server(self.workflow)  # it imports while the tables are checked and the graph is built
            check_tables(name, analysis, [key for key, source in sources.items() if source.is_at_hand])

    def _maker_of(self, path: str) -> str | None:
        """The folder of the analysis that a file is a result of."""
        file, results = Path(path).resolve(), self.results.resolve()
        if results not in file.parents:
            return None
        folder, *inside = file.relative_to(results).parts
        step = self.steps.get((folder, inside[0])) if inside else None
        return folder if step and "/".join(inside[1:]) in [*step.outputs, *step.stored.listed_files()] else None

    def _recipe(self, step: Step) -> dict[str, str]:
        return step.recipe({key: path and self.sources[path].signature for key, path in step.tables.items()})

    def _read_of(self, stored: Stored) -> list[Path]:
        """A receipt changes whenever its results do, and Snakemake hashes each input again for each output.

        From storage, though, only what is declared is fetched.
        """
        names = self.steps[stored.root.name, stored.stage].outputs if self.in_storage else []
        return list(dict.fromkeys([stored.main_file, stored.state("json"), *(stored.folder / name for name in names)]))

    def _kept_on_failure(self, path: Path) -> str:
        """Snakemake can put back only local files."""
        return str(path) if self.in_storage else update(str(path))

    def _metadata(self, path: Path) -> Any:
        return self.workflow.persistence.metadata(IOFile(self.path_modifier.modify(str(path))))


@contextmanager
def _stopping_plainly() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except (MvflowError, OSError) as error:
        atexit.register(tell, f"Error: {error}")
        sys.exit(1)
