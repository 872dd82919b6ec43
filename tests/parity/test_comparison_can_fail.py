"""The comparison finds planted faults, and forgives only what the mathematics leaves free."""

import numpy as np
import pytest

from mvflow.parity.compare import compare
from tests.parity.cases import mismatches
from tests.parity.snapshots import snapshot_checks, stored_answers

FITS = snapshot_checks("seeded_5x2")


def differing_after(fit, **faults):
    """The quantities that differ from R's once each fault is applied to mvflow's answer."""
    check = FITS[fit]
    ours = check.in_mvflow()
    ours |= {quantity: fault(ours[quantity].copy()) for quantity, fault in faults.items()}
    return set(mismatches(check, ours, stored_answers("seeded_5x2", fit)))


def flip(column):
    return lambda matrix: matrix * np.where(np.arange(matrix.shape[1]) == column, -1, 1)


def turn(first, second):
    def mix(matrix):
        matrix[:, [first, second]] = matrix[:, [first, second]] @ [[0.8, 0.6], [-0.6, 0.8]]
        return matrix

    return mix


@pytest.mark.parametrize(
    ("fit", "quantity", "power"),
    [
        ("estimate classical", "covariance", 1),
        ("pca classical covariance", "sdev", 0.5),
        ("lda equal", "scaling", -0.5),
        ("qda equal", "scaling", -0.5),
    ],
)
@pytest.mark.parametrize("rows", [100, 1_000_000])
def test_wrong_divisor(fit, quantity, power, rows):
    assert differing_after(fit, **{quantity: lambda values: values * (1 - 1 / rows) ** power}) == {quantity}


@pytest.mark.parametrize("half", ["x_coef", "y_coef"])
@pytest.mark.parametrize("pair", [0, 1])
def test_flipped_half_of_a_canonical_pair(half, pair):
    assert differing_after("cca classical 2+3", **{half: flip(pair)}) == {"y_coef"}


def test_whole_pair_or_unpaired_column_may_flip():
    assert differing_after("cca classical 2+3", x_coef=flip(1), y_coef=flip(1)) == set()
    assert differing_after("cca classical 2+3", y_coef=flip(2)) == set()


def test_only_unpaired_columns_may_rotate():
    assert differing_after("cca classical 1+4", y_coef=turn(1, 3)) == set()
    assert differing_after("cca classical 1+4", y_coef=turn(0, 1)) == {"y_coef"}


def test_component_flips_with_its_scores_and_does_not_rotate():
    fit = "pca classical correlation"
    assert differing_after(fit, rotation=flip(1), scores=flip(1)) == set()
    assert differing_after(fit, rotation=flip(1)) == {"scores"}
    assert differing_after(fit, rotation=turn(0, 1), scores=turn(0, 1)) == {"rotation", "scores"}


def test_missing_component():
    assert differing_after("pca classical correlation", sdev=lambda values: values[:-1]) == {"sdev"}


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("change", [1e-6, np.nan])
def test_one_changed_value_is_found_in_every_quantity(fit, change):
    def nudge(values):
        values.flat[0] += change * max(np.abs(values).max(), 1)
        return values

    for quantity in stored_answers("seeded_5x2", fit).keys() - {"condition"}:
        assert quantity in differing_after(fit, **{quantity: nudge})


@pytest.mark.parametrize(("condition", "agrees"), [(1e3, False), (1e6, True)])
def test_tolerance_grows_only_with_the_condition_number_and_never_for_classes(condition, agrees):
    theirs = {"posterior": np.array([0.5]), "classes": np.array([1.0]), "condition": np.array([condition])}
    ours = {"posterior": np.array([0.5 + 1e-9]), "classes": np.array([2.0])}
    assert [found.agrees for found in compare(ours, theirs, np.ones(1))] == [agrees, False]
