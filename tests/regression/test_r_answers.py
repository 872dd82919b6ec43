"""Parity where R is absent. Only R writes these snapshots: mvflow's answers never reach them."""

import pytest

from mvflow.parity.compare import TOLERANCE
from tests.datasets import require_r
from tests.parity.cases import mismatches
from tests.parity.snapshots import FOLDER, NAMES, snapshot_checks, stored_answers


@pytest.mark.parametrize("name", NAMES)
def test_r_still_gives_its_stored_answers(name, ndarrays_regression):
    require_r()
    arrays = {}
    for fit, check in snapshot_checks(name).items():
        _, answers = check.orient(check.in_mvflow(), check.in_r())  # R's own signs depend on the processor
        del answers["condition"]  # not an answer: it sets the tolerance on a user's table
        arrays |= {f"{fit}: {quantity}": values for quantity, values in answers.items()}
    limits = {"rtol": TOLERANCE, "atol": TOLERANCE}
    ndarrays_regression.check(arrays, fullpath=FOLDER / f"{name}.npz", default_tolerance=limits)


@pytest.mark.parametrize("name", NAMES)
def test_mvflow_gives_r_stored_answers(name):
    found = {
        fit: mismatches(check, check.in_mvflow(), stored_answers(name, fit))
        for fit, check in snapshot_checks(name).items()
    }
    assert {fit: differing for fit, differing in found.items() if differing} == {}
