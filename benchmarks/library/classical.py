"""The classical methods, on a tall table and on a small one."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler
from statsmodels.multivariate.cancorr import CanCorr

import mvflow
from benchmarks.library.case import Case, Peer, in_r, shape
from benchmarks.tables import grouped

RULES = ("lda", "qda")


def _tall(scale: float, groups: int = 4) -> tuple[pd.DataFrame, pd.Series]:
    return grouped(int(1_000_000 * scale), 20, groups)


def pca(scale: float) -> Iterator[Case]:
    def in_sklearn() -> np.ndarray:
        fitted = PCA()
        fitted.fit_transform(StandardScaler().fit_transform(x))
        return np.sqrt(fitted.explained_variance_ * (1 - 1 / len(x)))

    x, _ = _tall(scale)
    peers = [Peer("`prcomp`", 10, in_r("components", x)), Peer("scikit-learn `PCA`", 2, in_sklearn)]
    yield Case(f"PCA with scores, {shape(x)}", lambda: mvflow.pca(x).sdev, peers)


def cca(scale: float) -> Iterator[Case]:
    x, _ = _tall(scale)
    a, b = x.iloc[:, :8], x.iloc[:, 8:]
    peers = [Peer("`cancor`", 10, in_r("canonical", a, b)), Peer("statsmodels", 2, lambda: CanCorr(a, b).cancorr)]
    yield Case(f"CCA, {len(x):,} × (8 + 12)", lambda: mvflow.cca(a, b).correlations, peers)


def leave_one_out(scale: float) -> Iterator[Case]:
    x, g = _tall(scale)
    for rule, goal in zip(RULES, (15, 8), strict=True):
        peer = Peer(f"`{rule}(CV = TRUE)`", goal, in_r("loo_errors", x, g, rule))
        yield Case(f"leave-one-out {rule}, {shape(x)}, 4 groups", partial(loo_errors, x, g, rule), [peer])


def fit_and_predict(scale: float) -> Iterator[Case]:
    def nearly_same_classes(ours: np.ndarray, theirs: np.ndarray) -> bool:
        """scikit-learn's divisors differ, which moves a few rows across a boundary."""
        return np.sum(ours != theirs) < 100

    solvers = {
        "lda": [LinearDiscriminantAnalysis(solver=solver) for solver in ("lsqr", "eigen")],
        "qda": [QuadraticDiscriminantAnalysis(solver=solver) for solver in ("svd", "eigen")],
    }
    x, g = _tall(scale)
    g = pd.Series(pd.factorize(g)[0])  # scikit-learn would spend most of its time on sorting text labels
    for rule, fits in solvers.items():
        peers = [Peer(f"scikit-learn, {f.solver}", 2, lambda f=f: f.fit(x, g).predict(x)) for f in fits]
        work = f"{rule}, fit and predict, {shape(x)}"
        yield Case(work, partial(fitted_classes, x, g, rule), peers, nearly_same_classes)


def logistic(scale: float) -> Iterator[Case]:
    x, g = _tall(scale, groups=2)
    yield Case(f"logistic, {shape(x)}", partial(coefficients, x, g), [Peer("`glm`", 5, in_r("logistic", x, g))])


def small_calls(scale: float) -> Iterator[Case]:
    x, g = grouped(200, 6, 2)
    a, b = x.iloc[:, :3], x.iloc[:, 3:]
    calls = [
        ("PCA", lambda: mvflow.pca(x).sdev, "`prcomp`", ("components", x)),
        ("CCA", lambda: mvflow.cca(a, b).correlations, "`cancor`", ("canonical", a, b)),
        ("distances", lambda: mvflow.estimate(x, "classical").distances, "`mahalanobis`", ("distances", x)),
        ("logistic", partial(coefficients, x, g), "`glm`", ("logistic", x, g)),
        *((f"leave-one-out {r}", partial(loo_errors, x, g, r), f"`{r}`", ("loo_errors", x, g, r)) for r in RULES),
    ]
    for work, ours, name, arguments in calls:
        yield Case(f"{work}, 200 × 6", ours, [Peer(name, 0.5, in_r(*arguments, frames=True))])
    for rule in RULES:
        peer = Peer(f"`{rule}`", 0.5, in_r("fitted_classes", x, g, rule, frames=True))
        yield Case(
            f"{rule}, fit and predict, 200 × 6",
            partial(fitted_classes, x, g, rule),
            [peer],
            lambda ours, theirs: np.array_equal(pd.factorize(ours, sort=True)[0] + 1, theirs),
        )


def loo_errors(x: pd.DataFrame, g: pd.Series, rule: str) -> int:
    return mvflow.error_rate(x, g, rule).errors


def fitted_classes(x: pd.DataFrame, g: pd.Series, rule: str) -> pd.Series:
    return mvflow.discriminant(x, g, rule).predict(x)


def coefficients(x: pd.DataFrame, g: pd.Series) -> pd.Series:
    return mvflow.discriminant(x, g, "logistic").coefficients["estimate"]
