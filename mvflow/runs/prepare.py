"""Before any job, while Snakemake builds its graph: locking, checking, and finding stale results."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from mvflow.config import Analysis
from mvflow.runs.analysis import ON_REQUEST, STAGES, folder_name, reported_stages, why_not
from mvflow.runs.checks import check_not_results, check_tables
from mvflow.runs.describe import Job, index_job, stage_job
from mvflow.runs.folder import claim
from mvflow.runs.ledger import Ledger, file_signature, outputs_of

DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's, in jobs and seconds


def prepare_analysis(workflow: Any, results: Path, name: str, analysis: Analysis) -> None:
    executing, folder = _begin(workflow, results.resolve()), results / folder_name(name)
    jobs = [stage_job(stage, name, analysis, results) for stage in (*STAGES, "report") if not why_not(stage, analysis)]
    stale = {job["stage"] for job in jobs if _force_if_stale(workflow, job)}
    reported = {*reported_stages(analysis), "report"}
    if stale & reported:
        check_tables(name, analysis, made_by_a_rule=partial(_has_rule, workflow))
        check_not_results(name, analysis, folder)
    for stage in set(STAGES) - reported:  # switched off, or run on request and now out of date
        ledger = Ledger(folder, stage)
        if executing and ledger.entry["files"] and (stage not in ON_REQUEST or stage in stale):
            ledger.clear_dependents()
            ledger.clear()
            workflow.iocache.deactivate()  # Snakemake may have seen these files already


def prepare_index(workflow: Any, results: Path, folders: list[str]) -> None:
    _begin(workflow, results.resolve())
    _force_if_stale(workflow, index_job(folders, results))


def _force_if_stale(workflow: Any, job: Job) -> bool:
    ledger, outputs = Ledger(Path(job["results"], job["folder"]), job["stage"]), outputs_of(job["stage"])
    output = ledger.folder / outputs[0]
    if job["stage"] not in ON_REQUEST or output.exists():
        ledger.check_free(outputs)  # Snakemake deletes a job's outputs before it starts, whoever wrote them
    # A table that another rule makes may be temporary, and so missing with nothing wrong.
    files = {key: path for key, path in job["files"].items() if os.path.isfile(path)}
    lost = any(key not in files and not _has_rule(workflow, path) for key, path in job["files"].items())
    if not lost and ledger.is_current(job["recipe"], {key: file_signature(files[key]) for key in files}):
        return False
    if output.exists():
        workflow.dag.forcefiles.add(str(output))
    return True


def _begin(workflow: Any, results: Path) -> bool:
    """Lock the results folder if jobs are about to run, and say whether they are."""
    if workflow.executor_plugin is None or workflow.dryrun:
        return False
    if claim(results):
        workflow.iocache.deactivate()  # the run that we waited for has changed the files
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == DEFAULT_RATE_LIMIT:
        # The limit protects clusters. Here its timer would only delay the exit by a second.
        workflow.scheduling_settings.max_jobs_per_timespan = None
    return True


def _has_rule(workflow: Any, path: str) -> bool:
    return any(rule.is_producer(path) for rule in workflow.rules)
