"""`mvflow init`: a config with every setting of a table's analysis, each under its description."""

import json
import os
import shlex
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mvflow.cli.settings import given_analyses, given_config, is_config
from mvflow.cli.writing import whole_file
from mvflow.config import FILE_KEYS, Schema, analysis_schema, dump_yaml, is_section
from mvflow.config_checks import check_tables, preview_of
from mvflow.config_reference import describe
from mvflow.errors import InputError
from mvflow.tables.spelling import inert

MOST_COLUMNS_LISTED = 100


def main(args: Namespace) -> int:
    path = args.out or Path("config.yaml")
    if is_config(args.source) or not is_config(path):
        raise InputError("init reads a table and writes a .yaml file, as in: mvflow init iris.csv --out iris.yaml")
    if os.path.lexists(path):
        raise InputError(f"{path} exists. Choose another file with --out.")
    [(name, analysis)] = given_analyses(given_config(args), args).items()
    check_tables(name, analysis)
    columns = list(preview_of(name, analysis).columns)
    listed = ", ".join(inert(json.dumps(column, ensure_ascii=False)) for column in columns[:MOST_COLUMNS_LISTED])
    more = ", ..." if len(columns) > MOST_COLUMNS_LISTED else ""
    for key in FILE_KEYS:
        if analysis[key]:
            analysis[key] = os.path.relpath(analysis[key], path.resolve().parent)

    lines = [
        *_comment(f"The table's columns: {listed}{more}", ""),
        "analyses:",
        f"  {json.dumps(name, ensure_ascii=False)}:",
        *_settings(analysis, analysis_schema(), "    "),
    ]
    with whole_file(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"Wrote {path}. Edit it, then: mvflow run {shlex.quote(str(path))}")
    return 0


def _settings(values: dict[str, Any], spec: Schema, indent: str) -> Iterator[str]:
    for key, setting in spec["properties"].items():
        if is_section(setting):
            yield from ["", *_comment(describe(setting), indent), f"{indent}{key}:"]
            yield from _settings(values[key], setting, indent + "  ")
        else:
            yield from _comment(describe(setting), indent)
            yield f"{indent}{key}: {dump_yaml(values[key], inline=True).strip()}"


def _comment(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")
