"""Keeps a run from replacing the results of another table that only shares its name."""

import os
from contextlib import suppress
from pathlib import Path

from mvflow.cli.settings import is_config
from mvflow.config import Analysis, parse_yaml
from mvflow.config_paths import file_hash, seen_from
from mvflow.errors import InputError
from mvflow.stages.results import read_record
from mvflow.stages.stored import CONFIG, STATE
from mvflow.terminal.outcome import shown

DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError)  # damaged results are rebuilt, and not protected


def check_same_table(name: str, analysis: Analysis, folder: Path, source: Path) -> None:
    """A table that was moved or edited is the same, and so is one that the same config now names."""
    try:
        earlier = read_record(folder / "clean")["details"]["input"]
        file_name, content = earlier["name"], earlier["sha256"]
    except DAMAGE:
        return
    table, data = _stored_table(folder), Path(analysis["data"])
    if table == data.resolve() or source.resolve() in (folder / CONFIG, _noted_source(folder)):
        return
    if data.is_file() and file_hash(data) != content:
        rename = f", or rename the analysis {name!r}" if is_config(source) else ""
        raise InputError(
            f"{shown(folder)} holds the results of another table, {shown(table) if table else file_name}. To keep "
            f"both, choose another folder with --out{rename}. To replace them, add --replace."
        )


def note_source(analysis: Analysis, folder: Path, source: Path) -> None:
    """Remember the table or config that the command was given, as the results themselves name no config."""
    if os.path.isfile(analysis["data"]) and source.resolve() != folder / CONFIG:
        _note(folder).parent.mkdir(exist_ok=True)
        _note(folder).write_bytes(os.fsencode(seen_from(folder, str(source))))


def _note(folder: Path) -> Path:
    return folder.parent / STATE / "sources" / folder.name


def _noted_source(folder: Path) -> Path | None:
    return (folder / os.fsdecode(_note(folder).read_bytes())).resolve() if _note(folder).exists() else None


def _stored_table(folder: Path) -> Path | None:
    """Only the report's job stores the config."""
    with suppress(*DAMAGE):
        [stored] = parse_yaml((folder / CONFIG).read_bytes(), CONFIG)["analyses"].values()
        return (folder / stored["data"]).resolve()
    return None
