"""Progress of long work. It goes to the `mvflow` logger, and whoever listens decides how to show it."""

import logging
from collections.abc import Iterable, Iterator, Sized

log = logging.getLogger("mvflow")


def tracked[Item](items: Iterable[Item], task: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a log record before each one. A record carries `task`, `done` and `total`."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    for done, item in enumerate(items):
        report_progress(task, done, total)
        yield item


def report_progress(task: str, done: int, total: int | None) -> None:
    count = f"{done + 1}" if total is None else f"{done + 1} of {total}"
    log.info("%s: %s", task, count, extra={"task": task, "done": done, "total": total})
