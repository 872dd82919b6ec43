"""Passes a job's progress on: as a bar for `mvflow run` to draw, or as a plain line now and then."""

import logging
import time
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

lazy from tqdm import tqdm

from mvflow.tables.spelling import inert

QUIET_SECONDS = 1  # a task that ends sooner is not shown, so an inner loop does not hide the outer one
SECONDS_BETWEEN_LINES = 3
SECONDS_BETWEEN_BARS = 0.2
LINE = "{desc}: {n_fmt} of {total_fmt}, {remaining} left"
BAR = "{desc} |{bar:12}| {n_fmt}/{total_fmt}, {remaining} left"
WITHOUT_TOTAL = "{desc}: {n_fmt} done"


def bar_file(folder: Path, label: str) -> Path:
    return folder / quote(label, safe="")[-200:]


class Progress(logging.Handler):
    """Follows the records of `mvflow.progress`. Bars go to a file in `bars`, if that folder is given."""

    def __init__(self, label: str, terminal: TextIO, bars: str | None) -> None:
        super().__init__()
        self.label = label
        self.terminal = terminal
        self.bar = bar_file(Path(bars), label) if bars else None
        self.tasks: dict[str, tuple[float, int]] = {}  # when each began, and how far it has come
        self.last_shown = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        if "task" not in vars(record):
            return
        task, done, total = (vars(record)[name] for name in ("task", "done", "total"))
        now = time.monotonic()
        began, before = self.tasks.get(task, (now, 0))
        if done < before or not done:  # the task has started again
            began = now
        self.tasks[task] = began, done
        pause = SECONDS_BETWEEN_BARS if self.bar else SECONDS_BETWEEN_LINES
        if now - began >= QUIET_SECONDS and now - self.last_shown >= pause:
            self.last_shown = now
            self._show(task, done, total, now - began)

    def _show(self, task: str, done: int, total: int | None, seconds: float) -> None:
        layout = (BAR if self.bar else LINE) if total else WITHOUT_TOTAL
        text = tqdm.format_meter(done, total, seconds, prefix=inert(f"{self.label}: {task}"), bar_format=layout)
        if self.bar is None:
            print(text, file=self.terminal, flush=True)
        elif self.bar.parent.is_dir():  # unless the run has been killed
            self.bar.write_text(text, encoding="utf-8")
