"""Keeps a run from replacing the results of another table that only shares its name."""

import json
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
    note, data = _read_note(folder), Path(analysis["data"])
    table = _stored_table(folder) or note.get("table")
    if table is None or table == data.resolve() or source.resolve() in (folder / CONFIG, note.get("source")):
        return
    if data.is_file() and _recorded_hash(folder) not in (None, file_hash(data)):
        rename = f", or rename the analysis {name!r}" if is_config(source) else ""
        raise InputError(
            f"{shown(folder)} holds the results of another table, {shown(table)}. To keep both, choose another folder "
            f"with --out{rename}. To replace them, add --replace."
        )


def note_source(analysis: Analysis, folder: Path, source: Path) -> None:
    """After a run, remember its table and what the command was given, if the results are now that table's."""
    note = {"table": Path(analysis["data"]).resolve(), "source": source.resolve()}
    if note == _read_note(folder) or note["source"] == folder / CONFIG or not note["table"].is_file():
        return
    if _recorded_hash(folder) == file_hash(note["table"]):
        _note_file(folder).parent.mkdir(exist_ok=True)
        _note_file(folder).write_text(json.dumps({key: seen_from(folder, str(path)) for key, path in note.items()}))


def _note_file(folder: Path) -> Path:
    return folder.parent / STATE / "sources" / folder.name


def _read_note(folder: Path) -> dict[str, Path]:
    with suppress(*DAMAGE):
        return {key: (folder / path).resolve() for key, path in json.loads(_note_file(folder).read_bytes()).items()}
    return {}


def _recorded_hash(folder: Path) -> str | None:
    with suppress(*DAMAGE):
        return read_record(folder / "clean")["details"]["input"]["sha256"]
    return None


def _stored_table(folder: Path) -> Path | None:
    """From the config that the report's job stores, which is all that plain Snakemake leaves."""
    with suppress(*DAMAGE):
        [stored] = parse_yaml((folder / CONFIG).read_bytes(), CONFIG)["analyses"].values()
        return (folder / stored["data"]).resolve()
    return None
