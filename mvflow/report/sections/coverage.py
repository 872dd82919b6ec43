"""The simulation of the regions' coverage."""

from collections.abc import Iterator

from mvflow.phrases import counted
from mvflow.report.parts import Part, Table, heads, picture, text
from mvflow.report.sections.regions import VERDICTS, coverage_columns
from mvflow.report.sheets import Analysis, Stage
from mvflow.words import level

TITLE = "Simulated coverage"


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    run = stage.details
    nominal = level(1 - run["alpha"])
    yield from picture(
        stage,
        "coverage",
        "Simulated coverage by kind of region",
        "These are simulated data, not the table's: t has 3 degrees of freedom, and contaminated data are "
        "normal with a tenth of the rows 5 times as spread out. Lines are 95% intervals.",
    )
    if sheet := stage.sheet("coverage"):
        labels = [heads("Data", sheet["distribution"]), text("Kind", sheet["kind"])]
        yield Table(
            f"Simulated coverage of {nominal} regions",
            f"From {run['samples']:,} samples of {run['rows']:,} rows in {counted(run['variables'], 'variable')}, "
            f"each tried on {run['future_rows']:,} future rows. {VERDICTS.format(nominal)}",
            labels + coverage_columns(list(sheet), ""),
            [sheet],
        )
