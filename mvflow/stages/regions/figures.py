"""The figures of the regions stage."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.plots.layout import MAX_PANELS
from mvflow.plots.regions import Ellipse, coverage_plot, dd_plot, ellipse_plot
from mvflow.stages.inputs import Inputs
from mvflow.stages.results import Results
from mvflow.stats.covariance.concentration import flagged
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.regions import KINDS, group_region
from mvflow.tables.transforms import transformed_name


def draw(data: Inputs, coverage: Mapping[str, pd.DataFrame], settings: Mapping[str, Any], out: Results) -> None:
    """Needs the regions in `out.summary`, and the classical fits that went into them."""
    sample = data.stored
    labels = list(sample.groups) if data.clean.groups is not None else [""]
    label_of = dict(zip(sample.groups, labels, strict=True))
    both = [j for j in range(len(labels)) if (CLASSICAL, j) in sample.cache and (data.estimator, j) in sample.cache]
    if both:
        distances = {label: _distances(data, j) if j in both else pd.DataFrame() for j, label in enumerate(labels)}
        cutoffs = {
            label_of[group]: {kind: region["cutoff"] for kind, region in kinds.items()}
            for group, kinds in out.summary["regions"].items()
        }
        entries = list(distances.items())
        for page, start in enumerate(range(0, len(entries), MAX_PANELS), 1):
            figure = dd_plot(dict(entries[start : start + MAX_PANELS]), cutoffs)
            out.figure("dd" if page == 1 else f"dd_{page}", figure)
    if coverage:
        by_label = {label: coverage.get(group, pd.DataFrame()) for group, label in label_of.items()}
        out.figure("coverage", coverage_plot(by_label, settings["alpha"]))
    positions = data.positions(settings["ellipse"] or _most_pulled(data, both))
    ellipses = _ellipses(data, positions, settings["alpha"])
    if any(ellipses):
        rows = data.clean.x.iloc[:, positions].rename(
            columns=lambda name: transformed_name(name, data.clean.transforms)
        )
        out.figure("ellipses", ellipse_plot(rows, data.clean.groups, dict(zip(labels, ellipses, strict=True))))
    else:
        out.unavailable("the ellipse figure", "No region can be fitted to its variables. Set `regions.ellipse`.")


def _distances(data: Inputs, j: int) -> pd.DataFrame:
    sample = data.stored
    classical, robust = (estimator.fit(sample, j).squared for estimator in (CLASSICAL, data.estimator))
    outlier = flagged(robust, len(sample.table.names))
    columns = {"classical": np.sqrt(classical), "robust": np.sqrt(robust), "outlier": outlier}
    return pd.DataFrame(columns, data.clean.x.index[sample.members[j]])


def _most_pulled(data: Inputs, groups: list[int]) -> list[str]:
    """The two variables whose variance the outliers inflate most, since there the regions differ most."""
    sample, inflation = data.stored, np.zeros(len(data.stored.table.names))
    for j in groups:
        classical, robust = (estimator.fit(sample, j).scatter.covariance for estimator in (CLASSICAL, data.estimator))
        inflation += np.log(classical.diagonal() / robust.diagonal())
    return sample.table.names[np.sort(np.argsort(-inflation, kind="stable")[:2])].tolist()


def _ellipses(data: Inputs, positions: list[int], alpha: float) -> list[dict[str, Ellipse]]:
    """Each group's regions, fitted afresh to the variables of the figure."""
    sample = data.sample.columns(positions)
    ellipses: list[dict[str, Ellipse]] = [{} for _ in sample.groups]
    for j, kinds in enumerate(ellipses):
        for kind in KINDS:
            with suppress(UnavailableError):  # the figure names what it lacks
                region = group_region(sample, j, kind, alpha, data.estimator)
                kinds[kind] = region.scatter.center, region.scatter.covariance, region.cutoff
    return ellipses
