"""What the discriminant and selection stages both do with a fitted rule: save it, and apply it to other rows."""

from dataclasses import dataclass, replace

import pandas as pd

from mvflow.models.files import save_model
from mvflow.models.model import Model
from mvflow.stages.new_data import NewData
from mvflow.stages.results import Results
from mvflow.stages.training import Training
from mvflow.stats.discriminant.base import FittedRule
from mvflow.stats.monitoring.monitor import fit_monitor
from mvflow.stats.validation.result import ErrorRate
from mvflow.tables.transforms import transforms_for


@dataclass(frozen=True, eq=False)
class Published:
    """A saved rule, and what it made of the rows that it was not fitted to."""

    folder: str
    fit: FittedRule
    model: Model  # for rows that are transformed already
    classified: dict[str, pd.DataFrame]  # `unlabelled` and `new_data`, where there are such rows
    test: ErrorRate | None  # on the new rows that have a group


def publish(folder: str, fit: FittedRule, training: Training, new: NewData | None, out: Results) -> Published:
    """Save the rule, write its tables, and classify the unlabelled and the new rows."""
    clean = training.clean
    model = Model(fit, fit_monitor(training.sample, training.settings["alpha"]), source=clean.source)
    saved = replace(model, transforms=transforms_for(fit.variables, clean.transforms))
    save_model(saved, out.path(f"models/{folder}.json"))
    for name, table in fit.tables().items():
        out.table(f"{folder}/{name}", table)
    others = {"unlabelled": training.rows.unlabelled} if len(training.rows.unlabelled) else {}
    if new:
        others["new_data"] = new.x
    unseen_levels: list[str] = []
    classified = {name: model.classify(rows, say=unseen_levels.append) for name, rows in others.items()}
    test = _score(fit, new, classified["new_data"]) if new else None
    for message in dict.fromkeys(unseen_levels):
        out.note("advice", "New rows", message)
    for name, table in classified.items():
        out.table(f"{folder}/{name}", table)
    return Published(folder, fit, model, classified, test)


def _score(fit: FittedRule, new: NewData, classified: pd.DataFrame) -> ErrorRate | None:
    if new.groups is None:
        return None
    scored = new.groups.isin(fit.groups).to_numpy() & ~classified["incomplete"].to_numpy()
    if not scored.any():
        return None
    return fit.evaluate_prepared(fit.apply_steps(fit.read(new.x[scored])), new.groups.to_numpy()[scored])
