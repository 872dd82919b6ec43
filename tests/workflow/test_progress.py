"""What a long job shows, on a terminal and without one."""

import fcntl
import io
import logging
import os
import pty
import struct
import termios
from contextlib import suppress

from mvflow.terminal import progress
from tests.workflow.commands import start


def follow(steps, monkeypatch, bars=None):
    """`steps` has the second, task, count and total of each record."""
    now, terminal = [0], io.StringIO()
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    handler = progress.Progress("birds: selection", terminal, bars)
    for now[0], task, done, total in steps:
        handler.emit(logging.makeLogRecord({"task": task, "done": done, "total": total}))
    return terminal.getvalue().splitlines()


def test_plain_lines_give_the_total_and_the_time_left_of_the_outer_task(monkeypatch):
    steps = [(0, "folds", 0, 10), (3.5, "steps", 0, 2), (3.9, "steps", 1, 2), (4, "folds", 1, 10), (5, "folds", 2, 10)]
    assert follow(steps, monkeypatch) == ["birds: selection: folds: 1 of 10, 00:36 left"]


def test_a_task_that_starts_again_is_timed_afresh(monkeypatch):
    steps = [(0, "folds", 0, 4), (1, "folds", 3, 4), (100, "folds", 0, 4), (104, "folds", 2, 4)]
    assert follow(steps, monkeypatch) == ["birds: selection: folds: 2 of 4, 00:04 left"]


def test_a_bar_is_left_for_the_run_to_draw(monkeypatch, tmp_path):
    assert follow([(0, "folds", 0, 4), (2, "folds", 2, 4)], monkeypatch, bars=tmp_path) == []
    bar = progress.bar_file(tmp_path, "birds: selection").read_text(encoding="utf-8")
    assert bar == "birds: selection: folds |██████      | 2/4, 00:02 left"


def test_a_terminal_gets_a_bar_and_none_of_the_users_escape_codes(fresh):
    table = fresh / "birds.csv"
    table.write_text(table.read_text().replace("Adelie", "\x1b[2JAdelie", 2))  # a group so small that it is named
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    process = start("mvflow", "run", "config.yaml", "robust", cwd=fresh, stdout=terminal, stderr=terminal)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):  # Linux ends a terminal with an error
        while chunk := file.read(4096):
            shown += chunk
    assert process.wait() == 0
    assert b"/2 jobs |" in shown
    assert b"[1/2]" not in shown
    assert b"\x1b[2J" not in shown
    assert b"Adelie" in shown
