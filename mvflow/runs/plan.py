"""The steps of every analysis in one use of the Snakefile, and the checks that come before any job."""

import atexit
import gc
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from mvflow.config import FILE_KEYS, in_setting, resolve
from mvflow.config_checks import check_tables
from mvflow.config_paths import beside_its_config, folder_name
from mvflow.errors import InputError, MvflowError
from mvflow.jobs import server
from mvflow.jobs.folder import claim
from mvflow.runs import CALLER, trust
from mvflow.runs.sources import Source
from mvflow.runs.steps import Step, analysis_steps, index_step
from mvflow.stages.stored import STATE
from mvflow.terminal import tell
from mvflow.terminal.outcome import outcome


@contextmanager
def stopping_plainly() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except (MvflowError, OSError) as error:
        atexit.register(tell, f"Error: {error}")
        sys.exit(1)


class Plan:
    """`steps` goes by an analysis's folder, which is the `analysis` wildcard, and then by stage."""

    @stopping_plainly()
    def __init__(self, workflow: Any, config: Any) -> None:
        gc.freeze()  # Snakemake's modules live until the end, so stop searching them for garbage
        self.workflow = workflow
        self.metadata = trust.Metadata(workflow, workflow.modifier.path_modifier)
        if workflow.modifier.path_modifier.prefix:
            raise InputError("Place mvflow's results with the module's `pathvars`, not with `prefix`.")
        self.results = Path(workflow.pathvars.apply("<results>"))
        self.in_storage = workflow.storage_settings.default_storage_provider is not None
        self.caller = config.get(CALLER, {})
        usual_state = trust.OWN_FOLDER if self.in_storage else self.results / STATE
        self.state = Path(self.caller.get("state", usual_state)).resolve()
        self.config_files = [os.path.realpath(file) for file in self.caller.get("configs", workflow.configfiles)]
        # A module's paths start where Snakemake works.
        has_files = workflow.configfiles and not workflow.modifier.skip_configfile
        folder_of = beside_its_config(workflow.configfiles) if has_files else None
        self.analyses = resolve({key: config[key] for key in config if key != CALLER}, folder_of)

        source = partial(Source, workflow, self.metadata.is_as_left, Path(self.caller.get("home", Path.cwd())))
        self.sources: dict[str, Source] = {}  # by path, so that a table is hashed once
        self.steps: dict[str, dict[str, Step]] = {}
        for (name, analysis), written in zip(self.analyses.items(), config["analyses"].values(), strict=True):
            for key in filter(analysis.get, FILE_KEYS):
                self.sources.setdefault(analysis[key], source(analysis[key], written[key]))
            self.steps[folder_name(name)] = analysis_steps(
                name, analysis, self.results, self.sources, self.config_files, has_index=len(self.analyses) > 1
            )
        self.index = index_step({folder: steps["report"] for folder, steps in self.steps.items()}, self.results)
        self.in_graph: dict[Path, set[str]] = defaultdict(set)  # the stages that the targets need, by analysis
        # Snakemake asks more than once.
        self.stamp = cache(self._stamp)
        self.check_tables = cache(self._check_tables)

    def pages(self) -> list[str]:
        reports = [str(self.results / folder / "report.html") for folder in self.steps]
        return [*reports, str(self.index.main_file)] if len(reports) > 1 else reports

    def print_outcome(self) -> None:
        if not self.caller and not self.in_storage:
            for line in outcome(self.analyses, self.results, self.workflow.dag_settings.targets):
                tell(line)

    def start_server(self) -> str:
        """Its address, if jobs run on this machine and in Snakemake's own environment."""
        is_local = self._is_executing() and self.workflow.local_exec
        return server.start() if is_local and not self.workflow.deployment_settings.deployment_method else ""

    def _is_executing(self) -> bool:
        workflow = self.workflow
        return workflow.is_main_process and workflow.executor_plugin is not None and not workflow.dryrun

    def _stamp(self, step: Step) -> str:
        """The input that says whether to trust the step's results. Snakemake asks for it if a target needs the step."""
        self.in_graph[step.root].add(step.stage)
        if not self.workflow.is_main_process:  # on a cluster's node, all is decided
            return trust.stamp(step, in_doubt=False)
        self._prepare(step)
        is_forced = f"run_{step.stage}" in self.workflow.dag_settings.forcerun  # which `run_pca_2` obeys as well
        return trust.stamp(step, self.metadata.is_in_doubt(step) or is_forced)

    def _prepare(self, step: Step) -> None:
        """Lock the folder, and check what the step would read and replace."""
        if self._is_executing():
            claim(self.state)
        self._check_not_results(step)
        if step.analysis and self.metadata.changed_params(step):
            self.start_server()  # it imports while the tables are checked and the graph is built
            self.check_tables(step.analysis)
        if self.in_storage:
            return
        self.metadata.check_free(step)
        if self._is_executing() and self.workflow.touch and step.main_file.exists() and not step.marker.exists():
            step.marker.parent.mkdir(exist_ok=True)
            step.marker.touch()  # --touch makes no missing file, and a copy may have left this one behind

    def _check_tables(self, name: str) -> None:
        analysis = self.analyses[name]
        at_hand = [key for key in FILE_KEYS if analysis[key] and self.sources[analysis[key]].is_at_hand]
        check_tables(name, analysis, at_hand)

    def _check_not_results(self, step: Step) -> None:
        """A table may be another analysis's result only where Snakemake sees that, and runs the two in order."""
        for key, source in step.tables.items():
            maker = self._maker_of(source.path)
            if maker and (maker.analysis == step.analysis or not source.output_name):
                cause = f"{source.path} is a result of this run and would be replaced. Use a copy."
                raise in_setting(key, step.analysis, InputError(cause))

    def _maker_of(self, path: str) -> Step | None:
        """The step that a file is a result of."""
        folder, _, inside = os.path.relpath(os.path.realpath(path), self.results.resolve()).partition("/")
        stage, _, name = inside.partition("/")
        step = self.steps.get(folder, {}).get(stage)
        return step if step and name in [*step.outputs, *step.files()] else None
