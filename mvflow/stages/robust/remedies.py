"""Steps that mend the table or the estimator, and so help every stage. Each is tried before it is offered."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.phrases import counted
from mvflow.report.section import NextStep
from mvflow.stages.changes import MOST_LISTED, config_line
from mvflow.stages.inputs import Inputs
from mvflow.stats.core.diagnosis import GROSS, robust_scale
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import as_estimator
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.tables.store import CleanTable

MOST_CODES = 10  # gross values in a line that someone is to copy
LEAST_COMPLETE = 0.5  # of the rows


def for_robust_fit(sample: Sample) -> NextStep | None:
    try:
        as_estimator("auto", sample).support(sample)
    except UnavailableError:
        return None
    return NextStep("a robust fit in every group", config_line("robust", {"estimator": "auto"}), helps_all=True)


def for_classical_fit(data: Inputs, variables: list[str], failed: list[str]) -> NextStep | None:
    """Where gross values swamp the covariance matrices of the `failed` groups, declare them missing."""
    clean, missing = data.clean, data.clean.source.missing or {}
    if not isinstance(missing, Mapping):  # one list of codes serves every column
        return None
    codes = {}
    for name in variables:
        column = data.rows.x[[name]].to_numpy(float)
        center, scale = robust_scale(column)
        gross = np.unique(column[np.abs(column - center) >= GROSS * scale])
        if len(gross) and name not in clean.transforms:  # a code is a value as the file has it
            codes[name] = gross.tolist()
    count = sum(map(len, codes.values()))
    if not 0 < count <= MOST_CODES:
        return None
    try:
        sample = Inputs.of(replace(clean, values=clean.values.mask(clean.values.isin(codes))), variables).sample
        for j in np.flatnonzero(sample.groups.isin(failed)).tolist():
            CLASSICAL.fit(sample, j)
    except UnavailableError:
        return None
    added = {name: [*missing.get(name, []), *values] for name, values in codes.items()}
    gain = f"the classical results without {counted(count, 'gross value')}"
    return NextStep(gain, config_line("missing", {**missing, **added}), helps_all=True)


def for_complete_rows(clean: CleanTable) -> NextStep | None:
    """Leave out the variables with most gaps, until half of the rows are complete."""
    gaps = clean.values[clean.variables].isna()
    worst_first = gaps.sum().sort_values(ascending=False, kind="stable").index.tolist()
    for count in range(1, min(len(worst_first) - 1, MOST_LISTED) + 1):
        excluded, kept = worst_first[:count], worst_first[count:]
        if gaps[kept].any(axis=1).mean() > 1 - LEAST_COMPLETE:
            continue
        try:
            rows = len(clean.complete(kept).x)
        except UnavailableError:
            continue
        gain = f"the outlier screen on {rows:,} complete rows, with {counted(count, 'variable')} fewer in every stage"
        return NextStep(gain, config_line("exclude", excluded), helps_all=True, excludes=excluded)
    return None
