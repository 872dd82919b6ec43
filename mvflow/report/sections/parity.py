"""The comparison with R."""

from collections.abc import Iterator

from mvflow.report.parts import Part, Table, heads, numbers, text
from mvflow.report.sheets import Analysis, Stage
from mvflow.words import ABSENT, MINUS, Number

TITLE = "Agreement with R"


def parts(stage: Stage, analysis: Analysis) -> Iterator[Part]:
    sheet = stage.sheet("differences")
    yield Table(
        f"Differences from R {stage.summary['parity']['r_version']}",
        "The cleaned table was fitted again in R with the same settings.",
        [
            heads("Fit", sheet["fit"]),
            text("Quantity", sheet["quantity"]),
            numbers("Largest difference", sheet["largest_difference"], _tiny),
            numbers("Tolerance", sheet["tolerance"], _tiny),
            text("Verdict", sheet["verdict"]),
        ],
        [sheet],
        folded=True,
    )


def _tiny(value: Number) -> str:
    return f"{float(value):.1e}".replace("-", MINUS).replace("0.0e+00", "0") if value else ABSENT
