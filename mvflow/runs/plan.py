"""The functions that the rules call for their inputs, params and threads."""

import atexit
import gc
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mvflow import SNAKEFILE
from mvflow.config import resolve
from mvflow.errors import InputError, MvflowError
from mvflow.runs import resources
from mvflow.runs.analysis import folder_name, reported_stages, user_files, why_not
from mvflow.runs.describe import Job, index_job, stage_job
from mvflow.runs.folder import tell
from mvflow.runs.ledger import outputs_of, stage_folder
from mvflow.runs.outcome import outcome
from mvflow.runs.prepare import prepare_analysis, prepare_index


class Plan:
    """One use of the Snakefile, with its config. The `analysis` wildcard is the name of a folder."""

    def __init__(self, workflow: Any, config: Any) -> None:
        gc.freeze()  # Snakemake's modules live until the end, so stop searching them for garbage
        self.workflow = workflow
        self.results = Path(workflow.pathvars.apply("<results>"))
        with _stopping_plainly():
            if workflow.modifier.path_modifier.prefix:
                raise InputError("Place mvflow's results with the module's `pathvars`, not with `prefix`.")
            self.analyses = resolve(config, _config_folder(workflow))
        self.names = {folder_name(name): name for name in self.analyses}
        self.pattern = "|".join(map(re.escape, self.names))
        self._prepared: set[str] = set()

    def everything(self, wildcards: Any) -> list[str]:
        index = [self._output("", "index")] if len(self.names) > 1 else []
        return [self._output(folder, "report") for folder in self.names] + index

    def targets(self, stage: str) -> Callable[[Any], list[str]]:
        """The finished `stage` of every analysis that it applies to."""

        def paths(wildcards: Any) -> list[str]:
            causes = {folder: why_not(stage, self.analyses[name]) for folder, name in self.names.items()}
            with _stopping_plainly():
                if all(causes.values()):
                    raise InputError(f"No analysis runs '{stage}': {next(iter(causes.values()))}.")
            return [self._output(folder, stage) for folder in causes if not causes[folder]]

        return paths

    def table(self, wildcards: Any) -> dict[str, str]:
        """The input of `clean`. Every job depends on that, so the analysis is prepared here."""
        name = self.names[wildcards.analysis]
        self._once(wildcards.analysis, prepare_analysis, name, self.analyses[name])
        return self._files(wildcards, "clean")

    def new_data(self, wildcards: Any) -> dict[str, str]:
        return self._files(wildcards, "discriminant")

    def finished_stages(self, wildcards: Any) -> dict[str, str]:
        stages = reported_stages(self.analyses[self.names[wildcards.analysis]])
        return {stage: self._output(wildcards.analysis, stage) for stage in stages}

    def reports(self, wildcards: Any) -> list[str]:
        self._once("", prepare_index, list(self.names))
        return [self._output(folder, "report") for folder in self.names]

    def job(self, stage: str) -> Callable[[Any, Any], Job]:
        # Snakemake does not track params that take `input`. The ledgers do that instead, also where Snakemake
        # has no metadata, and without the import of pandas that its comparison costs.
        def params(wildcards: Any, input: Any) -> Job:
            if stage == "index":
                return index_job(list(self.names), self.results)
            name = self.names[wildcards.analysis]
            return stage_job(stage, name, self.analyses[name], self.results)

        return params

    def threads(self, all_from_mb: float = 4) -> Callable[[Any, Any], int]:
        return lambda wildcards, input: resources.threads(self.workflow, input, all_from_mb)

    def print_outcome(self) -> None:
        for line in outcome(self.analyses, self.results, self.workflow.dag_settings.targets):
            print(line, file=sys.stderr)

    def _once(self, folder: str, prepare: Callable[..., None], *arguments: Any) -> None:
        if self.workflow.is_main_process and folder not in self._prepared:  # not again on a cluster's node
            self._prepared.add(folder)
            with _stopping_plainly():
                prepare(self.workflow, self.results, *arguments)

    def _output(self, folder: str, stage: str) -> str:
        return str(stage_folder(self.results / folder, stage) / outputs_of(stage)[0])

    def _files(self, wildcards: Any, stage: str) -> dict[str, str]:
        """Snakemake takes no braces or angle brackets in an input. The ledger still watches such a file."""
        files = user_files(stage, self.analyses[self.names[wildcards.analysis]])
        return {key: path for key, path in files.items() if not re.search(r"[{}<>]", path)}


def default_config() -> str:
    """The working directory's config, as in any Snakemake workflow, or else the examples."""
    usual = "config/config.yaml"
    return usual if os.path.exists(usual) else str(Path(SNAKEFILE).parent / usual)


def _config_folder(workflow: Any) -> Path | None:
    """Where relative paths start: beside the config file, or for a module where Snakemake works."""
    if workflow.modifier.skip_configfile or not workflow.configfiles:
        return None
    return Path(workflow.configfiles[-1]).absolute().parent


@contextmanager
def _stopping_plainly() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except (MvflowError, OSError) as error:
        atexit.register(tell, f"Error: {error}")
        sys.exit(1)
