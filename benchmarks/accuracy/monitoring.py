"""How many faulty new rows a model catches, and how many ordinary ones it flags, on public tables."""

import numpy as np
import pandas as pd

import mvflow
from benchmarks.accuracy.tables import RealTable, folds, plant
from benchmarks.measure import header, line
from mvflow.models.model import Model

ALPHA = 0.1
LEAST_CAUGHT, MOST_FALSE_ALARMS = 0.95, 1.5 * ALPHA
SETTINGS = ["no groups, one group's rows", "no groups, all rows", "groups"]


def rates(table: RealTable, setting: str, fault: str) -> tuple[float, float]:
    """The shares of ordinary and of faulty new rows that are flagged. A row with no verdict is not flagged."""
    rng, false_alarms, caught = table.rng(), [], []
    largest = pd.Series(table.groups).mode()[0]
    for train, test in folds(table):
        if setting == SETTINGS[0]:
            train, test = (rows[table.groups[rows] == largest] for rows in (train, test))
        x = plant(table, train, fault, rng)[0]
        options = {"groups": table.groups[train], "rule": "rda"} if setting == "groups" else {}
        model = mvflow.fit_model(x, alpha=ALPHA, **options)
        new, faulty = plant(table, test, "typo" if fault == "clean" else fault, rng, share=1)
        false_alarms += _flags(model, table.x.iloc[test])
        caught += _flags(model, new[faulty])
    return float(np.mean(false_alarms)), float(np.mean(caught)) if caught else np.nan


def _flags(model: Model, new: pd.DataFrame) -> list[bool]:
    return model.classify(new)["outside_all_regions"].fillna(False).tolist()


def report(tables: list[RealTable]) -> bool:
    header("model", "training rows", "faults caught", "false alarms, mean", "median", "ninth decile")
    holds = True
    for setting in SETTINGS:
        for fault in ("clean", "typo", "cluster"):
            false_alarms, caught = np.array([rates(table, setting, fault) for table in tables]).T
            figures = np.nanmean(caught), false_alarms.mean(), *np.quantile(false_alarms, [0.5, 0.9])
            line(setting, fault, *(f"{figure:.1%}" for figure in figures))
            holds &= figures[0] >= LEAST_CAUGHT and figures[1] <= MOST_FALSE_ALARMS
    return bool(holds)
