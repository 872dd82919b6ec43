"""The folder that one stage writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

lazy import pandas as pd
lazy from matplotlib.figure import Figure

from mvflow.errors import TooFewRowsError, UnavailableError
from mvflow.report.section import Section
from mvflow.words import capital
lazy from mvflow.plots.canvas import save_svg
lazy from mvflow.tables.write import write_csv

RECORD = "stage.json"


class Results:
    """Collects a stage's files, numbers for `summary.json`, notes and section. `close` writes its record, last."""

    def __init__(self, stage: str, folder: Path) -> None:
        self.stage = stage
        self.folder = folder
        self.summary: dict[str, Any] = {}  # merged into the top level of summary.json
        self.details: dict[str, Any] = {}  # what later stages need besides
        self.section = Section(capital(stage))
        self.notes: list[dict[str, str]] = []
        self.files: list[str] = []
        self.causes: dict[str, str] = {}  # why an output was not written, by its name

    def path(self, name: str) -> Path:
        """Where to write a file. Names are ours, never the user's text."""
        self.files.append(name)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def table(self, name: str, table: pd.DataFrame) -> None:
        """Write `name`.csv. A named index becomes the first columns."""
        write_csv(table, self.path(f"{name}.csv"))

    def figure(self, name: str, figure: Figure) -> None:
        save_svg(figure, self.path(f"{name}.svg"))

    def json(self, name: str, content: Any) -> None:
        write_json(content, self.path(f"{name}.json"))

    def note(self, kind: Literal["unavailable", "advice", "info"], subject: str, message: str) -> None:
        self.notes.append({"stage": self.stage, "kind": kind, "subject": subject, "message": message})

    def unavailable(self, subject: str, cause: UnavailableError | str) -> None:
        """`subject` is a method as it reads in mid-sentence, such as "the robust fit"."""
        self.note("unavailable", subject, f"{capital(subject)} is unavailable. {cause}")
        self.notes[-1]["cause"] = str(cause)
        if isinstance(cause, TooFewRowsError) and cause.group is not None:
            self.notes[-1]["small_group"] = str(cause.group)

    @contextmanager
    def attempt(self, subject: str, output: str | None = None) -> Iterator[None]:
        """Run one method. If it cannot apply, note why, also for its `output`, and let the stage go on."""
        try:
            yield
        except UnavailableError as error:
            self.unavailable(subject, error)
            if output:
                self.causes[output] = str(error)

    def close(self) -> None:
        record = {"summary": self.summary, "details": self.details, "notes": self.notes, "files": self.files}
        write_json(record | {"section": asdict(self.section)}, self.folder / RECORD)


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())
    path.write_text(text + "\n", encoding="utf-8")


def read_record(folder: Path) -> dict[str, Any]:
    """The record of a finished stage."""
    return json.loads((folder / RECORD).read_text(encoding="utf-8"))
