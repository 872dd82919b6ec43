"""MANOVA, Box's M, and each variable's F."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mvflow.plots.compare_groups import means
from mvflow.stages.compare.masking import check_masking
from mvflow.stages.compare.section import TITLE, section
from mvflow.stages.inputs import Inputs, shown_names, without_redundant
from mvflow.stages.results import Results
from mvflow.stats.compare_groups import GroupComparison, compare
from mvflow.stats.core.sample import Sample
from mvflow.stats.selection.defaults import is_wide
from mvflow.tables.store import load_clean


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    clean = load_clean(inputs["clean"])
    out.section.title = TITLE
    with out.attempt("the comparison of the groups"):
        sample = Inputs.of(clean).sample
        tested = without_redundant(sample, out, "The comparison of the groups")
        comparison = compare(tested)
        _write(comparison, out)
        _note_missing_tests(comparison, sample, out)
        out.figure("means", means(comparison, shown_names(clean)))
        out.section = section(comparison, shown_names(clean), sample.blocks is not None)
        check_masking(out.section, comparison, tested)


def _write(comparison: GroupComparison, out: Results) -> None:
    out.table("by_variable", comparison.by_variable)
    out.table("sds", comparison.sds)
    if comparison.manova is not None and comparison.axes is not None:
        out.table("manova", comparison.manova.rename_axis("test"))
        out.table("axes", comparison.axes.rename_axis("axis"))
        out.summary["manova"] = {"p_value": comparison.p_value, "pillai": comparison.manova["statistic"]["pillai"]}
    if comparison.box_m is not None:
        out.table("box_m", comparison.box_m.to_frame().T)
        out.summary["box_m"] = {"p_value": comparison.box_m["p_value"]}
    for remark in comparison.cautions:
        out.note("advice", TITLE, remark)


def _note_missing_tests(comparison: GroupComparison, sample: Sample, out: Results) -> None:
    """On a wide table they are absent as a matter of course, which is no finding."""
    p, rows, k = len(sample.table.names), len(sample.rows), len(sample.groups)
    for part, subject, is_short in ("manova", "MANOVA", rows - k < p), ("box_m", "Box's M", rows // k <= p):
        if part not in comparison.unavailable:
            continue
        if is_short and is_wide(sample):
            out.note("info", subject, f"{subject} was left out. {comparison.unavailable[part]}")
        else:
            out.unavailable(subject, comparison.unavailable[part])
