"""Classical and robust canonical correlations between two blocks of variables."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from mvflow.errors import InputError, UnavailableError
from mvflow.phrases import quoted
from mvflow.plots.cca import pairs, structure
from mvflow.report.section import NextStep, Section
from mvflow.stages.cca.section import TITLE, section
from mvflow.stages.changes import config_line
from mvflow.stages.inputs import Inputs, columns_named, labelled, without_redundant
from mvflow.stages.results import Results
from mvflow.stats.cca import CCA, fit_cca
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import as_estimator
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.tables.store import CleanTable, load_clean


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    clean = load_clean(inputs["clean"])
    x, y = (columns_named(settings[block], clean.variables) for block in "xy")
    if shared := [name for name in x if name in y]:
        raise InputError(f"cca.x and cca.y both have {quoted(shared)}. Put each variable in one block only.")
    out.section = Section(TITLE)
    fits: dict[str, CCA] = {}
    with out.attempt("CCA"):
        data = Inputs.of(clean, [*x, *y])  # a gap outside both blocks costs no row
        x, y = (
            without_redundant(_columns(data, names), out, f"CCA's block {block}").table.names.tolist()
            for block, names in [("x", x), ("y", y)]
        )
        fits = _fit(_columns(data, [*x, *y]), len(x), settings, out)
    if fits:
        for name, fit in fits.items():
            _write(data, name, fit, out)
        out.figure("pairs", pairs(fits))
        out.figure("structure", structure(fits, data.names))
        out.section = section(data, fits, x, y)
    if len(fits) < 2 or any(fit.test is None for fit in fits.values()):
        out.section.next_step = _try_smaller_blocks(clean, x, y, settings)


def _columns(data: Inputs, names: list[str]) -> Sample:
    return data.sample.columns(data.sample.table.positions(names))


def _fit(sample: Sample, split: int, settings: Mapping[str, Any], out: Results) -> dict[str, CCA]:
    fits = {}
    with out.attempt("classical CCA"):
        fits["classical"] = fit_cca(sample, split, CLASSICAL)
    with out.attempt("robust CCA"):
        basis = without_redundant(sample, out, "The support for robust CCA")
        estimator = as_estimator(settings["estimator"], basis)
        fits["robust"] = fit_cca(sample, split, estimator, estimator.support(basis).members, settings["seed"])
    for name, fit in fits.items():
        if fit.test is None:
            out.unavailable(
                f"the test of {name} CCA",
                "A block has no inverse once the groups' means are taken out: there are too few independent rows, or "
                "a variable is constant within the groups. Use fewer variables in `cca`.",
            )
    return fits


def _try_smaller_blocks(clean: CleanTable, x: list[str], y: list[str], settings: Mapping[str, Any]) -> NextStep | None:
    """Halve the longer block until both fits and their tests exist."""
    while len(x) + len(y) > 2:
        x, y = (x[: len(x) // 2], y) if len(x) >= len(y) else (x, y[: len(y) // 2])
        with suppress(UnavailableError):
            sample = Inputs.of(clean, [*x, *y]).sample
            estimators = CLASSICAL, as_estimator(settings["estimator"], sample)
            if all(fit_cca(sample, len(x), estimator, seed=settings["seed"]).test for estimator in estimators):
                return NextStep("tested canonical correlations", config_line("cca", {"x": x, "y": y}))
    return None


def _write(data: Inputs, name: str, fit: CCA, out: Results) -> None:
    summary = {"correlations": fit.correlations.tolist(), "rows": fit.rows, "p_value": fit.p_value}
    if fit.within_correlations is not None:
        summary["within_correlations"] = fit.within_correlations.tolist()
    out.summary.setdefault("cca", {})[name] = summary
    columns = [fit.correlations, (fit.correlations**2).rename("squared"), fit.within_correlations, fit.tests]
    out.table(f"{name}_correlations", pd.concat(columns, axis=1).rename_axis("pair"))
    out.table(f"{name}_x_coef", fit.x_coef.rename_axis("variable"))
    out.table(f"{name}_y_coef", fit.y_coef.rename_axis("variable"))
    out.table(f"{name}_standardized", fit.standardized)
    out.table(f"{name}_structure", fit.structure)
    out.table(f"{name}_cross_structure", fit.cross_structure)
    out.table(f"{name}_redundancy", fit.redundancy.rename_axis("pair"))
    x, y = fit.transform(data.rows.x, data.rows.x)
    out.table(f"{name}_variates", labelled(pd.concat([x.add_prefix("x_"), y.add_prefix("y_")], axis=1), data.rows))
