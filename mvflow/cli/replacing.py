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


def note_source(folder: Path, source: Path) -> None:
    """Remember the table or config that the command was given, as the results themselves name no config."""
    if source.resolve() != folder / CONFIG:
        _note(folder).parent.mkdir(exist_ok=True)
        _note(folder).write_bytes(os.fsencode(seen_from(folder, str(source))))


def check_same_table(name: str, analysis: Analysis, folder: Path, source: Path) -> None:
    """A table that was moved or edited is the same, and so is one that the same config now names."""
    try:
        earlier = read_record(folder / "clean")["details"]["input"]
        table, content = _stored_table(folder) or Path(earlier["name"]), earlier["sha256"]
    except DAMAGE:
        return
    if table == Path(analysis["data"]).resolve() or _is_same_source(folder, source):
        return
    if os.path.isfile(analysis["data"]) and file_hash(analysis["data"]) != content:
        rename = f", or rename the analysis {name!r}" if is_config(source) else ""
        raise InputError(
            f"{shown(folder)} holds the results of another table, {shown(table)}. To keep both, choose another folder "
            f"with --out{rename}. To replace them, add --replace."
        )


def _note(folder: Path) -> Path:
    return folder.parent / STATE / "sources" / folder.name


def _is_same_source(folder: Path, source: Path) -> bool:
    noted = _note(folder).read_bytes() if _note(folder).exists() else b""
    if not noted:  # as after plain Snakemake, which was given some config
        return is_config(source)
    return source.resolve() in (folder / CONFIG, (folder / os.fsdecode(noted)).resolve())


def _stored_table(folder: Path) -> Path | None:
    """Only the report's job stores the config."""
    with suppress(*DAMAGE):
        [stored] = parse_yaml((folder / CONFIG).read_bytes(), CONFIG)["analyses"].values()
        return (folder / stored["data"]).resolve()
    return None
