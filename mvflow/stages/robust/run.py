"""The robust fit of each group, and the rows that it flags."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.phrases import quoted
from mvflow.stages.inputs import Inputs, load_inputs, store_fits, without_redundant
from mvflow.stages.results import Results
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator, Fit, as_estimator
from mvflow.stats.covariance.concentration import flagged
from mvflow.stats.covariance.ellipsoid import Ellipsoid
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.coverage import flagged_by_chance

log = logging.getLogger("mvflow")


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    data = load_inputs(inputs)
    sample = without_redundant(data.sample, out, "The robust fit")
    estimator = as_estimator(settings["estimator"], sample)
    for j in range(len(sample.groups)):
        log.info("robust fit: group %d of %d", j + 1, len(sample.groups))
        with out.attempt("the robust fit"):
            estimator.fit(sample, j)
        with out.attempt("the classical fit"):
            CLASSICAL.fit(sample, j)
    store_fits(sample, estimator, out)
    out.details = {"estimator": estimator.name, "spec": estimator.spec(), "variables": sample.table.names.tolist()}
    if _fits(sample, estimator):
        _write_estimates(sample, estimator, out)
        _write_rows(data, sample, estimator, out)
    if fitted := [j for j in range(len(sample.groups)) if (estimator, j) in sample.cache]:
        _write_groups(sample, fitted, estimator, settings["seed"], out)


def _fits(sample: Sample, robust: Estimator) -> dict[tuple[Estimator, int], Fit]:
    """The fits that exist, by estimator and group."""
    keys = [(estimator, j) for j in range(len(sample.groups)) for estimator in (robust, CLASSICAL)]
    return {key: sample.cache[key] for key in keys if key in sample.cache}


def _write_estimates(sample: Sample, robust: Estimator, out: Results) -> None:
    fits = {
        (sample.groups[j], "robust" if estimator.robust else "classical"): Ellipsoid(sample.table.names, fit.scatter)
        for (estimator, j), fit in _fits(sample, robust).items()
    }
    names = ["group", "fit", "variable"]
    centers = {
        key: pd.DataFrame({"center": fit.center, "sd": np.sqrt(np.diag(fit.covariance))}) for key, fit in fits.items()
    }
    out.table("centers", pd.concat(centers, names=names))
    out.table("covariances", pd.concat({key: fit.covariance for key, fit in fits.items()}, names=names))
    out.table("correlations", pd.concat({key: fit.correlation for key, fit in fits.items()}, names=names))


def _write_rows(data: Inputs, sample: Sample, estimator: Estimator, out: Results) -> None:
    """A row of a group without a fit has gaps."""
    n = len(sample.table.x)
    classical, robust, support = np.full(n, np.nan), np.full(n, np.nan), np.zeros(n, bool)
    for (name, j), fit in _fits(sample, estimator).items():
        (robust if name == estimator else classical)[sample.members[j]] = fit.squared
        if name == estimator:
            support[sample.members[j]] = fit.support
    outlier = flagged(robust, len(sample.table.names))
    table = {
        "classical_distance": np.sqrt(classical),
        "robust_distance": np.sqrt(robust),
        "in_support": pd.arrays.BooleanArray(support, np.isnan(robust)),
        "outlier": pd.arrays.BooleanArray(outlier, np.isnan(robust)),
    }
    rows = data.labelled(pd.DataFrame(table))
    out.table("distances", rows)
    out.table("outliers", rows.iloc[np.argsort(-robust, kind="stable")[: outlier.sum()], :-2])


def _write_groups(sample: Sample, fitted: list[int], estimator: Estimator, seed: int, out: Results) -> None:
    p = len(sample.table.names)
    groups, unusual = {}, []
    for j in fitted:
        fit, n = sample.cache[estimator, j], int(sample.counts[j])
        count = int(flagged(fit.squared, p).sum())
        expected, far_more = flagged_by_chance(n, p, estimator, seed)
        groups[sample.groups[j]] = {
            "rows": n,
            "support": int(fit.support.sum()),
            "flagged": count,
            "share": count / n,
            "expected_share": expected,
        }
        if count / n > far_more:
            unusual.append(sample.groups[j])
    out.summary["robust"] = {"estimator": estimator.name, "groups": groups}
    out.table("groups", pd.DataFrame.from_dict(groups, orient="index").rename_axis("group"))
    if unusual:
        where = f" in {quoted(unusual)}" if len(sample.groups) > 1 else ""
        out.note(
            "advice",
            "Not normal",
            f"Far more rows are flagged{where} than normal samples of that size give, so the data are not normal. "
            "A separate cluster in the DD plot means outliers; a curve means skewness: try a transform (setting "
            "`transforms`), and prefer the nonparametric or jackknife region.",
        )
