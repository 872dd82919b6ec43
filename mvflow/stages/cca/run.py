"""Classical and robust canonical correlations between two blocks of variables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.plots.cca import pairs_plot, structure_plot
from mvflow.stages.inputs import load_inputs, without_redundant
from mvflow.stages.results import Results
from mvflow.stats.cca import CCA, fit_cca
from mvflow.stats.covariance.estimators.classical import CLASSICAL


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    data = load_inputs(inputs)
    x, y = (without_redundant(data.subset(settings[b]), out, f"CCA's block {b}").table.names for b in "xy")
    if len(shared := x.intersection(y)):
        raise InputError(f"cca.x and cca.y both have {quoted(shared)}. Put each variable in one block only.")
    joined, fits = data.subset([*x, *y]), {}
    with out.attempt("classical CCA"):
        fits["classical"] = fit_cca(joined, len(x), CLASSICAL)
    with out.attempt("robust CCA"):
        basis = without_redundant(joined, out, "The support for robust CCA")
        basis = data.stored if set(basis.table.names) == set(data.stored.table.names) else basis
        fits["robust"] = fit_cca(joined.only(data.estimator.support(basis).members), len(x), data.estimator)
    variates = {name: fit.transform(data.clean.x, data.clean.x) for name, fit in fits.items()}
    for name, fit in fits.items():
        _write(name, fit, out)
        pairs = zip("xy", variates[name], strict=True)
        out.table(f"{name}_variates", data.labelled(pd.concat([v.add_prefix(f"{b}_") for b, v in pairs], axis=1)))
    if "classical" in fits and fits["classical"].within_correlations is None and len(joined.groups) > 1:
        out.unavailable(
            "within-group CCA",
            "A block has no inverse once the groups' means are taken out: there are too few rows, or a variable "
            "is constant within the groups. Use fewer variables in `cca`.",
        )
    if fits:
        out.details["blocks"] = {"x": x.tolist(), "y": y.tolist()}
        correlations = {name: fit.correlations for name, fit in fits.items()}
        out.figure("pairs", pairs_plot(variates, correlations, data.clean.groups))
        out.figure("structure", structure_plot({name: fit.structure for name, fit in fits.items()}))


def _write(name: str, fit: CCA, out: Results) -> None:
    summary = {"correlations": fit.correlations.tolist(), "rows": fit.rows}
    if fit.within_correlations is not None:
        summary["within_correlations"] = fit.within_correlations.tolist()
    out.summary.setdefault("cca", {})[name] = summary
    squared = np.square(fit.correlations).rename("squared")
    columns = [fit.correlations, squared, fit.within_correlations, fit.tests]
    out.table(f"{name}_correlations", pd.concat(columns, axis=1).rename_axis("pair"))
    out.table(f"{name}_x_coef", fit.x_coef.rename_axis("variable"))
    out.table(f"{name}_y_coef", fit.y_coef.rename_axis("variable"))
    out.table(f"{name}_standardized", fit.standardized)
    out.table(f"{name}_structure", fit.structure)
    out.table(f"{name}_cross_structure", fit.cross_structure)
    out.table(f"{name}_redundancy", fit.redundancy.rename_axis("pair"))
