"""The stages' notes as lines for the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from mvflow.phrases import listed, quoted
from mvflow.report.notes import by_cause
from mvflow.stages.results import RECORD

MOST_CAUSES = 6


def note_lines(notes: Sequence[Mapping[str, str]]) -> Iterator[str]:
    yield from (note["message"] for note in notes if note["kind"] != "unavailable")
    # Small groups stop many methods, each at its own count of rows. One line says it all.
    small = [note for note in notes if "small_group" in note]
    if len(by_cause(small)) > 2:
        groups = quoted(dict.fromkeys(note["small_group"] for note in small))
        cause = (
            f"The sample size is too small in {groups}. Use fewer variables (setting `variables` or `exclude`), or "
            "merge or remove small groups. The report says how many rows each method takes."
        )
        notes = [{**note, "cause": cause} if "small_group" in note else note for note in notes]
    causes = sorted(by_cause(notes).items(), key=lambda item: -len(item[1]))  # the costliest first
    for cause, methods in causes[:MOST_CAUSES]:
        yield f"Unavailable: {listed(sorted(methods, key=len), 9)}. {cause}"
    if len(causes) > MOST_CAUSES:
        yield f"More is unavailable. The report, and each stage's {RECORD}, give every cause."
