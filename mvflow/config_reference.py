"""The schema as a manual: python -m mvflow.config_reference > config/README.md"""

from collections.abc import Iterator

from mvflow.config import Schema, analysis_schema, dump_yaml, schema
from mvflow.stats.catalogs import ESTIMATORS, RULES

INTRODUCTION = """\
<!-- Generated from schema.yaml by: python -m mvflow.config_reference > config/README.md -->
# Settings

A config holds any number of analyses. Only `data` is required.

```yaml
analyses:
  banknote:
    data: banknote.csv
    group: Status
    cca: {x: [Length, Left, Right], y: [Bottom, Top, Diagonal]}
    pca: {scale: true}
```

Run it with `mvflow run config.yaml` or `snakemake --cores 2 --configfile config.yaml`.
`mvflow init DATA` writes one with every setting, and `--set pca.scale=false` changes one for a `mvflow run`.

An unknown setting or column stops the run before any job. A list of one needs no brackets, and `pca: false`
is short for `pca: {enabled: false}`. Under plain `snakemake`, quote names that YAML reads as something else,
such as `"no"` or `"007"`.
"""


def describe(setting: Schema) -> str:
    """A setting's description with its choices."""
    entry = setting if "format" in setting else setting.get("items") or setting.get("additionalProperties") or setting
    methods = {"rule": RULES.names, "estimator": [name for name in ESTIMATORS.names if name != "classical"]}
    choices = methods.get(entry.get("format", "")) or entry.get("enum", [])
    listed = ", ".join(f"`{choice}`" for choice in choices if choice)
    return setting["description"] + (f" Choices: {listed}." if listed else "")


def reference() -> str:
    settings = analysis_schema()["properties"]
    sections = {key: spec for key, spec in settings.items() if "properties" in spec}
    lines = [INTRODUCTION, "## Top level\n", *_table(schema()["properties"])]
    lines += ["## An analysis\n", *_table({key: settings[key] for key in settings if key not in sections})]
    for key, spec in sections.items():
        lines += [f"## `{key}`\n", f"{spec['description']}\n", *_table(spec["properties"])]
    return "\n".join(lines)


def _table(settings: Schema) -> Iterator[str]:
    yield from ["| setting | default | meaning |", "|---|---|---|"]
    for key, spec in settings.items():
        default = f"`{dump_yaml(spec['default'], inline=True).strip()}`" if "default" in spec else ""
        yield f"| `{key}` | {default} | {describe(spec)} |"
    yield ""


if __name__ == "__main__":
    print(reference(), end="")
