"""The simulated coverage of each kind of region, at the size of the user's table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.phrases import quoted
from mvflow.plots.coverage import coverage_plot
from mvflow.report.section import Section
from mvflow.stages.coverage.section import TITLE, section
from mvflow.stages.results import Results, read_record
from mvflow.stats.coverage import simulate_coverage
from mvflow.stats.regions import KINDS

MOST_ROWS = 5000  # unless asked for more: by this size the kinds have settled, and the time grows


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    clean = read_record(inputs["clean"])["summary"]
    smallest = min((clean.get("groups") or {}).values(), default=clean["rows"]["used"])
    rows = settings["rows"] or min(smallest, MOST_ROWS)
    variables = settings["variables"] or len(clean["variables"])
    options = {key: settings[key] for key in ("alpha", "samples", "future_rows", "estimator", "seed")}
    out.section = Section(TITLE)
    tables = {}
    for distribution in settings["distributions"]:
        subject = f"simulated coverage on {distribution} data"
        with out.attempt(subject):
            table = tables[distribution] = simulate_coverage(rows, variables, distribution, **options)
            out.summary.setdefault("coverage", {})[distribution] = table["coverage"].to_dict()
            if absent := [kind for kind in KINDS if kind not in table.index]:
                cause = f"Some samples of {rows} rows in {variables} variables cannot be fitted. Raise coverage.rows."
                out.unavailable(f"{subject} of kind {quoted(absent)}", cause)
    if tables:
        table = pd.concat(tables, names=["distribution"]).rename(columns={"trials": "samples"})
        out.table("coverage", table)
        out.figure("coverage", coverage_plot(tables, settings["alpha"], "Simulated coverage"))
        out.section = section(table, rows, variables, settings)
