"""The functions that the rules call for their inputs, outputs, params and resources."""

import atexit
import gc
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.io import IOFile
from snakemake.ioflags import update
from snakemake.logging import logger

from mvflow.errors import InputError, MvflowError
from mvflow.runs import resources, server, trust
from mvflow.runs.folder import claim
from mvflow.runs.project import Project
from mvflow.runs.stored import STATE, Stored
from mvflow.stages import report
from mvflow.stages.catalog import STAGES
from mvflow.stages.declaration import Stage
from mvflow.tables.spelling import inert
from mvflow.terminal import tell
from mvflow.terminal.outcome import outcome

ALL_STAGES = STAGES | {"report": report.STAGE}
LAUNCH = str(Path(__file__).with_name("launch.py"))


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
        with _stopping_plainly():
            if self.path_modifier.prefix:
                raise InputError("Place mvflow's results with the module's `pathvars`, not with `prefix`.")
            self.project = Project(workflow, config)
        self.steps = self.project.steps
        self.in_storage = workflow.storage_settings.default_storage_provider is not None
        self.state = (Path(trust.STAMP).parent if self.in_storage else self.project.results / STATE).resolve()
        # Snakemake asks more than once.
        self.stamp = cache(self._stamp)
        self.check_tables = cache(self.project.check_tables)
        self.params_of = cache(lambda folder, stage: self.project.params(self.steps[folder, stage]))

    def everything(self, wildcards: Any) -> list[str]:
        pages = [f"{folder}/report.html" for folder in self.project.names]
        if len(pages) > 1:
            pages.append("index.html")
        return [str(self.project.results / page) for page in pages]

    def targets(self, stage: Stage) -> Callable[[Any], list[str]]:
        """The finished stage of every analysis that it applies to."""

        def paths(wildcards: Any) -> list[str]:
            causes = {folder: stage.why_not(self.project.analyses[name]) for folder, name in self.project.names.items()}
            with _stopping_plainly():
                if all(causes.values()):
                    raise InputError(f"No analysis runs '{stage.name}': {next(iter(causes.values()))}.")
            return [str(self.steps[folder, stage.name].stored.main_file) for folder in causes if not causes[folder]]

        return paths

    def variants(self, stage: Stage) -> list[Variant]:
        folders: dict[tuple[str, ...], list[str]] = {}
        for folder in self.project.names:
            if outputs := self.steps[folder, stage.name].outputs:
                folders.setdefault(tuple(sorted(outputs)), []).append(re.escape(folder))
        # A stage that no analysis runs keeps its rule, so that options can name it.
        lists = folders.items() or [((), ["(?!)"])]
        return [
            Variant(f"run_{stage.name}" if number == 1 else f"run_{stage.name}_{number}", outputs, "|".join(patterns))
            for number, (outputs, patterns) in enumerate(lists, 1)
        ]

    def result(self, folder: str, stage: str, name: str) -> str:
        """Snakemake puts an `update` output back when its job fails, but only a local one."""
        path = str(Stored(Path("<results>", folder), stage).folder / name)
        return path if self.in_storage else update(path)

    def receipt(self, folder: str, stage: str) -> str:
        return str(Stored(Path("<results>", folder), stage).receipt_file)

    def inputs(self, stage: str) -> Callable[[Any], dict[str, Any]]:
        def paths(wildcards: Any) -> dict[str, Any]:
            step = self.steps[_folder(wildcards), stage]
            with _stopping_plainly():
                stamp = self.stamp(_folder(wildcards), stage)
                tables = {key: self.project.sources[path].as_input() for key, path in step.tables.items()}
            # Snakemake hashes each input again for each output, so one file stands for an earlier stage, unless the
            # others must be fetched from storage.
            earlier = self.project.upstream(step)
            others = [other.stored.folder / name for other in earlier for name in other.outputs if self.in_storage]
            return {key: path for key, path in tables.items() if path} | {
                "upstream": [other.stored.main_file for other in earlier],
                "others": others,
                "stamp": stamp,
            }

        return paths

    def params(self, stage: str) -> list[Callable[[Any], str]]:
        """One for each setting, table and version, so that Snakemake's reason for a rerun names what changed."""

        def param(key: str) -> Callable[[Any], str]:
            return lambda wildcards: self.params_of(_folder(wildcards), stage)[key]

        example = next(step for step in self.steps.values() if step.stage == stage)
        return [param(key) for key in ("versions", *example.tracked)]

    def command(self, stage: str) -> Callable[[Any, Any, Any, int], list[str]]:
        """Snakemake does not track a param that takes `input`. With storage, it gives the paths of local copies."""

        def words(wildcards: Any, input: Any, output: Any, threads: int) -> list[str]:
            step = self.steps[_folder(wildcards), stage]
            folders = {name: os.path.dirname(path) for name, path in zip(step.upstream, input.upstream, strict=True)}
            job = asdict(step) | {
                "label": step.label,
                "root": str(Path(output.receipt).parents[1]),
                "inputs": folders | {key: str(input.get(key, path)) for key, path in step.tables.items()},
                "params": self.params_of(_folder(wildcards), stage),
                "origin": self.project.origin(step),
                "keep": self.project.config_files,
                "state": str(self.state),
                "progress": self.project.caller.get("progress"),
            }
            file = Path(server.private_folder().name, f"{abs(hash(json.dumps(job)))}.json")
            if not file.exists():
                file.write_text(json.dumps(job), encoding="utf-8")
            if threads == 1 and (address := self._start_server()):
                return [sys.executable, "-I", "-S", LAUNCH, f"--server={address}", str(file)]
            python = "python" if self.workflow.deployment_settings.deployment_method else sys.executable
            return [python, "-P", LAUNCH, "--server=", str(file)]

        return words

    def threads(self, stage: Stage) -> Callable[[Any, Any], int]:
        return lambda wildcards, input: resources.threads(self.workflow, stage, resources.shape_of(input))

    def print_outcome(self) -> None:
        if not self.project.caller:
            for line in outcome(self.project.analyses, self.project.results, self.workflow.dag_settings.targets):
                tell(line)

    def _stamp(self, folder: str, stage: str) -> str:
        """Check what the step would read and replace, and give the input that says whether to trust its results."""
        if not self.workflow.is_main_process:  # on a cluster's node, all is decided
            return trust.stamp(in_doubt=False)
        if self._is_executing():
            claim(self.state)
        step, params = self.steps[folder, stage], self.params_of(folder, stage)
        if folder and params != step.stored.receipt.get("params"):
            self._start_server()  # it imports while the tables are checked and the graph is built
            self.check_tables(folder)
        if self.in_storage:
            doubt = None if self._metadata(step.stored.receipt_file) else "Snakemake has no record of it"
        else:
            step.stored.check_free(step.outputs)
            doubt = trust.doubt(step, params, self._metadata)
        if doubt and step.stored.main_file.exists():
            logger.info(inert(f"{step.label} is out of date, as {doubt}."))
        # Forcing `run_pca` forces `run_pca_2` as well.
        return trust.stamp(in_doubt=bool(doubt) or f"run_{stage}" in self.workflow.dag_settings.forcerun)

    def _is_executing(self) -> bool:
        return self.workflow.executor_plugin is not None and not self.workflow.dryrun

    def _start_server(self) -> str:
        """Its address, if jobs run on this machine and in Snakemake's own environment."""
        is_local = self._is_executing() and self.workflow.is_main_process and self.workflow.local_exec
        return server.start() if is_local and not self.workflow.deployment_settings.deployment_method else ""

    def _metadata(self, path: Path) -> Any:
        return self.workflow.persistence.metadata(IOFile(self.path_modifier.modify(str(path))))


def _folder(wildcards: Any) -> str:
    return wildcards.get("analysis", "")


@contextmanager
def _stopping_plainly() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except (MvflowError, OSError) as error:
        atexit.register(tell, f"Error: {error}")
        sys.exit(1)
