"""`mvflow run`: the workflow, with a few plain lines in place of Snakemake's output."""

import atexit
import json
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mvflow import SNAKEFILE
from mvflow.cli.display import Bars, Lines
from mvflow.cli.engine import Engine, parse_options
from mvflow.cli.replacing import check_same_table, note_source
from mvflow.cli.settings import given_analyses, given_config, is_config, option_settings
from mvflow.config import Analysis, parse_yaml
from mvflow.config_paths import folder_name
from mvflow.errors import InputError, unknown
from mvflow.jobs import server
from mvflow.jobs.folder import LAST_RUN, claim, failed_folders, failures
from mvflow.runs import CALLER
from mvflow.stages.catalog import STAGES
from mvflow.stages.stored import CONFIG, STATE
from mvflow.tables.spelling import inert
from mvflow.terminal import tell
from mvflow.terminal.outcome import outcome, shown

RESULTS = Path("results")
TARGETS = ("all", *STAGES, "report", "index")
DEFAULT_PROFILE = Path(SNAKEFILE).parent / "profiles/default/profile.yaml"
# Params cover the code and the tables. Snakemake's other triggers would rerun a project that was only moved.
TRIGGERS = ("--rerun-triggers", "mtime", "params", "software-env")


def main(args: Namespace) -> int:
    if args.cores is not None and args.cores < 1:
        raise InputError("--cores must be at least 1.")
    config = given_config(args)
    is_first_run = not ((args.out or RESULTS) / STATE).exists()
    if is_first_run and not args.dry_run and not args.snakemake:
        server.start()  # there will be jobs, so it imports the stages while this process imports Snakemake
    analyses = given_analyses(config, args)
    _check_targets(args.targets, analyses)
    results = _results_folder(args, config)
    _check_own_config(args, analyses, results)
    if args.dry_run:
        _check_tables_replaced(args, analyses, results)
        with TemporaryDirectory() as scratch:
            engine, succeeded = _run(args, analyses, results if results.exists() else Path(scratch), Path(scratch))
    else:
        claim(results / STATE)  # first, as a run that holds it may be writing another table's results
        _check_tables_replaced(args, analyses, results)
        engine, succeeded = _run(args, analyses, results, results / STATE / LAST_RUN)
        for name, analysis in analyses.items():
            note_source(analysis, results / folder_name(name), args.source)

    if engine.was_stopped and not succeeded:
        tell("Stopped. The same command finishes the work.")
        return 130
    has_run = engine.executed and not engine.dry
    has_cause = has_run and failures(results / STATE)
    if has_run and succeeded and engine.storage:
        print(inert(f"Results: {engine.storage.rstrip('/')}/{results.name}"), flush=True)
    elif has_run and (succeeded or has_cause) and not engine.storage:
        failed = failed_folders(results / STATE)  # what lies in those is from an earlier run
        finished = {name: analysis for name, analysis in analyses.items() if folder_name(name) not in failed}
        for line in outcome(finished, results, args.targets):
            print(inert(line), flush=True)
    if not succeeded and not has_cause:
        # No job left a cause, so Snakemake knows best. At exit, like the causes that jobs leave.
        atexit.register(tell, engine.last_words())
    return 0 if succeeded else 1


def _check_targets(targets: list[str], analyses: dict[str, Analysis]) -> None:
    for target in targets:
        if target not in TARGETS:
            raise unknown("target", target, TARGETS)
        # A stage that is asked for together with the report goes into it.
        if target in STAGES and STAGES[target].on_request and {"all", "report"} & set(targets):
            for analysis in analyses.values():
                analysis[target]["enabled"] = True


def _results_folder(args: Namespace, config: dict[str, Any]) -> Path:
    configured = (config.get("pathvars") or {}).get("results")
    results = (args.out or (args.source.parent / configured if configured else RESULTS)).resolve()
    if results.is_file():
        raise InputError(f"{shown(results)} is a file. --out takes a folder.")
    return results


def _check_own_config(args: Namespace, analyses: dict[str, Analysis], results: Path) -> None:
    stored_configs = [results / folder_name(name) / CONFIG for name in analyses]
    if args.source.resolve() in stored_configs and option_settings(args):
        raise InputError(
            f"{args.source} records the settings of the results beside it, and a run never rewrites its own "
            "config. Make the change in that file, run a copy of it, or choose another folder with --out."
        )


def _check_tables_replaced(args: Namespace, analyses: dict[str, Analysis], results: Path) -> None:
    if not args.replace:
        for name, analysis in analyses.items():
            check_same_table(name, analysis, results / folder_name(name), args.source)


def _profile_options() -> list[str]:
    """The default profile as options. Left to read it, Snakemake would parse its whole command line twice."""
    profile = parse_yaml(DEFAULT_PROFILE.read_bytes(), DEFAULT_PROFILE.name)
    options = [f"--{key}" if value == "true" else f"--{key}={value}" for key, value in profile.items()]
    return ["--workflow-profile=none", *options]


def _run(args: Namespace, analyses: dict[str, Analysis], results: Path, scratch: Path) -> tuple[Engine, bool]:
    # Snakemake works inside the results folder, so that no character of its path reaches a pattern.
    options = [f"--snakefile={SNAKEFILE}", f"--directory={results / STATE}", f"--configfile={scratch / 'config.json'}"]
    if args.cores or not any("profile" in option or "executor" in option for option in args.snakemake):
        options.append(f"--cores={args.cores or 'all'}")
    if args.dry_run:
        options.append("--dry-run")
    parser, parsed = parse_options([*args.targets, *_profile_options(), *TRIGGERS, *options, *args.snakemake])

    has_bars = sys.stderr.isatty() and not args.verbose
    config = {
        "analyses": analyses,
        "pathvars": {"results": results.name if parsed.default_storage_provider else "..", "logs": "logs"},
        CALLER: {
            "configs": [str(args.source.absolute())] if is_config(args.source) else [],
            "home": str(Path.cwd()),
            "state": str(results / STATE),
            "bars": str(scratch) if has_bars else None,
        },
    }
    (scratch / "config.json").write_text(json.dumps(config), encoding="utf-8")
    engine = Engine(None if args.verbose else Bars(scratch) if has_bars else Lines())
    return engine, engine.run(parser, parsed)
