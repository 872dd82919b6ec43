"""Which fits an analysis compares with R, and the rows of differences.csv for each."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import pandas as pd

import mvflow
from mvflow.errors import LimitError, UnavailableError
from mvflow.parity import checks
from mvflow.parity.r import RefusedByRError
from mvflow.stats.core.diagnosis import redundant_columns
from mvflow.stats.core.sample import as_sample
from mvflow.stats.covariance.base import Estimator, as_estimator
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.regions import KINDS, estimator_for
from mvflow.tables.columns import find_column
from mvflow.tables.store import CleanTable

log = logging.getLogger("mvflow")

Row = dict[str, Any]

NOT_COMPARED = "not compared"
FROM_OUR_STARTS = (
    "R's own search ends elsewhere, as it can where rounding decides between tied values, so R was given mvflow's "
    "starts."
)


class Fits:
    """The fits to the numeric variables, on the rows that are complete in them."""

    def __init__(self, clean: CleanTable, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self.categories = clean.categories
        rows = clean.numeric
        self.x = rows.x.reset_index(drop=True)  # IDs may repeat
        self.groups = None if rows.groups is None else rows.groups.reset_index(drop=True)
        self.invertible = _invertible(self.x)
        self.robust = as_estimator(settings["estimator"], as_sample(self.invertible, self.groups))

    def rows(self) -> list[Row]:
        rows = _compare_all(self._estimates(CLASSICAL)) + _compare_all(self._classical_fits())
        name = self.robust.name
        if name not in checks.COMPARED:
            reason = f"The {name} estimator is mvflow's own, so R has nothing to compare it with."
            return [*rows, {"fit": f"{name} estimate", "verdict": NOT_COMPARED, "reason": reason}]
        estimates = _compare_all(self._estimates(self.robust))
        if name == "mrcd" or any(row.get("reason") == FROM_OUR_STARTS for row in estimates):
            reason = f"R finds the same {self.robust.label} only with mvflow's help, so only the estimate is compared."
            return [*rows, *estimates, {"fit": f"other {name} fits", "verdict": NOT_COMPARED, "reason": reason}]
        return rows + estimates + _compare_all(self._robust_fits())

    def _parts(self) -> list[tuple[Any, pd.DataFrame]]:
        return [("all rows", self.invertible)] if self.groups is None else list(self.invertible.groupby(self.groups))

    def _chosen(self, names: list[str] | None) -> pd.DataFrame:
        if not names:
            return self.invertible
        found = [find_column(name, [*self.x.columns, *self.categories]) for name in names]
        return _invertible(self.x[[name for name in found if name not in self.categories]])

    def _estimates(self, estimator: Estimator) -> Iterator[tuple[str, checks.Check]]:
        for label, part in self._parts():
            yield f"{estimator.name} estimate of {label}", checks.estimate(part, estimator)

    def _regions_and_cca(self, estimator: Estimator) -> Iterator[tuple[str, checks.Check]]:
        kinds = [kind for kind in KINDS if estimator_for(kind, self.robust) == estimator]
        for label, part in self._parts():
            for kind in kinds:
                yield f"{kind} region of {label}", checks.region(part, kind, self.settings["alpha"], estimator)
        if self.settings["x"]:
            blocks = self._chosen(self.settings["x"]), self._chosen(self.settings["y"])
            yield f"{estimator.name} cca", checks.cca(*blocks, estimator, self.groups)

    def _classical_fits(self) -> Iterator[tuple[str, checks.Check]]:
        yield from self._regions_and_cca(CLASSICAL)
        yield "classical pca", checks.pca(self.x, self.settings["scale"])
        x = self._chosen(self.settings["variables"])
        if self.groups is not None and not x.empty:
            yield "lda", checks.lda(x, self.groups, self.settings["priors"])
            yield "qda", checks.qda(x, self.groups, self.settings["priors"])
            if self.groups.nunique() == 2:
                yield "logistic", _logistic(x, self.groups)

    def _robust_fits(self) -> Iterator[tuple[str, checks.Check]]:
        name = self.robust.name
        yield from self._regions_and_cca(self.robust)
        yield f"{name} pca", checks.pca(self.invertible, self.settings["scale"], self.robust, self.groups)
        x = self._chosen(self.settings["variables"])
        if self.groups is not None and not x.empty:
            for rule in ("lda", "qda"):
                yield f"{name} {rule}", checks.robust_rule(x, self.groups, rule, self.settings["priors"], self.robust)


def _logistic(x: pd.DataFrame, groups: pd.Series) -> checks.Check:
    separated, estimates = False, None
    with suppress(UnavailableError):  # the check meets it again, and reports it
        fitted: Any = mvflow.discriminant(x, groups, "logistic")
        separated, estimates = fitted.firth, fitted.coefficients["estimate"].to_numpy()
    return checks.logistic(x, groups, separated, estimates)


def _invertible(x: pd.DataFrame) -> pd.DataFrame:
    """Without the redundant columns, which the other stages also leave out of fits that need an inverse."""
    return x if x.empty else x.drop(columns=x.columns[list(redundant_columns(x.to_numpy()))])


def _compare_all(named: Iterator[tuple[str, checks.Check]]) -> list[Row]:
    rows = []
    for name, check in named:
        log.info("comparing %s", name)
        rows += [{"fit": name} | row for row in _compare(check)]
    return rows


def _compare(check: checks.Check) -> list[Row]:
    try:
        ours = check.in_mvflow()
    except UnavailableError as error:
        return [_refusal(check, error)]
    try:
        differences = check.differences(ours, check.in_r())
    except RefusedByRError as refusal:
        return [{"verdict": "R refuses", "reason": f"R refuses these data ({refusal})."}]
    if check.second_try and not all(found.agrees for found in differences):
        return [{"reason": FROM_OUR_STARTS} | row for row in _compare(check.second_try)]
    return [asdict(found) | {"verdict": "agrees" if found.agrees else "differs"} for found in differences]


def _refusal(check: checks.Check, error: UnavailableError) -> Row:
    # Asking R is no use on a table that it could spend hours or all memory on.
    is_too_large = isinstance(error, LimitError) or len(check.x) <= check.x.shape[1]
    try:
        if not is_too_large and not check.from_mvflow:
            check.in_r()
    except RefusedByRError as refusal:
        return {"verdict": "both refuse", "reason": f"R refuses too ({refusal}). {error}"}
    return {"verdict": "mvflow refuses", "reason": str(error)}
