"""What the rules ask about an analysis: its targets, its jobs, and which of its results are out of date."""

import atexit
import gc
import hashlib
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mvflow
from mvflow.config import resolve
from mvflow.errors import InputError, MvflowError
from mvflow.runs import resources
from mvflow.runs.analysis import (
    ON_REQUEST,
    STAGES,
    folder_name,
    reported_stages,
    stage_settings,
    stored_config,
    user_files,
    why_not,
)
from mvflow.runs.checks import check_not_results, check_tables
from mvflow.runs.folder import failures, lock_run, tell
from mvflow.runs.ledger import Ledger, file_signature
from mvflow.runs.outcome import outcome
from mvflow.stages.results import RECORD

OUTPUTS = {"report": ["report.html", "summary.json", "config.yaml"], "index": ["index.html"]}


class Plan:
    """One use of the Snakefile. Its methods are the rules' input and params functions."""

    def __init__(self, workflow: Any, config: Any) -> None:
        gc.freeze()  # Snakemake's modules live until the end, so stop searching them for garbage
        self.workflow = workflow
        self.results = Path(workflow.pathvars.apply("<results>"))
        with _stopping_plainly():
            self.by_name = analyses = resolve(config, _config_folder(workflow))
        # The `analysis` wildcard is the folder's name.
        self.names = {folder_name(name): name for name in analyses}
        self.analyses = {folder: analyses[name] for folder, name in self.names.items()}
        self.pattern = "|".join(map(re.escape, self.names))
        self._prepared: set[str] = set()

    def targets(self, stage: str) -> Callable[[Any], list[str]]:
        """The finished `stage` of every analysis that it applies to."""

        def paths(wildcards: Any) -> list[str]:
            causes = {folder: why_not(stage, analysis) for folder, analysis in self.analyses.items()}
            if all(causes.values()):
                with _stopping_plainly():
                    raise InputError(f"No analysis runs '{stage}': {next(iter(causes.values()))}.")
            return [self._output(folder, stage) for folder in causes if not causes[folder]]

        return paths

    def everything(self, wildcards: Any) -> list[str]:
        index = [str(self.results / "index.html")] if len(self.analyses) > 1 else []
        return [self._output(folder, "report") for folder in self.analyses] + index

    def table(self, wildcards: Any) -> dict[str, str]:
        """The input of `clean`. Every job depends on that, so the analysis is prepared here, before any."""
        if self.workflow.is_main_process and wildcards.analysis not in self._prepared:
            self._prepared.add(wildcards.analysis)
            with _stopping_plainly():
                self._prepare(wildcards.analysis)
        return _declarable(user_files("clean", self.analyses[wildcards.analysis]))

    def new_data(self, wildcards: Any) -> dict[str, str]:
        return _declarable(user_files("discriminant", self.analyses[wildcards.analysis]))

    def finished_stages(self, wildcards: Any) -> dict[str, str]:
        stages = reported_stages(self.analyses[wildcards.analysis])
        return {stage: self._output(wildcards.analysis, stage) for stage in stages}

    def reports(self, wildcards: Any) -> list[str]:
        """The input of `index`."""
        if self.workflow.is_main_process and "" not in self._prepared:
            self._prepared.add("")
            with _stopping_plainly():
                self._claim()
                self._force_if_stale("", "index")
        return [self._output(folder, "report") for folder in self.analyses]

    def job(self, stage: str) -> Callable[[Any, Any], dict[str, Any]]:
        # Snakemake does not track params that depend on `input`. The ledger does that instead, also where
        # Snakemake has no metadata, and without the import of pandas that Snakemake's comparison costs.
        return lambda wildcards, input: self._job(wildcards.get("analysis", ""), stage)

    def threads(self, wildcards: Any, input: Any) -> int:
        return resources.threads(self.workflow, input)

    def print_outcome(self) -> None:
        print(
            *outcome(self.by_name, self.results, self.workflow.dag_settings.targets),
            sep="\n",
            file=sys.stderr,
        )

    def _job(self, folder: str, stage: str) -> dict[str, Any]:
        job: dict[str, Any] = {"stage": stage, "folder": folder, "results": str(self.results)}
        if stage == "index":
            job |= {"name": "index", "label": "index", "settings": {"folders": list(self.names)}, "files": {}}
        else:
            name, analysis = self.names[folder], self.analyses[folder]
            job |= {"name": name, "label": f"{name}: {stage}", "files": user_files(stage, analysis)}
            job["settings"] = stage_settings(stage, name, analysis)
            if stage == "report":
                job["config"] = stored_config(name, analysis, self.results / folder)
        recipe = [_code(), job["settings"], list(job["files"]), job.get("config")]
        if stage == "clean":  # the report gives the file's name, and its suffix decides how it is read
            recipe.append(os.path.basename(job["files"]["data"]))
        job["recipe"] = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()
        return job | {"library": mvflow.__file__}

    def _output(self, folder: str, stage: str) -> str:
        inside = OUTPUTS[stage][0] if stage in OUTPUTS else f"{stage}/{RECORD}"
        return str(self.results / folder / inside)

    def _prepare(self, folder: str) -> None:
        name, analysis = self.names[folder], self.analyses[folder]
        executing = self._claim()
        possible = [stage for stage in STAGES if not why_not(stage, analysis)]
        stale = [stage for stage in [*possible, "report"] if self._force_if_stale(folder, stage)]
        reported = [*reported_stages(analysis), "report"]
        if set(stale) & set(reported):
            check_tables(name, analysis, made_by_a_rule=self._has_rule)
            check_not_results(name, analysis, self.results / folder)
        if executing:
            for stage in set(STAGES) - set(reported):
                if stage not in ON_REQUEST or stage in stale:
                    Ledger(self.results / folder, stage).clear()

    def _force_if_stale(self, folder: str, stage: str) -> bool:
        """Also makes sure that the outputs, which Snakemake deletes before a job, are not the user's."""
        job, ledger = self._job(folder, stage), Ledger(self.results / folder, stage)
        if stage not in ON_REQUEST or (ledger.folder / RECORD).exists():
            ledger.check_free(OUTPUTS.get(stage, [RECORD]))
        # A table that another rule makes may be missing for now, or temporary.
        signatures = {key: file_signature(path) for key, path in job["files"].items() if os.path.isfile(path)}
        gone = [path for path in job["files"].values() if not (os.path.isfile(path) or self._has_rule(path))]
        if not gone and ledger.is_current(job["recipe"], signatures):
            return False
        if os.path.exists(self._output(folder, stage)):
            self.workflow.dag.forcefiles.add(self._output(folder, stage))
        return True

    def _claim(self) -> bool:
        """Lock the results folder if jobs are about to run, and say whether they are."""
        if self.workflow.executor_plugin is None or self.workflow.dryrun:
            return False
        lock_run(self.results.resolve())
        _tell_failures_at_exit(self.results.resolve())
        limit = self.workflow.scheduling_settings.max_jobs_per_timespan
        if self.workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
            # This default protects clusters. Here its timer would only delay the exit by a second.
            self.workflow.scheduling_settings.max_jobs_per_timespan = None
        return True

    def _has_rule(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self.workflow.rules)


