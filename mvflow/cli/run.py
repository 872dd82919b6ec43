"""`mvflow run`: Snakemake in this process, with a few plain lines in place of its output."""

import atexit
import gc
import io
import json
import logging
import os
import sys
from argparse import Namespace
from contextlib import ExitStack, redirect_stderr
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from urllib.parse import unquote

from mvflow import SNAKEFILE
from mvflow.cli.settings import given_analyses, given_config
from mvflow.errors import InputError, unknown
from mvflow.runs.analysis import ON_REQUEST, STAGES
from mvflow.runs.folder import failures, tell
from mvflow.runs.ledger import STATE
from mvflow.runs.outcome import outcome, shown

TARGETS = ("all", *STAGES, "report", "index")


def main(args: Namespace) -> int:
    config = given_config(args)
    analyses = given_analyses(config, args)
    for target in args.targets:
        if target not in TARGETS:
            raise unknown("target", target, TARGETS)
    if {"all", "report"} & set(args.targets):  # asked for together with the report, they go into it
        for analysis in analyses.values():
            for stage in set(ON_REQUEST) & set(args.targets):
                analysis[stage]["enabled"] = True
    configured = (config.get("pathvars") or {}).get("results")
    results = (args.out or (args.source.parent / configured if configured else Path("results"))).resolve()
    if results.is_file():
        raise InputError(f"{shown(results)} is a file. --out takes a folder.")

    with ExitStack() as stack:
        if args.dry_run and not results.exists():
            results = Path(stack.enter_context(TemporaryDirectory()))
        # Snakemake works inside the results folder, so that no character of its path reaches a pattern.
        (results / STATE).mkdir(parents=True, exist_ok=True)
        file = stack.enter_context(NamedTemporaryFile("w", suffix=".json", dir=results / STATE))
        json.dump({"analyses": analyses, "pathvars": {"results": "..", "logs": "logs"}}, file)
        file.flush()
        watcher = _Watcher(args.verbose)
        succeeded = watcher.run(_snakemake_options(args, results, file.name))

    if watcher.interrupted:
        tell("Stopped. The same command finishes the work.")
        return 130
    if watcher.executed and not watcher.dry and (succeeded or failures(results)):
        print(*outcome(analyses, results, args.targets), sep="\n", flush=True)
    if not succeeded and not (watcher.executed and failures(results)):
        # No job left a cause, so Snakemake knows best. At exit, like the causes that jobs leave.
        atexit.register(tell, watcher.last_words())
    return 0 if succeeded else 1


def _snakemake_options(args: Namespace, results: Path, config: str) -> list[str]:
    # The same as the default profile, which would make Snakemake parse its options twice.
    options = [
        "--workflow-profile=none",
        "--scheduler=greedy",
        "--keep-going",
        "--rerun-incomplete",
        "--nolock",
    ]
    # The ledgers track code and settings. Snakemake's own tracking would rerun a project that was only moved.
    options += ["--rerun-triggers", "mtime", "software-env"]
    options += [f"--snakefile={SNAKEFILE}", f"--directory={results / STATE}", f"--configfile={config}"]
    if args.cores is not None and args.cores < 1:
        raise InputError("--cores must be at least 1.")
    if args.cores or not any("profile" in option or "executor" in option for option in args.snakemake):
        options.append(f"--cores={args.cores or 'all'}")
    return [*args.targets, *options, *["--dry-run"] * args.dry_run, *args.snakemake]


class _Watcher(logging.Filter):
    """Runs Snakemake and follows its log."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.executed = self.dry = False  # `--summary` and the like execute nothing
        self.interrupted = False
        self.total = 0
        self.started: set[int] = set()
        self.errors: list[str] = []

    def run(self, options: list[str]) -> bool:
        gc.disable()  # imports make no garbage, and looking for it takes a fifth of their time
        from snakemake.cli import args_to_api, parse_args
        from snakemake.exceptions import print_exception
        from snakemake.logging import logger

        gc.freeze()
        gc.enable()
        held_back = io.StringIO()
        logger.addFilter(self)
        try:
            parser, args = parse_args(options)
            self.dry = args.dryrun
            if args.report:  # Snakemake would look for it from its own working directory
                args.report = args.report.absolute()
            with redirect_stderr(sys.stderr if self.verbose else held_back):
                succeeded = args_to_api(args, parser)
        except Exception as error:
            with redirect_stderr(held_back):
                print_exception(error)
            return False
        if succeeded and not self.executed:
            sys.stderr.write(held_back.getvalue())
        elif succeeded and not self.started and not self.verbose:
            tell("Everything is up to date.")
        return succeeded

    def filter(self, record: logging.LogRecord) -> bool:
        event = str(getattr(record, "event", ""))
        fields = vars(record)
        if event == "workflow_started":
            self.executed = True
        elif event == "run_info":
            self.total = sum(n for rule, n in fields["stats"].items() if _is_job(rule))
        elif event == "job_info" and _is_job(fields["rule_name"]):
            self._show_job(fields)
        elif event == "job_error":
            logs = ", ".join(map(os.path.abspath, fields["log"]))
            self.errors.append(
                f"The job {fields['rule_name']} died without a cause, as when memory runs out. See {logs}"
            )
        elif str(record.msg).startswith(("Terminating processes on user request", "Will exit after")):
            self.interrupted = True
        elif str(record.msg).startswith("Creating conda environment") and not self.verbose:
            tell("Creating a conda environment. This can take a few minutes.")
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage().strip())
        return self.verbose or not self.dry  # a dry run logs to standard output

    def last_words(self) -> str:
        died = [error for error in self.errors if error.startswith("The job ")]
        return "Error: " + "\n".join(died or self.errors or ["Snakemake failed. --verbose shows why."])

    def _show_job(self, fields: dict) -> None:
        self.started.add(fields["jobid"])
        analysis = unquote(dict(fields["wildcards"]).get("analysis", ""))
        label = ": ".join(filter(None, [analysis, fields["rule_name"].removeprefix("run_")]))
        if self.dry and not self.verbose:
            print(f"would run {label}")
        elif not self.verbose:
            tell(f"[{len(self.started)}/{self.total}] {label}")


def _is_job(rule: str) -> bool:
    """The other rules only name targets."""
    return rule.startswith("run_") or rule == "index"
