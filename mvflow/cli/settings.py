"""Turns a command's table or config, and its options, into a config."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from mvflow.config import FILE_KEYS, Analysis, analysis_schema, is_url, parse_yaml, resolve
from mvflow.errors import InputError


def is_config(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def given_config(args: Namespace) -> Any:
    """The config as the user wrote it, or one for a bare table."""
    if not args.source.is_file():
        raise InputError(f"There is no file {args.source}.")
    if is_config(args.source):
        return parse_yaml(args.source.read_bytes(), str(args.source))
    name = Path(args.source.name.removesuffix(".gz")).stem
    return {"analyses": {name: {"data": os.path.abspath(args.source)}}}


def given_analyses(config: Any, args: Namespace) -> dict[str, Analysis]:
    """The resolved analyses, each with the settings from the command line."""
    overrides = option_settings(args)
    if isinstance(config, dict) and isinstance(config.get("analyses"), dict):
        config = config | {"analyses": {name: _merged(a, overrides) for name, a in config["analyses"].items()}}
    return resolve(config, lambda name, key: args.source.absolute().parent)


def option_settings(args: Namespace) -> dict[str, Any]:
    known = analysis_schema()["properties"]
    settings = {key: value for key, value in vars(args).items() if key in known and value is not None}
    for assignment in args.set:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, as in pca.scale=false, not '{assignment}'.")
        is_yaml = text in ("", "null") or text.startswith(("[", "{", '"', "'"))  # else text, even "," or "#"
        value = parse_yaml(text, f"--set {key}") if is_yaml else text
        settings = _merged(settings, _nested(key, value, analysis_schema()))
    for key in FILE_KEYS:  # on the command line, paths start where the command is run
        if isinstance(settings.get(key), str) and not is_url(settings[key]):
            settings[key] = os.path.abspath(os.path.expanduser(settings[key]))
    return settings


def _nested(key: str, value: Any, spec: dict[str, Any]) -> dict[str, Any]:
    """Dots separate settings, but not the parts of a column's name, as in transforms.Sepal.Length."""
    head, dot, rest = key.partition(".")
    if dot and "properties" in spec:
        return {head: _nested(rest, value, spec["properties"].get(head, {}))}
    return {key: value}


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
