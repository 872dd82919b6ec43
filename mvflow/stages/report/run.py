"""summary.json and the page, from the records of the stages that ran."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import mvflow
from mvflow.errors import UnavailableError
from mvflow.phrases import listed
from mvflow.report.page import Chapter, in_reading_order, write_page
from mvflow.report.section import NextStep, Section
from mvflow.stages.catalog import STAGES
from mvflow.stages.results import Results, read_record
from mvflow.terminal.notes import note_lines

FORMAT = 1
PACKAGES = ("numpy", "scipy", "pandas", "pyarrow", "matplotlib", "snakemake")
# The settings that name columns: those of the rules' own, and those of the table.
OF_THE_RULES = ("discriminant.density_variable", "selection.force")
OF_THE_TABLE = ("cca.x", "cca.y", "regions.variables", "regions.ellipse", "discriminant.variables")


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    records = {stage: read_record(inputs[stage]) for stage in STAGES if stage in inputs}
    _require_a_result(records)
    chapters = [
        Chapter(stage, inputs[stage], Section.from_json(record["section"]), record["notes"], record["files"])
        for stage, record in records.items()
    ]
    sections = [chapter.section for chapter in in_reading_order(chapters)]
    summary = {"format": FORMAT, "name": settings["name"]}
    summary["findings"] = [sentence for section in sections for sentence in section.findings]
    if step := _next_step(sections, settings["config"]):
        summary["next_step"] = {"gain": step.gain, "line": step.line}
    for record in records.values():
        summary |= record["summary"]
    summary["notes"] = [note for record in records.values() for note in record["notes"]]
    summary["provenance"] = {
        "input": records["clean"]["details"]["input"],
        "seed": settings["config"]["seed"],
        "versions": _versions(),
    }
    out.json("summary", summary)
    write_page(summary, chapters, _not_run(settings["config"]), settings["has_index"], out.path("report.html"))
    out.path("config.yaml").write_text(settings["config_text"], encoding="utf-8")


def _next_step(sections: Sequence[Section], config: Mapping[str, Any]) -> NextStep | None:
    """The first that helps every stage, or else the first."""
    steps = [step for section in sections if (step := section.next_step) and not _clashes(step, config)]
    return max(steps, key=lambda step: step.helps_all, default=None)


def _clashes(step: NextStep, config: Mapping[str, Any]) -> bool:
    """Whether it takes away a column that another setting names. A stage sees only its own settings."""
    named: list[str] = []
    for setting in OF_THE_RULES + OF_THE_TABLE if step.helps_all else OF_THE_RULES:
        stage, key = setting.split(".")
        columns = config[stage][key] or []
        named += [columns] if isinstance(columns, str) else columns
    return not set(map(str.casefold, named)).isdisjoint(map(str.casefold, step.excludes))


def _require_a_result(records: Mapping[str, Any]) -> None:
    analyses = [record for stage, record in records.items() if stage != "clean"]
    if not any(record["summary"] for record in analyses):
        causes = note_lines([note for record in analyses for note in record["notes"]])
        raise UnavailableError("\n  ".join(["Nothing could be computed.", *causes]))


def _not_run(config: Mapping[str, Any]) -> list[str]:
    """How to get the usual stages that the analysis did not ask for."""
    reasons: dict[str, list[str]] = {}
    for stage in STAGES.values():
        if not stage.on_request and (reason := stage.why_not(config)):
            reasons.setdefault(reason, []).append(stage.name)
    return [f"{listed(f'`{name}`' for name in stages)} ({reason})" for reason, stages in reasons.items()]


def _versions() -> dict[str, str]:
    versions = {"mvflow": mvflow.__version__, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):  # a rule's conda environment has no Snakemake
            versions[package] = version(package)
    return versions
