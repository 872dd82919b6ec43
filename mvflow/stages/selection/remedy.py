"""One line of config that gets a search that was unavailable, or its nested error."""

from collections.abc import Callable
from pathlib import Path

from mvflow.report.section import NextStep
from mvflow.stages.changes import mildest_step
from mvflow.stages.results import read_record
from mvflow.stages.training import Training
from mvflow.stats.selection.nested import run_nested
from mvflow.stats.selection.plan import Plan
from mvflow.stats.selection.select import run_selection

MOST_TRIED_CELLS = 100_000  # a trial repeats the whole search


def for_search(
    training: Training, subject: str, plan_for: Callable[[Training], Plan], rules_folder: Path
) -> NextStep | None:
    """No step is tried where the rules have one, since the findings would offer that instead."""
    if training.sample.table.x.size > MOST_TRIED_CELLS or read_record(rules_folder)["section"]["next_step"]:
        return None

    def trial(changed: Training) -> None:
        plan = plan_for(changed)
        run_selection(plan, changed.sample)
        if changed.settings["nested"]:
            run_nested(plan, changed.sample)

    gain = f"{subject}, with its nested error," if training.settings["nested"] else subject
    return mildest_step(training, {gain: trial})
