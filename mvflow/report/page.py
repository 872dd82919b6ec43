"""The page of one analysis: a single HTML file with no script, which asks the network for nothing."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from mvflow.citations import Citation, cite
from mvflow.phrases import listed
from mvflow.report.notes import by_cause, unavailable_by_stage
from mvflow.report.parts import Part, Picture, Table
from mvflow.report.section import Section
from mvflow.words import capital, clip

FIGURE_BYTES = 6_000_000  # a third more once encoded, which keeps the page under 10 MB
MOLDER_2021 = Citation(
    "Mölder et al., 2021",
    "Mölder, F., Jablonski, K. P., Letcher, B. et al. (2021). Sustainable data analysis with Snakemake. "
    "F1000Research, 10, 33.",
)


@dataclass
class Chapter:
    """A stage that ran, as its record tells it."""

    stage: str
    folder: Path
    section: Section
    notes: list[dict[str, str]]
    files: list[str]  # those that it wrote

    def parts(self) -> Iterator[Part]:
        """Without what points to a file that was not written."""
        for part in self.section.parts:
            if isinstance(part, Picture):
                if f"{part.name}.svg" in self.files:
                    yield part
                continue
            written = [file for file in part.files if file in self.files]
            if isinstance(part, Table) or written or not part.files:
                yield replace(part, files=written)

    def messages(self, kind: str) -> list[str]:
        return list(dict.fromkeys(note["message"] for note in self.notes if note["kind"] == kind))

    def causes(self) -> dict[str, list[str]]:
        return by_cause(self.notes)


def in_reading_order(chapters: Sequence[Chapter]) -> list[Chapter]:
    return sorted(chapters, key=lambda chapter: not chapter.section.leads)


@dataclass
class Glossary:
    """Hands out the meaning of each term once, where the reader first meets it."""

    unexplained: dict[str, str]

    def first_in(self, wording: str, folded: bool = False) -> dict[str, str]:
        """A folded part may never be opened, so its terms stay to be explained."""
        places = {
            term: match.start()
            for term in self.unexplained
            if (match := re.search(rf"(?<!\w){re.escape(term)}s?(?!\w)", wording, re.IGNORECASE))
        }
        found = {term: self.unexplained[term] for term in sorted(places, key=places.__getitem__)}
        if not folded:
            self.unexplained = {term: meaning for term, meaning in self.unexplained.items() if term not in found}
        return found


@dataclass
class Gallery:
    """Embeds figures until the page is full."""

    room: int = field(default_factory=lambda: FIGURE_BYTES)

    def source(self, chapter: Chapter, name: str) -> str | None:
        file = f"{name}.svg"
        if file not in chapter.files or (size := (chapter.folder / file).stat().st_size) > self.room:
            return None
        self.room -= size
        return "data:image/svg+xml;base64," + base64.b64encode((chapter.folder / file).read_bytes()).decode()


def write_page(
    summary: Mapping[str, Any], chapters: Sequence[Chapter], not_run: Sequence[str], has_index: bool, path: Path
) -> None:
    """The chapters come in the order of the work, which the methods keep."""
    sections, provenance = [chapter.section for chapter in chapters], summary["provenance"]
    methods = _methods(sections, provenance)
    works = dict([MOLDER_2021, *(work for section in sections for work in section.references.items())])
    render(
        "report.html",
        path,
        title=summary["name"],
        chapters=in_reading_order(chapters),
        unavailable=unavailable_by_stage(summary["notes"]),
        next_step=summary.get("next_step"),
        not_run=not_run,
        has_index=has_index,
        glossary=Glossary({term: meaning for section in sections for term, meaning in section.terms.items()}),
        gallery=Gallery(),
        methods=methods,
        references=sorted(reference for key, reference in works.items() if key in " ".join(methods)),
        provenance=provenance,
    )


def _methods(sections: Sequence[Section], provenance: Mapping[str, Any]) -> list[str]:
    """A paragraph on the data and their description, and one on the answer if there is one."""
    described = [sentence for section in sections if not section.leads for sentence in section.methods]
    answered = [sentence for section in sections if section.leads for sentence in section.methods]
    (answered or described).append(
        f"The analysis was run with mvflow {provenance['versions']['mvflow']}, a Snakemake workflow "
        f"{cite(MOLDER_2021)}, with random seed {provenance['seed']}."
    )
    paragraphs = [" ".join(sentences) for sentences in (described, answered) if sentences]
    for section in sections:
        for long, short in section.short_forms.items():
            paragraphs = list(_spelled_once(paragraphs, long, short))
    return paragraphs


def _spelled_once(paragraphs: Sequence[str], long: str, short: str) -> Iterator[str]:
    is_spelled = False
    for paragraph in paragraphs:
        before, first, rest = ("", "", paragraph) if is_spelled else paragraph.partition(long)
        is_spelled = is_spelled or bool(first)
        yield before + first + rest.replace(long, short)


def render(template: str, path: Path, **values: Any) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"clip": clip, "capital": capital, "listed": listed, "url": quote, "code": _settings_as_code}
    path.write_text(environment.get_template(template).render(values), encoding="utf-8", newline="\n")


def _settings_as_code(message: str) -> Markup:
    """Messages put settings in backticks."""
    return Markup(re.sub(r"(?<![^ (])`([a-z_.]+(?:: [^`]*)?)`", r"<code>\1</code>", str(escape(message))))