def default_config() -> str:
    """The working directory's config, as in any Snakemake workflow, or else the examples."""
    usual = "config/config.yaml"
    return usual if os.path.exists(usual) else str(Path(mvflow.SNAKEFILE).parent / usual)


def _config_folder(workflow: Any) -> Path | None:
    """Where relative paths start: beside the config file, or for a module where Snakemake works."""
    if workflow.modifier.skip_configfile or not workflow.configfiles:
        return None
    return Path(workflow.configfiles[-1]).absolute().parent


def _declarable(files: dict[str, str]) -> dict[str, str]:
    """Snakemake cannot take these characters in an input. The ledger watches such a file all the same."""
    return {key: path for key, path in files.items() if not re.search(r"[{}<>]", path)}


@cache
def _code() -> str:
    """A fingerprint of mvflow and of the libraries that its numbers and figures depend on."""
    package = Path(mvflow.__file__).parent
    digest = hashlib.sha256(
        str([version(name) for name in ("matplotlib", "numpy", "pandas", "scipy")]).encode()
    )
    for folder, subfolders, files in os.walk(package):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "workflow"})
        for name in sorted(files):
            digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()


@cache
def _tell_failures_at_exit(results: Path) -> None:
    """After Snakemake's last words. A module cannot use `onerror`."""

    @atexit.register
    def tell_failures() -> None:
        for cause in failures(results):
            tell(f"Error: {cause}")


@contextmanager
def _stopping_plainly() -> Iterator[None]:
    """Snakemake would wrap the message in a traceback."""
    try:
        yield
    except (MvflowError, OSError) as error:
        atexit.register(tell, f"Error: {error}")
        sys.exit(1)
