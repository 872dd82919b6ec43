"""The report's account of the comparison with R."""

import math

import pandas as pd

from mvflow.report.parts import Table, numbers, text
from mvflow.report.section import Section
from mvflow.stages.parity.fits import NOT_COMPARED
from mvflow.words import ABSENT, MINUS, Number


def section(differences: pd.DataFrame, r_version: str) -> Section:
    agreeing = int((differences["verdict"] == "agrees").sum())
    table = Table(
        f"Differences from R {r_version}",
        "The cleaned table was fitted again in R with the same settings.",
        [
            text("Quantity", differences["quantity"].fillna(ABSENT)),
            text("Verdict", differences["verdict"]),
            numbers("Largest difference", differences["largest_difference"], _tiny),
            numbers("Tolerance", differences["tolerance"], _tiny),
        ],
        ["differences.csv"],
        folded=True,
        bands=differences["fit"].tolist(),
    )
    findings = [
        f"R {r_version} agrees on all {agreeing:,} quantities that were compared.",
        *differences.loc[differences["verdict"] == NOT_COMPARED, "reason"],
    ]
    return Section("Agreement with R", findings=findings, parts=[table])


def _tiny(value: Number) -> str:
    if value is None or math.isnan(value):
        return ABSENT
    return f"{value:.1e}".replace("-", MINUS) if value else "0"
