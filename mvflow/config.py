"""Reads a config, checks it against the schema and fills in the defaults."""

import copy
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml
lazy from jsonschema import Draft202012Validator

from mvflow import SNAKEFILE
from mvflow.errors import InputError, unknown
from mvflow.stages.catalog import STAGES
from mvflow.stats.catalogs import ESTIMATORS, RULES
from mvflow.stats.core.catalog import name_of

Analysis = dict[str, Any]
Schema = dict[str, Any]

FILE_KEYS = tuple(dict.fromkeys(key for stage in STAGES.values() for key in stage.files))
EXAMPLES = "<examples>/"  # starts the path of a table that comes with mvflow
KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a mapping of names to values",
    "string": "text",
}
BOUNDS = {
    "exclusiveMaximum": "must be below {}",
    "exclusiveMinimum": "must be above {}",
    "maxItems": "takes at most {} entries",
    "maximum": "must be at most {}",
    "minItems": "needs {} or more entries",
    "minLength": "is empty",
    "minProperties": "is empty",
    "minimum": "must be at least {}",
    "uniqueItems": "has the same entry twice",
}
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@cache
def schema() -> Schema:
    text = (Path(SNAKEFILE).parent / "config" / "schema.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def analysis_schema() -> Schema:
    return schema()["properties"]["analyses"]["additionalProperties"]


def is_section(spec: Schema) -> bool:
    """Whether a key of the schema groups other settings, as `pca` does."""
    return spec["type"] == "object" and "properties" in spec


class _TextLoader(yaml.SafeLoader):
    """Leaves `no`, `007` and `1e-4` as text. The schema knows which are names and which are numbers."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if tag.endswith(("bool", "int", "float", "timestamp", "value")) else tag

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"'{key.value}' is given again on line {key.start_mark.line + 1}.")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        cause = re.sub(r'in "<\w+ string>", ', "on ", str(error))
        raise InputError(f"{source} is not valid YAML: {cause}") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be a config. Settings go only a few levels down.") from None


def dump_yaml(content: Any, *, inline: bool = False) -> str:
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=inline or None, width=10**6)
    return text.removesuffix("...\n")


def resolve(config: Any, folder_of: Callable[[str, str], Path] | None = None) -> dict[str, Analysis]:
    """Each analysis with every setting present. `folder_of(analysis, setting)` is where a relative path starts."""
    config = _complete(config, schema(), ())
    for error in Draft202012Validator(schema()).iter_errors(config):
        raise _explain(error)
    _check_distinct(config["analyses"])
    for name, analysis in config["analyses"].items():
        _check_together(name, analysis)
        for key in FILE_KEYS:
            if analysis[key]:
                analysis[key] = _located(analysis[key], folder_of(name, key) if folder_of else None)
    return config["analyses"]


def is_url(path: str) -> bool:
    """Whether a table is named for one of Snakemake's storage plugins, as in s3://bucket/table.csv."""
    return re.match(r"[a-z][a-z0-9+]+://", path) is not None


def named(kind: str, value: Any, spec: Schema, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Each (setting, name) where the schema says that the name is a `kind`: "column", "rule" or "estimator"."""
    if isinstance(value, str | dict) and spec.get("format") == kind:
        yield ".".join(path), value
    elif isinstance(value, list):
        for entry in value:
            yield from named(kind, entry, spec.get("items", {}), path)
    elif isinstance(value, dict):
        for key, entry in value.items():
            yield from named(kind, key, spec.get("propertyNames", {}), path)
            yield from named(kind, entry, spec.get("properties", {}).get(key, {}), (*path, key))


def flattened(analysis: Analysis) -> dict[str, Any]:
    """Each setting under its full name, such as `pca.scale`."""
    flat: dict[str, Any] = {}
    for key, spec in analysis_schema()["properties"].items():
        if is_section(spec):
            flat |= {f"{key}.{inner}": analysis[key][inner] for inner in spec["properties"]}
        else:
            flat[key] = analysis[key]
    return flat


def in_setting(setting: str, analysis: str, error: Exception) -> InputError:
    return InputError(f"In '{setting}' of analysis '{analysis}': {error}")


def _complete(value: Any, spec: Schema, path: tuple[str, ...]) -> Any:
    """A copy of `value` in the types that the schema asks for, with its defaults."""
    kinds = _kinds(spec)
    if value is None and "null" not in kinds:  # a key with nothing after it
        value = copy.deepcopy(spec.get("default", {} if "object" in kinds else None))
    if "enabled" in spec.get("properties", {}) and str(value).lower() in TRUTH:  # pca: false
        value = {"enabled": value}
    if isinstance(value, Mapping) and "object" in kinds:
        return _complete_mapping(value, spec, path)
    if "array" in kinds and value is not None and not isinstance(value, Mapping):
        entries = value if isinstance(value, list | tuple) else [value]
        return [_complete(entry, spec["items"], path) for entry in entries]
    return _scalar(value, kinds, path)


def _complete_mapping(given: Mapping[Any, Any], spec: Schema, path: tuple[str, ...]) -> dict[str, Any]:
    known = spec.get("properties", {})
    value = {key: copy.deepcopy(known[key]["default"]) for key in known if "default" in known[key]}
    value.update({str(_scalar(key, ["string"], path)): entry for key, entry in given.items()})
    for key in value:
        if ":" in key and value[key] is None:
            raise InputError(f"In {_place(path)}: '{key}' needs a space after its colon.")
        if key not in known and not spec["additionalProperties"]:
            raise InputError(f"In {_place(path)}: {_unknown_key(key, known)}")
    return {
        key: _complete(value[key], known.get(key, spec["additionalProperties"]), (*path, key))
        for key in {**known, **value}  # in the schema's order
        if key in value
    }


def _scalar(value: Any, kinds: list[str], path: tuple[str, ...]) -> Any:
    if "string" in kinds:
        if isinstance(value, bool):
            raise InputError(f"In {_place(path)}: YAML read a name such as yes or no as {value}. Quote it.")
        return value if value is None or isinstance(value, Mapping | list) else str(value)
    if "boolean" in kinds:
        return TRUTH.get(str(value).lower(), value)
    if re.fullmatch(r"[-+]?\d+", str(value)):
        value = int(value)
    elif re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", str(value)):
        value = int(float(value)) if float(value).is_integer() else float(value)
    elif isinstance(value, float):  # NaN would pass every bound
        value = str(value)
    return float(value) if "number" in kinds and type(value) is int else value


def _unknown_key(key: str, known: Schema) -> str:
    everything = analysis_schema()["properties"]
    homes = [f"'{name}'" for name, spec in everything.items() if key in spec.get("properties", {})]
    homes = ["the analysis itself"] if key in everything else homes
    hint = f" '{key}' belongs under {' or '.join(homes)}." if homes else ""
    return f"{unknown('setting', key, known)}{hint}"


def _located(path: str, folder: Path | None) -> str:
    if path.startswith(EXAMPLES):
        return str(Path(SNAKEFILE).parent / "examples" / "data" / path.removeprefix(EXAMPLES))
    return path if folder is None or is_url(path) else os.path.abspath(folder / os.path.expanduser(path))


def _check_distinct(names: Iterable[str]) -> None:
    """macOS and Windows take names that differ only in case, or in how an accent is encoded, for one folder."""
    seen: dict[str, str] = {}
    for name in names:
        other = seen.setdefault(unicodedata.normalize("NFD", name).casefold(), name)
        if other != name:
            raise InputError(f"The analyses '{other}' and '{name}' would share a folder on some systems. Rename one.")


def _check_together(name: str, analysis: Analysis) -> None:
    """What the schema cannot say."""
    if not name.strip() or name.casefold() == "index.html":
        raise InputError(f"An analysis cannot be named '{name}'.")
    _check_methods(name, analysis)
    cca, selection = analysis["cca"], analysis["selection"]
    if cca["enabled"] and bool(cca["x"]) != bool(cca["y"]):
        raise in_setting("cca", name, InputError("Give both blocks of variables, 'x' and 'y'."))
    if "stepwise" in selection["directions"] and selection["criterion"] != "wilks":
        raise in_setting("selection.directions", name, InputError("'stepwise' needs 'criterion: wilks'."))


def _check_methods(name: str, analysis: Analysis) -> None:
    """A method is imported only to check its parameters, since that takes longer than all else here."""
    for catalog in ESTIMATORS, RULES:
        seen = set()
        for setting, spec in named(catalog.what, analysis, analysis_schema()):
            try:
                if isinstance(spec, dict) or spec not in catalog.names:
                    catalog.make(spec)
                if (setting, name_of(spec)) in seen:
                    raise InputError(f"'{name_of(spec)}' is listed twice. Give the second its own analysis.")
            except InputError as error:
                raise in_setting(setting, name, error) from None
            seen.add((setting, name_of(spec)))
    if name_of(analysis["robust"]["estimator"]) == "classical":
        raise in_setting(
            "robust.estimator", name, InputError("'classical' is not robust. Choose another, such as rmvn.")
        )


def _explain(error: Any) -> InputError:
    place = _place(tuple(key for key in error.absolute_path if isinstance(key, str)))
    if error.validator == "enum":
        choices = filter(None, error.validator_value)
        return InputError(f"In {place}: {unknown('choice', error.instance, choices)}")
    if error.validator == "required":
        return InputError(f"The setting '{error.validator_value[0]}' is missing from {place}.")
    if error.validator == "type":
        wanted = " or ".join(KINDS[kind] for kind in _kinds(error.schema))
        return InputError(f"In {place}: expected {wanted}, not {str(error.instance)[:60]!r}.")
    return InputError(f"The setting {place} {BOUNDS[error.validator].format(error.validator_value)}.")


def _kinds(spec: Schema) -> list[str]:
    return spec["type"] if isinstance(spec["type"], list) else [spec["type"]]


def _place(path: tuple[str, ...]) -> str:
    match path:
        case ("analyses", name):
            return f"analysis '{name}'"
        case ("analyses", name, *keys):
            return f"'{'.'.join(keys)}' of analysis '{name}'"
    return f"'{'.'.join(path)}'" if path else "the config"
