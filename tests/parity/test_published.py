"""mvflow and the R code against reference values: Olive's printed output, and RMVN on mussels and banknotes."""

import numpy as np
import pytest

from mvflow.parity import checks
from tests.datasets import load, load_xy, require_r


@pytest.fixture(params=["mvflow", "R"])
def answers(request):
    if request.param == "mvflow":
        return checks.Check.in_mvflow
    require_r()
    return checks.Check.in_r


@pytest.fixture
def mussels():
    return np.log(load("mussels")[["S", "M", "L", "W", "H"]])


def test_robust_cca_of_mussels(answers, mussels):
    check = checks.cca(mussels[["S", "M"]], mussels[["L", "W", "H"]], "rmvn")
    printed = {
        "correlations": np.array([0.98596703, 0.06797587]),
        "x_coef": np.array([[0.14966183, 0.6460117], [0.03236328, -0.8543387]]),
        "y_coef": np.array(
            [[0.1625452, 0.4237524, -2.8492678], [0.2369692, 1.5379681, 0.9356495], [0.2530324, -2.6806462, 1.7785931]]
        ),
    }
    found, oriented = check.orient(answers(check), printed | {"condition": np.ones(1)})
    for quantity in printed:
        assert found[quantity] == pytest.approx(oriented[quantity], abs=5e-8)  # half the last printed digit


def test_rmvn_of_mussels(answers, mussels):
    fit = answers(checks.estimate(mussels, "rmvn"))
    assert (np.flatnonzero(fit["support"] == 0) + 1).tolist() == [8, 11, 16, 19, 25, 37, 39, 47, 48, 50, 78, 79]
    variances = [0.5033202, 0.3027940, 0.03193858, 0.05443392, 0.02630934]
    assert np.diag(fit["covariance"]) == pytest.approx(variances, abs=5e-8)


@pytest.mark.parametrize(
    ("kind", "cutoff"),
    [("classical", 3.039138), ("nonparametric", 4.245233), ("semiparametric", 5.398374), ("parametric", 3.327236)],
)
def test_regions_of_mussels(answers, mussels, kind, cutoff):
    assert answers(checks.region(mussels, kind, 0.1))["cutoff"] == pytest.approx([cutoff], abs=5e-7)


@pytest.mark.parametrize(("status", "size"), [("counterfeit", 79), ("genuine", 91)])
def test_rmvn_support_of_banknotes(answers, status, size):
    x, groups = load_xy("banknote")
    assert answers(checks.estimate(x[groups == status], "rmvn"))["support"].sum() == size
