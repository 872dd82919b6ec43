"""How far a run has come: bars on a terminal, and otherwise a line for each job."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

lazy from tqdm import tqdm

from mvflow.tables.spelling import inert
from mvflow.terminal import tell
from mvflow.terminal.progress import SECONDS_BETWEEN_BARS, bar_file

MOST_TASKS_SHOWN = 4


class Lines:
    def __init__(self) -> None:
        self.total = 0
        self.started: set[int] = set()

    def begin(self, total: int) -> None:
        self.total = total

    def start(self, job: int, label: str) -> None:
        self.started.add(job)
        tell(f"[{len(self.started)}/{self.total}] {label}")

    def finish(self, job: int) -> None:
        pass

    def close(self) -> None:
        pass


class Bars:
    """One bar for the run, and under it those that long jobs leave in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: dict[int, str] = {}
        self.finished: set[int] = set()
        self.closing = threading.Event()
        self.drawer: threading.Thread | None = None

    def begin(self, total: int) -> None:
        self.drawer = threading.Thread(target=self._draw, args=[total], daemon=True)
        self.drawer.start()

    def start(self, job: int, label: str) -> None:
        self.running[job] = label

    def finish(self, job: int) -> None:
        if self.running.pop(job, None):
            self.finished.add(job)

    def close(self) -> None:
        self.closing.set()
        if self.drawer:
            self.drawer.join()

    def _draw(self, total: int) -> None:
        style = {"file": sys.__stderr__, "leave": False, "dynamic_ncols": True}
        layout = "{n_fmt}/{total_fmt} jobs |{bar:20}| {elapsed} gone, {remaining} left  {desc}"
        run = tqdm(total=total, bar_format=layout, smoothing=0, **style)
        tasks: list[tqdm] = []
        while not self.closing.wait(SECONDS_BETWEEN_BARS):
            labels = list(self.running.values())
            run.n = len(self.finished)
            run.set_description_str(inert(", ".join(labels)).replace("\n", " "))
            texts = self._task_bars(labels)[:MOST_TASKS_SHOWN]
            tasks += [tqdm(bar_format="{desc}", **style) for _ in texts[len(tasks) :]]
            for place, line in enumerate(tasks):
                line.set_description_str(texts[place] if place < len(texts) else "")
        for bar in *reversed(tasks), run:
            bar.close()

    def _task_bars(self, labels: list[str]) -> list[str]:
        texts = []
        for label in labels:
            with suppress(FileNotFoundError):
                texts.append(bar_file(self.folder, label).read_text(encoding="utf-8", errors="replace"))
        return texts
