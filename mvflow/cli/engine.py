"""Runs Snakemake in this process, and follows the events in its log."""

import gc
import io
import logging
import os
import signal
import socket
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any
from urllib.parse import unquote

lazy from snakemake.cli import args_to_api, parse_args
lazy from snakemake.logging import logger

from mvflow.cli.display import Bars, Lines
from mvflow.tables.spelling import inert
from mvflow.terminal import tell


def parse_options(options: list[str]) -> tuple[ArgumentParser, Namespace]:
    gc.disable()  # imports make no garbage, and looking for it takes a fifth of their time
    parser, args = parse_args(options)
    gc.freeze()
    gc.enable()
    if args.report:  # Snakemake would look for it from its own working directory
        args.report = args.report.absolute()
    if args.executor in (None, "local") and not any(option.startswith("--max-jobs-per") for option in options):
        args.max_jobs_per_timespan = None  # the limit protects clusters, and here would delay the exit by a second
    return parser, args


class Engine(logging.Filter):
    """Without a display, Snakemake's own output is shown."""

    def __init__(self, display: Bars | Lines | None) -> None:
        self.display = display
        self.executed = False  # `--summary` and the like execute nothing
        self.dry = False
        self.storage = ""  # where the results go, if not to the local disk
        self.has_jobs = False
        self.was_stopped = False
        self.dead_jobs: list[str] = []
        self.errors: list[str] = []

    def run(self, parser: ArgumentParser, args: Namespace) -> bool:
        self.dry = args.dryrun
        if args.default_storage_provider:
            self.storage = args.default_storage_prefix or args.default_storage_provider
        held_back = io.StringIO()
        logger.addFilter(self)
        if self.display and args.software_deployment_method and not self.dry:
            tell("Any environment that is missing is created first. This can take a few minutes.")
        try:
            with self._noting_signals(), redirect_stderr(held_back if self.display else sys.stderr):
                succeeded = args_to_api(args, parser)
        finally:
            if self.display:
                self.display.close()
        if succeeded and not self.executed:
            sys.stderr.write(held_back.getvalue())
        elif succeeded and self.display and not self.has_jobs:
            tell("Everything is up to date.")
        return succeeded

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = str(getattr(record, "event", "")), vars(record)
        if event == "workflow_started":
            self.executed = True
        elif event == "job_error":
            logs = ", ".join(map(os.path.abspath, fields["log"]))
            self.dead_jobs.append(
                f"The job {fields['rule_name']} died without a cause, as when memory runs out. See {logs}"
            )
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage().strip())
        if self.display:
            self._show(self.display, event, fields)
        return not (self.display and self.dry)  # a dry run logs to standard output

    def last_words(self) -> str:
        return "Error: " + "\n".join(self.dead_jobs or self.errors or ["Snakemake failed. --verbose shows why."])

    def _show(self, display: Bars | Lines, event: str, fields: dict[str, Any]) -> None:
        if event == "run_info" and not self.dry:
            display.begin(sum(count for rule, count in fields["stats"].items() if _is_job(rule)))
        elif event == "job_info" and _is_job(fields["rule_name"]):
            self.has_jobs = True
            if self.dry:
                print(inert(f"would run {_label(fields)}"))
            else:
                display.start(fields["jobid"], _label(fields))
        elif event in ("job_finished", "job_error"):
            display.finish(fields.get("job_id", fields.get("jobid", -1)))

    @contextmanager
    def _noting_signals(self) -> Iterator[None]:
        """Snakemake handles Ctrl-C and `kill` itself, and ends as after a failed job."""
        reader, writer = socket.socketpair()
        with reader, writer:
            writer.setblocking(False)
            before = signal.set_wakeup_fd(writer.fileno())
            try:
                yield
            finally:
                signal.set_wakeup_fd(before)
                writer.shutdown(socket.SHUT_WR)
                self.was_stopped = bool({signal.SIGINT, signal.SIGTERM} & set(reader.recv(1024)))


def _is_job(rule: str) -> bool:
    """The other rules only name targets."""
    return rule.startswith("run_") or rule == "index"


def _label(job: dict[str, Any]) -> str:
    stage = job["rule_name"].removeprefix("run_").rstrip("0123456789").removesuffix("_")
    analysis = dict(job["wildcards"]).get("analysis")
    return f"{unquote(analysis)}: {stage}" if analysis else stage
