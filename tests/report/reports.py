"""The analyses whose reports are tested, and reading a report as its reader sees it."""

import json
import re
from html import unescape
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import yaml

from mvflow.config import resolve
from mvflow.stages.catalog import reported_stages
from mvflow.stages.report import run as report
from mvflow.stages.results import Results
from tests.datasets import EXAMPLES
from tests.unit.stats.samples import grouped
from tests.workflow.commands import mvflow

VARIABLES = ["<script>alert(1)</script>", '$x$ {x} & "q"', "温度", "=1+1"]
GROUPS = ["_a <b>", "=SUM(A1)", "../a/b {{ 7*7 }}"]
ODD = "odd #1 50%"

ANALYSES = {
    "banknote": {
        "data": str(EXAMPLES / "banknote.csv"),
        "group": "Status",
        "cca": {"x": ["Length", "Left", "Right"], "y": ["Bottom", "Top", "Diagonal"]},
    },
    # Labels that are markup, formulas and paths; a gap, a row without a label, and a group too small for RMVN.
    ODD: {
        "data": "odd.csv",
        "group": "<g>",
        "id": "id",
        "new_data": "odd.csv",
        "seed": 7,
        "robust": {"estimator": "rmvn"},
        "transforms": {"温度": "log"},
        "regions": {"alpha": 0.2},
        "pca": {"scale": False, "threshold": 0.8},
        "discriminant": {
            "priors": dict(zip(GROUPS, [0.5, 0.3, 0.2], strict=True)),
            "folds": 5,
            "schemes": ["apparent", "kfold"],
        },
        "selection": {"rules": ["lda"], "directions": ["stepwise"], "criterion": "wilks", "nested": False},
    },
    # Three blocks, so none of the shares that can be held out is the one asked for.
    "blocked": {
        "data": str(EXAMPLES / "penguins.csv"),
        "group": "sex",
        "block": "island",
        "regions": False,
        "pca": False,
        "discriminant": {"rules": "logistic", "priors": {"female": 0.2, "male": 0.8}, "holdout": 0.01},
        "selection": {"rules": ["lda", "logistic"], "directions": "forward", "max_variables": 1, "nested": False},
    },
    "ungrouped": {
        "data": str(EXAMPLES / "banknote.csv"),
        "variables": ["Top"],
        "robust": {"estimator": "mb"},
        "pca": {"enabled": False},
        "coverage": {"enabled": True, "samples": 5},
    },
}


def run(folder):
    groups = np.repeat([0, 1, 2], [40, 30, 8])
    table = pd.DataFrame(np.random.default_rng(3).normal(10 + groups[:, None], 1, (78, 4)), columns=VARIABLES)
    table.insert(0, "id", [f"<i>{row}" for row in range(78)])
    table["<g>"] = np.array(GROUPS)[groups]
    table.iloc[0, 1], table.iloc[1, -1], table.iloc[2, 2] = np.nan, None, 30
    table.to_csv(folder / "odd.csv", index=False)
    (folder / "config.yaml").write_text(json.dumps({"analyses": ANALYSES}))
    mvflow("run", "config.yaml", cwd=folder)
    return folder / "results"


def analyse(folder, table, **settings):
    """One analysis of a data frame, stage by stage in this process. Returns its summary and its page."""
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "table.csv", index=False)
    analysis = resolve({"analyses": {"a": {"data": str(folder / "table.csv"), **settings}}})["a"]
    done = {}
    for stage in reported_stages(analysis):
        out = Results(stage.name, folder / stage.name)
        out.folder.mkdir(exist_ok=True)
        files = {key: Path(analysis[key]) for key in stage.files if analysis[key]}
        import_module(f"mvflow.stages.{stage.name}.run").run(done | files, stage.settings(analysis), out)
        out.close()
        done[stage.name] = out.folder
    about = {"name": "a", "config": analysis, "config_text": "", "has_index": False}
    report.run(done, about, Results("report", folder))
    return json.loads((folder / "summary.json").read_bytes()), (folder / "report.html").read_text(encoding="utf-8")


def study(seed=1, sizes=(40, 80), **shape):
    x, groups = grouped(seed, sizes, **shape)
    return x.assign(group=groups)


def followed(settings, summary):
    """The settings with the summary's next step added, as a user would add it."""
    ((key, value),) = yaml.safe_load(summary["next_step"]["line"]).items()
    return settings | {key: settings[key] | value if isinstance(settings.get(key), dict) else value}


def unavailable(summary):
    return [note["subject"] for note in summary["notes"] if note["kind"] == "unavailable"]


def page(results, name):
    return (results / name / "report.html").read_text(encoding="utf-8")


def plain(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def section(html, name):
    return plain(re.search(rf'<section id="{name}">(.*?)</section>', html, re.S)[1])


def table(html, title):
    """The cells of a table, headings included, row by row."""
    body = re.search(rf"</strong> {re.escape(title)}\s*<span.*?<table>(.*?)</table>", html, re.S)[1]
    return [
        [plain(cell) for cell in re.findall(r"<t[dh][ >].*?</t[dh]>", row, re.S)] for row in body.split("</tr>")[:-1]
    ]


def texts(svg):
    """The texts of an SVG file, which must be well formed."""
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]
