"""The stages' notes on what is unavailable. One cause often stops many methods, and is given once."""

import re
from collections.abc import Iterable, Mapping

from mvflow.report.words import listed, rule_name

Notes = Iterable[Mapping[str, str]]


def by_cause(notes: Notes) -> dict[str, list[str]]:
    """For each cause, the methods that it makes unavailable. A note that names its own methods has none."""
    causes: dict[str, dict[str, None]] = {}
    for note in notes:
        if note["kind"] == "unavailable":
            subject, found, cause = note["message"].partition(" is unavailable. ")
            methods = causes.setdefault(cause or subject, {})
            if found:
                methods[subject[0].lower() + subject[1:]] = None
    return {cause: list(methods) for cause, methods in causes.items()}


def unavailable_by_stage(notes: Notes) -> dict[str, str]:
    """A few words on what each stage could not compute. Its section has the rest."""
    stages: dict[str, dict[str, None]] = {}
    for note in notes:
        for methods in by_cause([note]).values():
            brief = _briefly(methods[0]) if methods else f"part of {note['stage']}"
            stages.setdefault(note["stage"], {})[brief] = None
    return {stage: listed(methods, 5) for stage, methods in stages.items()}


def _briefly(method: str) -> str:
    method = method.partition(" of kind ")[0].replace("the region", "prediction regions")
    method = re.sub(
        r"^the rule (\w+)$", lambda found: found[1] if found[1].endswith("da") else f"the {found[1]} rule", method
    )
    return " ".join(rule_name(word) for word in method.split())
