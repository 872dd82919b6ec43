"""The stages' notes on what is unavailable. One cause often stops many methods, and is given once."""

from collections.abc import Iterable, Mapping

from mvflow.report.words import listed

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
    """A few words on what each stage could not compute."""
    stages: dict[str, list[Mapping[str, str]]] = {}
    for note in notes:
        stages.setdefault(note["stage"], []).append(note)
    methods = {
        stage: dict.fromkeys(
            # The stage's section says which kinds.
            "some prediction regions" if method.startswith("the region of kind") else method.partition(" of kind ")[0]
            for methods in by_cause(own).values()
            for method in methods or [f"part of {stage}"]
        )
        for stage, own in stages.items()
    }
    return {stage: listed(names, 4) for stage, names in methods.items() if names}
