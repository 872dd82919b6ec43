"""The report's account of the simulated coverage."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from mvflow.phrases import counted, listed
from mvflow.report.parts import Picture, Table, text
from mvflow.report.section import Section
from mvflow.stages.regions.section import TERMS, coverage_columns, verdicts
from mvflow.words import level

TITLE = "Simulated coverage"


def section(table: pd.DataFrame, rows: int, variables: int, settings: Mapping[str, Any]) -> Section:
    """`table` is by distribution and kind."""
    nominal, distributions = level(1 - settings["alpha"]), table.index.get_level_values("distribution")
    design = (
        f"{settings['samples']:,} samples of {rows:,} cases in {counted(variables, 'variable')}, each tried on "
        f"{settings['future_rows']:,} future cases"
    )
    picture = Picture(
        "coverage",
        "Simulated coverage by kind of region",
        "These are simulated data, not the table's: t has 3 degrees of freedom, and contaminated data are normal with "
        "a tenth of the rows 5 times as spread out. Lines are 95% intervals.",
    )
    numbers = Table(
        f"Simulated coverage of {nominal} regions",
        f"From {design}. {verdicts(nominal)}",
        [text("Kind", table.index.get_level_values("kind")), *coverage_columns(table)],
        ["coverage.csv"],
        folded=True,
        bands=distributions.tolist(),
    )
    method = f"The coverage of {nominal} regions was simulated on {listed(distributions.unique())} data, with {design}."
    return Section(TITLE, parts=[picture, numbers], methods=[method], terms=TERMS)
