"""Writes a command's output file whole, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mvflow.errors import InputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Where to write. The file takes the place of `path` only once it is complete."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. --out takes a file.")
    if path.exists() and not path.is_file():  # a pipe or a device
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".mvflow-{os.getpid()}.draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        kept = " The earlier file is unchanged." if target.exists() else ""
        raise InputError(f"Cannot write {path}: {error.strerror or error}.{kept}") from None
