"""Keeps a run from replacing the results of another table that only shares its name."""

import json
import os
from contextlib import suppress
from pathlib import Path

from mvflow.config import Analysis, parse_yaml
from mvflow.config_paths import file_hash
from mvflow.errors import InputError
from mvflow.runs.stored import CONFIG, Stored
from mvflow.terminal.outcome import shown


def check_same_table(name: str, analysis: Analysis, folder: Path, config: Path | None) -> None:
    """A table that was moved or edited is the same, and so is one that the same config now names."""
    earlier = _earlier_table(folder)
    if earlier is None or not os.path.isfile(analysis["data"]):
        return
    table, content, configs = earlier
    if table.resolve() == Path(analysis["data"]).resolve():
        return
    if config and (configs is None or config.resolve() in [folder / CONFIG, *configs]):
        return
    if file_hash(analysis["data"]) != content:
        raise InputError(
            f"{shown(folder)} holds the results of another table, {shown(table)}. To keep both, choose another folder "
            f"with --out{f', or rename the analysis {name!r}' if config else ''}. To replace them, add --replace."
        )


def _earlier_table(folder: Path) -> tuple[Path, str, list[Path] | None] | None:
    """Its path, its hash and the configs that named it, as far as the folder says."""
    clean = Stored(folder, "clean")
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):  # damaged results are rebuilt
        content = json.loads(clean.main_file.read_bytes())["details"]["input"]["sha256"]
        if tables := clean.receipt.get("tables"):
            return folder / tables["data"], content, [(folder / file).resolve() for file in clean.receipt["configs"]]
        [stored] = parse_yaml((folder / CONFIG).read_bytes(), CONFIG)["analyses"].values()
        return folder / stored["data"], content, None
    return None
