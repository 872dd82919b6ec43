"""The stages' notes on what is unavailable. One cause often stops many methods, and is given once."""

from collections.abc import Iterable, Mapping

from mvflow.phrases import listed

Notes = Iterable[Mapping[str, str]]


def by_cause(notes: Notes) -> dict[str, list[str]]:
    """For each cause, the methods that it makes unavailable."""
    return _subjects_by("cause", notes)


def unavailable_by_stage(notes: Notes) -> dict[str, str]:
    """A few words on what each stage could not compute. Its section has the rest."""
    return {stage: listed(sorted(methods, key=len), 3) for stage, methods in _subjects_by("stage", notes).items()}


def _subjects_by(key: str, notes: Notes) -> dict[str, list[str]]:
    subjects: dict[str, dict[str, None]] = {}
    for note in notes:
        if note["kind"] == "unavailable":
            subjects.setdefault(note[key], {})[note["subject"]] = None
    return {value: list(found) for value, found in subjects.items()}
