"""Prediction regions and their coverage."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mvflow.report.parts import Cell, Column, Paragraph, Part, Table, heads, numbers, picture, text
from mvflow.report.sheets import Analysis, Stage
from mvflow.words import ABSENT, fixed, interval, level, percent

TITLE = "Prediction regions"
VERDICTS = "The verdict is liberal if the whole interval is below {0}, conservative if above, and otherwise consistent."


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    regions, coverage = stage.sheet("regions"), stage.sheet("coverage", None)
    if not regions:
        return
    nominal, found = level(1 - analysis.config["regions"]["alpha"]), coverage.by("group", "kind")
    columns = [
        heads("Group", regions["group"]),
        text("Kind", regions["kind"]),
        numbers("Cut-off h", regions["cutoff"], fixed),
        numbers("Log volume", regions["log_volume"], partial(fixed, decimals=2)),
        numbers("Fitted rows inside", [int(r["inside"]) / int(r["rows"]) for r in regions], percent),
        *coverage_columns([found.get(key) for key in regions.by("group", "kind")], "Held-out rows"),
    ]
    yield Table(
        f"{nominal} prediction regions",
        "A region holds the points within Mahalanobis distance h of the centre. The semiparametric and "
        "parametric kinds rest on the robust fit, the others on the classical. A good region is small, "
        f"but not liberal. {VERDICTS.format(nominal)}",
        columns[0 if analysis.grouped else 1 :],
        [regions, coverage],
        folded=len(regions) > 30,
    )
    yield from picture(
        stage,
        "coverage",
        "Held-out coverage by kind of region",
        "The share of rows inside a region that was fitted without them, with its 95% Wilson interval. Below "
        "the dashed line, a region holds fewer new rows than it claims.",
    )
    yield from picture(
        stage,
        "ellipses",
        "Prediction ellipses" if len(analysis.summary["variables"]) > 1 else "Prediction intervals",
        f"The {nominal} regions, fitted afresh to the variables shown. To choose them, set `regions.ellipse`.",
    )
    yield Paragraph("Whether each row is inside each region:", stage.links("membership.csv"))


def coverage_columns(rows: Sequence[Mapping[str, str] | None], over: str) -> list[Column]:
    return [
        numbers("Coverage", [row["coverage"] if row else None for row in rows], percent, over),
        Column("95% interval", [Cell(interval(r["low"], r["high"]) if r else ABSENT) for r in rows], over),
        text("Verdict", [row["verdict"] if row else ABSENT for row in rows], over),
    ]
