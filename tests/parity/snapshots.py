"""R's stored answers, on tables that need no R to load."""

from pathlib import Path

import numpy as np

from tests.datasets import load_xy
from tests.parity.cases import all_checks, seeded_table

FOLDER = Path(__file__).parents[1] / "regression" / "r_answers"
SEEDS = {"seeded_1x2": 0, "seeded_5x2": 4}  # variables × groups; both overlap, so glm applies
NAMES = ["banknote", "penguins", *SEEDS]


def snapshot_checks(name):
    table = seeded_table(SEEDS[name]) if name in SEEDS else load_xy(name)
    return all_checks(*table, separated=name == "banknote")


def stored_answers(name, fit):
    with np.load(FOLDER / f"{name}.npz") as arrays:
        answers = {key.removeprefix(f"{fit}: "): arrays[key] for key in arrays if key.startswith(f"{fit}: ")}
    assert answers, f"{name}.npz has no fit named {fit}"
    return answers | {"condition": np.ones(1)}
