"""Classical and robust principal components."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.plots.pca import loadings_plot, scores_plot, scree_plot
from mvflow.stages.inputs import Inputs, load_inputs
from mvflow.stages.results import Results
from mvflow.stats.core.advice import too_few_rows
from mvflow.stats.pca import PCA, fit_pca

ADVISED_ROWS = {"classical": 10, "robust": 20}


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    data = load_inputs(inputs)
    table, fits, scores = data.sample.table, {}, {}
    for name, advised_rows in ADVISED_ROWS.items():
        with out.attempt(f"{name} PCA"):
            fit = _fit(data, name, settings["scale"])
            _write(data, name, fit, settings["threshold"], out)
            out.advise(name, too_few_rows(len(table.x), len(table.names), advised_rows, f"{name.capitalize()} PCA"))
            scores[name] = _plotted_scores(fit)
            fit = fits[name] = replace(fit, scores=fit.scores.iloc[:0].copy())  # they are as large as the table
    if len(fits) == 2:
        _write_agreement(fits["classical"], fits["robust"], out)
    if fits:
        out.figure("scree", scree_plot({name: fit.sdev for name, fit in fits.items()}, settings["threshold"]))
        out.figure("loadings", loadings_plot({name: fit.rotation for name, fit in fits.items()}))
        out.figure("scores", scores_plot(scores, data.clean.groups))


def _fit(data: Inputs, name: str, scale: bool) -> PCA:
    if name == "classical":
        return fit_pca(data.sample.table, None, "classical", scale)
    return fit_pca(data.sample.table, np.sort(data.estimator.support(data.stored).rows), data.estimator.name, scale)


def _write(data: Inputs, name: str, fit: PCA, threshold: float, out: Results) -> None:
    components = fit.components_for(threshold)
    out.summary.setdefault("pca", {})[name] = {
        "sdev": fit.sdev.tolist(),
        "rows": fit.rows,
        "threshold": threshold,
        "components": components,
        "explained": fit.importance.iloc[2, components - 1],
    }
    readings = fit.readings
    lists = {side: readings[side].map(", ".join) for side in ("positive", "negative")}
    out.table(f"{name}_importance", fit.importance.rename_axis("statistic"))
    out.table(f"{name}_rotation", fit.rotation.rename_axis("variable"))
    out.table(f"{name}_correlations", fit.correlations.rename_axis("variable"))
    out.table(f"{name}_readings", readings.assign(**lists).rename_axis("component"))
    out.table(f"{name}_centering", pd.concat([fit.center, fit.scale], axis=1).rename_axis("variable"))
    out.table(f"{name}_scores", data.labelled(fit.scores))


def _write_agreement(classical: PCA, robust: PCA, out: Results) -> None:
    table = classical.agreement(robust).set_axis(["classical_eigenvalue", "robust_eigenvalue", "cosine"], axis=1)
    out.table("agreement", table.rename_axis("component"))
    eigenvalues = table.to_numpy()[:, :2].T
    if np.ptp(eigenvalues, axis=1).all():
        out.details["eigenvalue_correlation"] = np.corrcoef(eigenvalues)[0, 1]


def _plotted_scores(fit: PCA) -> pd.DataFrame:
    titles = [f"{component} ({share:.0%})" for component, share in fit.importance.iloc[1, :2].items()]
    return fit.scores.iloc[:, :2].set_axis(titles, axis=1).copy()
