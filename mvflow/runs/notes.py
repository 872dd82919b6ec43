"""The stages' notes as lines for the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from mvflow.report.notes import by_cause
from mvflow.report.words import listed
from mvflow.stages.results import RECORD

MOST_CAUSES = 15


def note_lines(notes: Sequence[Mapping[str, str]]) -> Iterator[str]:
    yield from (note["message"] for note in notes if note["kind"] != "unavailable")
    causes = by_cause(notes)
    for cause, methods in list(causes.items())[:MOST_CAUSES]:
        yield f"Unavailable: {listed(methods, 6)}. {cause}" if methods else cause
    if len(causes) > MOST_CAUSES:
        yield f"More is unavailable. The report, and each stage's {RECORD}, give every cause."
