"""Classical and robust principal components."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.report.figures.pca import loadings_plot, scores_plot, scree_plot
from mvflow.stages.inputs import Inputs, load_inputs
from mvflow.stages.results import Results
from mvflow.stats.advice import too_few_rows
from mvflow.stats.pca import PCA, fit_pca

ADVISED_ROWS = {"classical": 10, "robust": 20}


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    data = load_inputs(inputs)
    table, fits = data.sample.table, {}
    with out.attempt("classical PCA"):
        fits["classical"] = fit_pca(table, None, "classical", settings["scale"])
    with out.attempt("robust PCA"):
        support = np.sort(data.stored.support(data.estimator).rows)
        fits["robust"] = fit_pca(table, support, data.estimator, settings["scale"])
    for name, fit in fits.items():
        _write(data, name, fit, settings["threshold"], out)
        out.advise(name, too_few_rows(len(table.x), len(table.names), ADVISED_ROWS[name], f"{name.capitalize()} PCA"))
    if len(fits) == 2:
        _write_agreement(fits["classical"], fits["robust"], out)
    if fits:
        _draw(data, fits, settings["threshold"], out)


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


def _draw(data: Inputs, fits: dict[str, PCA], threshold: float, out: Results) -> None:
    out.figure("scree", scree_plot({name: fit.sdev for name, fit in fits.items()}, threshold))
    out.figure("loadings", loadings_plot({name: fit.rotation for name, fit in fits.items()}))
    scores = {}
    for name, fit in fits.items():
        titles = [f"{component} ({share:.0%})" for component, share in fit.importance.iloc[1, :2].items()]
        scores[name] = fit.scores.iloc[:, :2].set_axis(titles, axis=1)
    out.figure("scores", scores_plot(scores, data.clean.groups))
