"""Fits the cleaned table in R with the analysis's settings, and fails if mvflow's answers differ."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

import mvflow
from mvflow.errors import LimitError, MvflowError, UnavailableError
from mvflow.parity import checks
from mvflow.parity.r import RefusedByRError, r_version
from mvflow.phrases import quoted
from mvflow.stages.results import Results
from mvflow.stats.core.diagnosis import redundant_columns
from mvflow.stats.regions import KINDS
from mvflow.tables.columns import find_column
from mvflow.tables.store import load_clean

log = logging.getLogger("mvflow")

COLUMNS = ["fit", "quantity", "verdict", "largest_difference", "tolerance", "values_compared", "reason"]


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    version = r_version()  # first, so that a missing R stops the job at once
    clean = load_clean(inputs["clean"])
    x = clean.x.reset_index(drop=True)  # IDs may repeat
    groups = None if clean.groups is None else clean.groups.reset_index(drop=True)
    rows: list[dict[str, Any]] = []
    for name, check in _checks(x, groups, settings):
        log.info("comparing %s", name)
        rows += [{"fit": name} | row for row in _compare(check)]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"values_compared": "Int64"})
    out.table("differences", table)

    agreeing, differing = (table[table["verdict"] == verdict] for verdict in ("agrees", "differs"))
    if len(differing):
        raise MvflowError(
            f"mvflow and R {version} differ beyond the tolerance in "
            f"{quoted(differing['fit'] + ': ' + differing['quantity'])}. "
            "parity/differences.csv in the analysis's results has the sizes."
        )
    skipped = table.dropna(subset="reason")
    if not len(agreeing):
        raise UnavailableError(f"Nothing could be compared with R. {skipped['reason'].iloc[0]}")
    largest = float(agreeing["largest_difference"].max())
    out.note("info", "parity", f"The largest difference from R in {len(agreeing)} quantities is {largest:.1e}.")
    by_r = skipped["verdict"] == "R refuses"
    for reason, fits in skipped[by_r].groupby("reason", sort=False)["fit"]:
        out.unavailable(f"the comparison of {quoted(fits)}", reason)
    if not by_r.all():  # the other stages explain these at length
        fits = quoted(skipped.loc[~by_r, "fit"], most=4)
        out.note("info", "parity", f"Not compared, as mvflow cannot fit them: {fits}. differences.csv says why.")
    out.summary["parity"] = {
        "r_version": version,
        "fits": agreeing["fit"].nunique(),
        "quantities": len(agreeing),
        "largest_difference": largest,
        "not_compared": skipped["fit"].tolist(),
    }


def _compare(check: checks.Check) -> list[dict[str, Any]]:
    """The rows of differences.csv for one fit."""
    try:
        ours = check.in_mvflow()
    except UnavailableError as error:
        # Asking R is no use on a table that it could spend hours or all memory on.
        asked = not isinstance(error, LimitError) and len(check.x) > check.x.shape[1]
        try:
            if asked:
                check.in_r()
        except RefusedByRError as refusal:
            return [{"verdict": "both refuse", "reason": f"R refuses too ({refusal}). {error}"}]
        return [{"verdict": "mvflow refuses", "reason": str(error)}]
    try:
        differences = check.differences(ours, check.in_r())
    except RefusedByRError as refusal:
        return [{"verdict": "R refuses", "reason": f"R refuses these data ({refusal})."}]
    return [asdict(found) | {"verdict": "agrees" if found.agrees else "differs"} for found in differences]


def _checks(
    x: pd.DataFrame, groups: pd.Series | None, settings: Mapping[str, Any]
) -> Iterator[tuple[str, checks.Check]]:
    robust = settings["estimator"]
    estimators = ("classical", robust)

    def chosen(names: list[str]) -> pd.DataFrame:
        return _invertible(x[[find_column(name, list(x.columns)) for name in names]] if names else x)

    whole = chosen([])
    for label, part in [("all rows", whole)] if groups is None else whole.groupby(groups):
        for estimator in estimators:
            yield f"{estimator} estimate of {label}", checks.estimate(part, estimator)
        for kind in KINDS:
            yield f"{kind} region of {label}", checks.region(part, kind, settings["alpha"], robust)
    yield "classical pca", checks.pca(x, settings["scale"])
    yield f"{robust} pca", checks.pca(whole, settings["scale"], robust, groups)
    if settings["x"]:
        for estimator in estimators:
            yield f"{estimator} cca", checks.cca(chosen(settings["x"]), chosen(settings["y"]), estimator, groups)
    if groups is not None:
        yield from _rule_checks(chosen(settings["variables"]), groups, settings["priors"], robust)


def _rule_checks(
    x: pd.DataFrame, groups: pd.Series, priors: checks.Priors, robust: str
) -> Iterator[tuple[str, checks.Check]]:
    yield "lda", checks.lda(x, groups, priors)
    yield "qda", checks.qda(x, groups, priors)
    for rule in ("lda", "qda"):
        yield f"{robust} {rule}", checks.robust_rule(x, groups, rule, priors, robust)
    if groups.nunique() == 2:
        separated, estimates = False, None
        with suppress(UnavailableError):  # the check meets it again, and reports it
            fitted: Any = mvflow.discriminant(x, groups, "logistic")
            separated, estimates = fitted.firth, fitted.coefficients["estimate"].to_numpy()
        yield "logistic", checks.logistic(x, groups, separated, estimates)


def _invertible(x: pd.DataFrame) -> pd.DataFrame:
    """Without the redundant columns, which the other stages also leave out of fits that need an inverse."""
    return x.drop(columns=x.columns[list(redundant_columns(x.to_numpy()))])
