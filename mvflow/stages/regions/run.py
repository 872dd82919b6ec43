"""Each group's prediction regions: their sizes, their members, and how often they hold left-out rows."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.stages.inputs import Inputs, load_inputs
from mvflow.stages.regions.figures import draw
from mvflow.stages.results import Results
from mvflow.stats.core.advice import too_few_in_groups
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator
from mvflow.stats.coverage import held_out_coverage
from mvflow.stats.regions import KINDS, Region, estimator_for, group_region

log = logging.getLogger("mvflow")

ADVISED_ROWS = {"nonparametric": 10, "semiparametric": 20}

Regions = dict[int, dict[str, Region]]  # by group and kind


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    data, alpha = load_inputs(inputs), settings["alpha"]
    sample = data.stored
    regions = _fit(sample, alpha, data.estimator, out)
    if not regions:
        return
    _write_regions(data, regions, out)
    coverage = _write_coverage(data, regions, alpha, settings["seed"], out)
    for kind, factor in ADVISED_ROWS.items():
        if any(kind in kinds for kinds in regions.values()):
            out.advise(kind, too_few_in_groups(sample, factor, f"The {kind} region"))
    draw(data, coverage, settings, out)


def _fit(sample: Sample, alpha: float, estimator: Estimator, out: Results) -> Regions:
    regions: Regions = {}
    for j in range(len(sample.groups)):
        for kind in KINDS:
            with out.attempt(f"the {kind} region"):
                region = group_region(sample, j, kind, alpha, estimator)
                regions.setdefault(j, {})[kind] = region
    return regions


def _write_regions(data: Inputs, regions: Regions, out: Results) -> None:
    sample, n = data.stored, len(data.stored.table.x)
    inside, absent = {kind: np.zeros(n, bool) for kind in KINDS}, {kind: np.ones(n, bool) for kind in KINDS}
    summary: dict[str, dict[str, Any]] = {}
    for j, kinds in regions.items():
        rows = sample.members[j]
        for kind, region in kinds.items():
            held = region.holds(estimator_for(kind, data.estimator).fit(sample, j).squared)
            inside[kind][rows], absent[kind][rows] = held, False
            size = {"cutoff": region.cutoff, "log_volume": region.log_volume}
            summary.setdefault(sample.groups[j], {})[kind] = size | {
                "rows": len(rows),
                "inside": int(held.sum()),
            }
    out.summary["regions"] = summary
    tables = {group: pd.DataFrame.from_dict(kinds, orient="index") for group, kinds in summary.items()}
    out.table("regions", pd.concat(tables, names=["group", "kind"]))
    members = {kind: pd.arrays.BooleanArray(inside[kind], absent[kind]) for kind in KINDS if not absent[kind].all()}
    out.table("membership", data.labelled(pd.DataFrame(members)))


def _write_coverage(data: Inputs, regions: Regions, alpha: float, seed: int, out: Results) -> dict[str, pd.DataFrame]:
    sample, tables = data.stored, {}
    for j, kinds in regions.items():
        log.info("held-out coverage: group %d of %d", j + 1, len(sample.groups))
        with out.attempt("held-out coverage"):
            table, failures = held_out_coverage(sample, j, list(kinds), alpha, data.estimator, seed)
            for kind, error in failures.items():
                out.unavailable(f"held-out coverage of the {kind} region", error)
            for kind, share in table["coverage"].items():
                out.summary["regions"][sample.groups[j]][kind]["held_out_coverage"] = share
            if len(table):
                tables[sample.groups[j]] = table.rename(columns={"trials": "rows"})
    if tables:
        out.table("coverage", pd.concat(tables, names=["group"]))
    return tables
