"""Classical and robust principal components."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.plots.biplot import biplot
from mvflow.plots.outlier_map import outlier_map
from mvflow.plots.pca import loadings, scores, scree
from mvflow.report.section import Section
from mvflow.stages.inputs import Inputs, labelled, load_inputs, robust_support
from mvflow.stages.pca.section import TITLE, Components, section
from mvflow.stages.results import Results
from mvflow.stats.core.advice import too_few_rows
from mvflow.stats.core.row_labels import row_labels
from mvflow.stats.pca import PCA, fit_pca
from mvflow.words import capital

ADVISED_ROWS = {"classical": 10, "robust": 20}
SAME_DIRECTION = 0.9  # the cosine from which two components tell the same story
MOST_ROTATED, MOST_LOADINGS = 20, 50_000  # past both, varimax is left out unless it is asked for


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    out.section = Section(TITLE)
    with out.attempt("PCA"):
        data = load_inputs(inputs)
        if fits := _fit(data, inputs["robust"], settings["scale"], out):
            _report(data, fits, settings, out)


def _fit(data: Inputs, robust_folder: Path, scale: bool, out: Results) -> dict[str, PCA]:
    table, groups, fits = data.sample.table, row_labels(data.sample), {}
    with out.attempt("classical PCA"):
        fits["classical"] = fit_pca(table, None, "classical", scale, groups)
    with out.attempt("robust PCA"):
        estimator, rows = robust_support(data, robust_folder)
        fits["robust"] = fit_pca(table, rows, estimator.name, scale, groups)
    return fits


def _report(data: Inputs, fits: dict[str, PCA], settings: Mapping[str, Any], out: Results) -> None:
    rotated, threshold = _rotate(fits, settings["varimax"], out), settings["threshold"]
    for name, fit in fits.items():
        _write(data, name, fit, threshold, out)
        for remark in fit.remarks():
            out.note("info", name, remark)
        if guideline := too_few_rows(len(fit.scores), len(fit.variables), ADVISED_ROWS[name], f"{capital(name)} PCA"):
            out.note("info", name, guideline)
    for name, table in rotated.items():
        out.table(f"{name}_varimax", table.rename_axis("variable"))
    main, agreement = next(iter(fits)), None
    if len(fits) == 2:
        agreement = fits["classical"].agreement(fits["robust"]).rename_axis("component")
        out.table("agreement", agreement.set_axis(["classical_eigenvalue", "robust_eigenvalue", "cosine"], axis=1))
        leading = min(max(fit.parallel for fit in fits.values()), 2)
        if (agreement["cosine"].iloc[:leading] < SAME_DIRECTION).any():
            main = "robust"
    if len(fits[main].sdev) > 1:
        out.figure("scree", scree(fits, threshold))
        with suppress(UnavailableError):  # the variables lie on one line
            out.figure("biplot", biplot(fits[main], data.names))
    out.figure("loadings", loadings(fits, data.names))
    out.figure("scores", scores(fits))
    is_mapped = data.is_wide and "robust" in fits
    if is_mapped:
        out.table("outlier_map", labelled(fits["robust"].outlier_map(), data.rows))
        out.figure("outlier_map", outlier_map(fits["robust"]))
    out.section = section(data, Components(fits, main, rotated, agreement, threshold, is_mapped))


def _rotate(fits: dict[str, PCA], wanted: bool | None, out: Results) -> dict[str, pd.DataFrame]:
    kept, p = max((fit.parallel, len(fit.variables)) for fit in fits.values())
    if wanted is None and kept > MOST_ROTATED and kept * p > MOST_LOADINGS:
        why = f"{kept:,} components of {p:,} variables are slow to rotate, and too many to read"
        out.note("info", "Varimax", f"Varimax was left out, since {why}. To get it, set `pca: {{varimax: true}}`.")
        return {}
    return {name: fit.varimax() for name, fit in fits.items() if fit.parallel and wanted is not False}


def _write(data: Inputs, name: str, fit: PCA, threshold: float, out: Results) -> None:
    components = fit.components_for(threshold)
    out.summary.setdefault("pca", {})[name] = {
        "sdev": fit.sdev.tolist(),
        "rows": fit.rows,
        "threshold": threshold,
        "components": components,
        "explained": fit.importance.iloc[2, components - 1],
        "parallel": fit.parallel,
    }
    readings = fit.readings
    lists = {side: readings[side].map(", ".join) for side in ("positive", "negative")}
    out.table(f"{name}_importance", fit.importance.rename_axis("statistic"))
    out.table(f"{name}_parallel", fit.parallel_table.rename_axis("component"))
    out.table(f"{name}_rotation", fit.rotation.rename_axis("variable"))
    out.table(f"{name}_correlations", fit.correlations.rename_axis("variable"))
    out.table(f"{name}_readings", readings.assign(**lists).rename_axis("component"))
    out.table(f"{name}_centering", pd.concat([fit.center, fit.scale], axis=1).rename_axis("variable"))
    out.table(f"{name}_scores", labelled(fit.scores, data.rows))
