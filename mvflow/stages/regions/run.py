"""Each group's prediction regions: their sizes, their members, and how often they hold left-out rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.plots.coverage import coverage_plot
from mvflow.plots.estimate import dd
from mvflow.plots.region import ellipses, most_pulled
from mvflow.progress import tracked
from mvflow.report.parts import Paragraph
from mvflow.report.section import Section
from mvflow.stages.inputs import Inputs, labelled, load_inputs, robust_outliers, without_redundant
from mvflow.stages.regions.monitor import MODEL, monitor
from mvflow.stages.regions.remedy import for_regions
from mvflow.stages.regions.section import TITLE, TOO_WIDE, describe_regions
from mvflow.stages.results import Results
from mvflow.stats.core.advice import too_few_in_groups
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator, as_estimator
from mvflow.stats.coverage import held_out_coverage
from mvflow.stats.regions import KINDS, Region, estimator_for, group_region

ADVISED_ROWS = {"nonparametric": 10, "semiparametric": 20}

Regions = dict[int, dict[str, Region]]  # by group and kind


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    out.section = Section(TITLE)
    with out.attempt("each prediction region", output=MODEL):
        data = load_inputs(inputs, settings["variables"])
        if not data.grouped:
            monitor(data, inputs, settings, out)
        if data.is_wide:
            out.section.parts.append(Paragraph(TOO_WIDE))
        else:
            _regions(data, inputs["robust"], settings, out)


def _regions(data: Inputs, robust_folder: Path, settings: Mapping[str, Any], out: Results) -> None:
    sample, alpha = without_redundant(data.sample, out, "Each region"), settings["alpha"]
    estimator = as_estimator(settings["estimator"], sample)
    regions = _fit(sample, alpha, estimator, out)
    if sum(map(len, regions.values())) < len(KINDS) * len(sample.groups):
        out.section.next_step = for_regions(data.clean, sample, settings)
    if not regions:
        return
    sizes = _write_regions(data, sample, estimator, regions, out)
    coverage = _write_coverage(sample, estimator, regions, settings, out)
    for kind, factor in ADVISED_ROWS.items():
        guideline = too_few_in_groups(sample, factor, f"The {kind} region")
        if guideline and kind in sizes.index.unique("kind"):
            out.note("info", kind, guideline)
    if any("classical" in kinds and "parametric" in kinds for kinds in regions.values()):
        out.figure("dd", dd(sample, estimator, robust_outliers(data, robust_folder), regions))
    if coverage:
        by_label = {group if data.grouped else "": coverage.get(group, pd.DataFrame()) for group in sample.groups}
        out.figure("coverage", coverage_plot(by_label, alpha))
    with out.attempt("the ellipse figure"):
        chosen = settings["ellipse"]
        drawn = Inputs.of(data.clean, chosen).sample if chosen else sample.columns(most_pulled(sample, estimator))
        out.figure("ellipses", ellipses(drawn, estimator, alpha, data.names))
    describe_regions(out.section, data, sizes, coverage, alpha, has_dd="dd.svg" in out.files)


def _fit(sample: Sample, alpha: float, estimator: Estimator, out: Results) -> Regions:
    regions: Regions = {}
    for j in range(len(sample.groups)):
        for kind in KINDS:
            with out.attempt(f"the {kind} region"):
                region = group_region(sample, j, kind, alpha, estimator)
                regions.setdefault(j, {})[kind] = region
    return regions


def _write_regions(data: Inputs, sample: Sample, estimator: Estimator, regions: Regions, out: Results) -> pd.DataFrame:
    """Returns each region's size, by group and kind."""
    n = len(sample.table.x)
    inside, absent = {kind: np.zeros(n, bool) for kind in KINDS}, {kind: np.ones(n, bool) for kind in KINDS}
    summary: dict[str, dict[str, Any]] = {}
    for j, kinds in regions.items():
        rows = sample.members[j]
        for kind, region in kinds.items():
            held = region.holds(estimator_for(kind, estimator).fit(sample, j).squared)
            inside[kind][rows], absent[kind][rows] = held, False
            summary.setdefault(sample.groups[j], {})[kind] = {
                "cutoff": region.cutoff,
                "log_volume": region.log_volume,
                "rows": len(rows),
                "inside": int(held.sum()),
            }
    out.summary["regions"] = summary
    tables = {group: pd.DataFrame.from_dict(kinds, orient="index") for group, kinds in summary.items()}
    sizes = pd.concat(tables, names=["group", "kind"])
    out.table("regions", sizes)
    members = {kind: pd.arrays.BooleanArray(inside[kind], absent[kind]) for kind in KINDS if not absent[kind].all()}
    out.table("membership", labelled(pd.DataFrame(members), data.rows))
    return sizes


def _write_coverage(
    sample: Sample, estimator: Estimator, regions: Regions, settings: Mapping[str, Any], out: Results
) -> dict[str, pd.DataFrame]:
    tables = {}
    for j, kinds in tracked(regions.items(), "held-out coverage"):
        with out.attempt("held-out coverage"):
            table, failures = held_out_coverage(sample, j, list(kinds), settings["alpha"], estimator, settings["seed"])
            for kind, error in failures.items():
                out.unavailable(f"held-out coverage of the {kind} region", error)
            for kind, share in table["coverage"].items():
                out.summary["regions"][sample.groups[j]][kind]["held_out_coverage"] = share
            if len(table):
                tables[sample.groups[j]] = table.rename(columns={"trials": "rows"})
    if tables:
        out.table("coverage", pd.concat(tables, names=["group"]))
    return tables
