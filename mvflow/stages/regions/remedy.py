"""A setting that gives every group its regions."""

from collections.abc import Mapping
from typing import Any

from mvflow.errors import UnavailableError
from mvflow.report.section import NextStep
from mvflow.stages.changes import config_line
from mvflow.stages.inputs import Inputs
from mvflow.stats.core.sample import Sample
from mvflow.stats.covariance.base import Estimator, as_estimator
from mvflow.stats.covariance.estimators.classical import CLASSICAL
from mvflow.stats.coverage import held_out_coverage
from mvflow.stats.regions import KINDS, group_region
from mvflow.tables.store import CleanTable
from mvflow.words import level

MOST_TRIED = 30  # variables
WIDER_ALPHA = 0.2  # a jackknife region then takes four rows


def for_regions(clean: CleanTable, sample: Sample, settings: Mapping[str, Any]) -> NextStep | None:
    """A larger alpha if the smallest group needs it, and if that is not enough, the first variables that all take."""
    smallest = int(sample.counts.min())
    alpha = settings["alpha"] if (smallest - 1) * settings["alpha"] > 1 else max(settings["alpha"], WIDER_ALPHA)
    wider = {"alpha": alpha} if alpha > settings["alpha"] else {}
    if wider:
        estimator = as_estimator(settings["estimator"], sample)
        if _fit_everywhere(sample, list(KINDS), alpha, estimator, settings["seed"]):
            return NextStep(f"every prediction region, at {level(1 - alpha)}", config_line("regions", wider))
    chosen: list[int] = []
    for position in range(min(len(sample.table.names), MOST_TRIED)):
        has_room = 2 * (len(chosen) + 2) < smallest  # as a robust fit asks, with a row left out
        if has_room and _fit_everywhere(sample.columns([*chosen, position]), ["jackknife"], alpha, CLASSICAL):
            chosen.append(position)
    while chosen:
        names = sample.table.names[chosen].tolist()
        narrow = Inputs.of(clean, names).sample  # which may have more complete rows
        estimator = as_estimator(settings["estimator"], narrow)
        if _fit_everywhere(narrow, list(KINDS), alpha, estimator, settings["seed"]):
            line = config_line("regions", {"variables": names, **wider})
            return NextStep("every prediction region, in fewer variables", line)
        chosen = chosen[: len(chosen) // 2]
    return None


def _fit_everywhere(
    sample: Sample, kinds: list[str], alpha: float, estimator: Estimator, seed: int | None = None
) -> bool:
    """Whether each group has these regions. With a seed, it must have them in every fold too."""
    try:
        for j in sample.counts.argsort():  # the likeliest to fail first
            for kind in kinds:
                group_region(sample, j, kind, alpha, estimator)
            if seed is not None and held_out_coverage(sample, j, kinds, alpha, estimator, seed)[1]:
                return False
    except UnavailableError:
        return False
    return True
