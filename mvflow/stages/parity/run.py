"""Fits the cleaned table in R with the analysis's settings, and fails if mvflow's answers differ."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import MvflowError, UnavailableError
from mvflow.parity.r import r_version
from mvflow.phrases import counted, quoted
from mvflow.stages.parity.fits import FROM_OUR_STARTS, Fits
from mvflow.stages.parity.section import section
from mvflow.stages.results import Results
from mvflow.tables.store import CleanTable, load_clean

COLUMNS = ["fit", "quantity", "verdict", "largest_difference", "tolerance", "values_compared", "reason"]


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    version = r_version()  # first, so that a missing R stops the job at once
    clean = load_clean(inputs["clean"])
    table = pd.DataFrame(Fits(clean, settings).rows(), columns=COLUMNS).astype({"values_compared": "Int64"})
    out.table("differences", table)

    agreeing, differing = (table[table["verdict"] == verdict] for verdict in ("agrees", "differs"))
    if len(differing):
        raise MvflowError(
            f"mvflow and R {version} differ beyond the tolerance in "
            f"{quoted(differing['fit'] + ': ' + differing['quantity'])}. "
            f"{(out.folder / 'differences.csv').resolve()} has the sizes."
        )
    skipped = table[table["verdict"] != "agrees"]
    if not len(agreeing):
        raise UnavailableError(f"Nothing could be compared with R. {skipped['reason'].iloc[0]}")
    largest = float(agreeing["largest_difference"].max())
    out.note("info", "parity", f"The largest difference from R in {len(agreeing)} quantities is {largest:.1e}.")
    _note_what_is_left_out(clean, out)
    _note_reasons(table, out)
    out.section = section(table, version)
    out.summary["parity"] = {
        "r_version": version,
        "fits": agreeing["fit"].nunique(),
        "quantities": len(agreeing),
        "largest_difference": largest,
        "not_compared": skipped["fit"].tolist(),
    }


def _note_what_is_left_out(clean: CleanTable, out: Results) -> None:
    if clean.categories:
        out.note("info", "parity", f"The comparison with R leaves out the categories: {quoted(clean.categories)}.")
    if with_gaps := len(clean.values) - len(clean.numeric.x):
        out.note("info", "parity", f"The comparison with R leaves out {counted(with_gaps, 'row')} with gaps.")


def _note_reasons(table: pd.DataFrame, out: Results) -> None:
    if len(guided := table.loc[table["reason"] == FROM_OUR_STARTS, "fit"].unique()):
        out.note("info", "parity", f"For {quoted(guided, most=4)}, {FROM_OUR_STARTS}")
    for reason, fits in table[table["verdict"] == "R refuses"].groupby("reason", sort=False)["fit"]:
        out.unavailable(f"the comparison of {quoted(fits)}", str(reason))
    refused = table.loc[table["verdict"].isin(["mvflow refuses", "both refuse"]), "fit"]
    if len(refused):  # the other stages explain these at length
        message = f"Not compared, as mvflow cannot fit them: {quoted(refused, most=4)}. differences.csv says why."
        out.note("info", "parity", message)
