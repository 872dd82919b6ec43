"""The page of one analysis: a single HTML file with no script, which asks the network for nothing."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from mvflow.phrases import listed
from mvflow.report.findings import findings
from mvflow.report.methods import methods_paragraph
from mvflow.report.notes import by_cause, unavailable_by_stage
from mvflow.report.parts import Note, Paragraph, Picture, Section
from mvflow.report.references import cited_in
from mvflow.report.sections import cca, clean, coverage, discriminant, parity, pca, regions, robust, selection
from mvflow.report.sheets import Analysis
from mvflow.words import clip

SECTIONS: dict[str, Any] = {
    "clean": clean,
    "robust": robust,
    "regions": regions,
    "coverage": coverage,
    "pca": pca,
    "cca": cca,
    "discriminant": discriminant,
    "selection": selection,
    "parity": parity,
}
FIGURE_BYTES = 6_000_000  # a third more once encoded, which keeps the page under 10 MB


def render(template: str, path: Path, **values: Any) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"clip": clip, "url": quote, "settings": _settings_as_code}
    path.write_text(environment.get_template(template).render(values), encoding="utf-8", newline="\n")


def write_page(analysis: Analysis, path: Path) -> None:
    sections = [_section(name, analysis) for name in SECTIONS if name in analysis.stages]
    room = FIGURE_BYTES
    for part in (part for section in sections for part in section.parts if isinstance(part, Picture)):
        size = part.path.stat().st_size
        part.embedded = size <= room
        room -= size * part.embedded
    methods = methods_paragraph(analysis)
    render(
        "report.html",
        path,
        title=analysis.name,
        findings=findings(analysis.summary),
        unavailable=unavailable_by_stage(analysis.summary["notes"]),
        not_run=_not_run(analysis),
        sections=sections,
        methods=methods,
        references=cited_in(methods),
        provenance=analysis.summary["provenance"],
    )


def _settings_as_code(message: str) -> Markup:
    """Messages put settings in backticks."""
    return Markup(re.sub(r"(?<= )`([a-z_.]+)`", r"<code>\1</code>", str(escape(message))))


def _section(name: str, analysis: Analysis) -> Section:
    stage, module = analysis.stages[name], SECTIONS[name]
    notes = [
        Note("unavailable", f"Unavailable: {listed(methods, 6)}.", cause)
        for cause, methods in by_cause(stage.notes).items()
    ]
    for kind, lead in ("advice", "Caution."), ("info", "Note."):
        messages = dict.fromkeys(note["message"] for note in stage.notes if note["kind"] == kind)
        notes += [Note(kind, lead, message) for message in messages]
    parts = list(module.parts(stage, analysis)) or [Paragraph("Nothing in this section could be computed.")]
    return Section(name, module.TITLE, parts, notes)


def _not_run(analysis: Analysis) -> list[str]:
    """How to get what the analysis did not ask for."""
    config, lines = analysis.config, []
    if not analysis.grouped:
        lines.append("Discriminant analysis and variable selection need a group column (setting `group`).")
    if not config["cca"]["x"]:
        lines.append("Canonical correlations need two blocks of variables (settings `cca.x` and `cca.y`).")
    usual = ("regions", "pca", "cca", "discriminant", "selection")
    if off := [stage for stage in usual if not config[stage]["enabled"]]:
        lines.append(f"Switched off in the config: {listed(off)}.")
    return lines
