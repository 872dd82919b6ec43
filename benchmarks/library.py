"""The library beside R, scikit-learn and statsmodels, on the same data. Conversion to R is not timed."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from rpy2 import robjects
from sklearn.covariance import MinCovDet
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.preprocessing import StandardScaler
from statsmodels.multivariate.cancorr import CanCorr

import mvflow
from benchmarks.measure import duration, header, line, measure
from benchmarks.tables import contaminated, grouped
from mvflow.stats.core.sample import as_sample
from mvflow.stats.validation.folds import Scheme
from tests.datasets import load_xy

ROWS = 1_000_000
RULES = ("lda", "qda")


class Peer(NamedTuple):
    name: str
    goal: float  # its time ÷ ours
    call: Callable[[], Any]


class Case(NamedTuple):
    work: str
    ours: Callable[[], Any]
    peers: list[Peer]
    agree: Callable[[Any, Any], bool] = lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-6)


def main() -> bool:
    robjects.r["source"](str(Path(__file__).with_name("peers.R")))
    robjects.r("library(MASS)")
    print("R's BLAS:", Path(robjects.r('extSoftVersion()[["BLAS"]]')[0]).name, end="\n\n")
    header("work", "mvflow", "its memory", "peer", "peer's time", "its memory", "ratio", "goal", "same answer")
    agreed = True
    for cases in (robust_cases, tall_cases, selection_cases, small_cases):
        for work, ours, peers, agree in cases():
            mine = measure(ours)
            for name, goal, call in peers:
                theirs = measure(call)
                robjects.r("gc()")
                same = agree(np.asarray(mine.result), np.asarray(theirs.result))
                agreed &= same
                ratio = theirs.seconds / mine.seconds
                line(
                    work,
                    duration(mine.seconds),
                    f"{mine.megabytes:.0f} MB",
                    name,
                    duration(theirs.seconds),
                    f"{theirs.megabytes:.0f} MB",
                    f"{ratio:.{1 if ratio < 20 else 0}f}×",
                    f"{goal:g}×" + " MISSED" * (ratio < goal),
                    "yes" if same else "NO",
                )
    return agreed


def in_r(function: str, *arguments: Any, frames: bool = False) -> Callable[[], Any]:
    """A call of a function in peers.R, with its arguments converted beforehand."""

    def convert(value: Any) -> Any:
        if isinstance(value, pd.Series):
            return robjects.r["factor"](robjects.IntVector(pd.factorize(value, sort=True)[0]))
        if isinstance(value, pd.DataFrame):
            matrix = robjects.r["matrix"](robjects.FloatVector(value.to_numpy().ravel("F")), nrow=len(value))
            return robjects.r["as.data.frame"](matrix) if frames else matrix
        return robjects.r[value]

    return partial(robjects.r[function], *map(convert, arguments))


def robust_cases() -> Iterator[Case]:
    def same_center(ours: np.ndarray, theirs: np.ndarray) -> bool:
        """The estimators differ, but both must ignore the outliers, which move the mean by 1."""
        return np.allclose(ours, theirs, atol=0.02)

    x = contaminated(ROWS, 20)
    peer = Peer("`robustbase::covMcd`", 6, in_r("mcd", x))
    yield Case("RMVN, 1,000,000 × 20", lambda: mvflow.estimate(x).center, [peer], same_center)
    x = contaminated(ROWS // 10, 20)
    peer = Peer("scikit-learn `MinCovDet`", 100, lambda: MinCovDet(random_state=0).fit(x).location_)
    yield Case("RMVN, 100,000 × 20", lambda: mvflow.estimate(x).center, [peer], same_center)


def tall_cases() -> Iterator[Case]:
    def sklearn_pca() -> np.ndarray:
        pca = PCA()
        pca.fit_transform(StandardScaler().fit_transform(x))
        return np.sqrt(pca.explained_variance_ * (1 - 1 / len(x)))

    def nearly_same_classes(ours: np.ndarray, theirs: np.ndarray) -> bool:
        """scikit-learn's divisors differ, which moves a few rows across a boundary."""
        return np.mean(ours != theirs) < 1e-4

    x, g = grouped(ROWS, 20, 4)
    peers = [Peer("`prcomp`", 10, in_r("components", x)), Peer("scikit-learn `PCA`", 2, sklearn_pca)]
    yield Case("PCA with scores, 1,000,000 × 20", lambda: mvflow.pca(x).sdev, peers)
    a, b = x.iloc[:, :8], x.iloc[:, 8:]
    peers = [Peer("`cancor`", 10, in_r("canonical", a, b)), Peer("statsmodels", 2, lambda: CanCorr(a, b).cancorr)]
    yield Case("CCA, 1,000,000 × (8 + 12)", lambda: mvflow.cca(a, b).correlations, peers)
    for rule, goal in zip(RULES, (15, 8), strict=True):
        peer = Peer(f"`{rule}(CV = TRUE)`", goal, in_r("loo_errors", x, g, rule))
        yield Case(f"leave-one-out {rule}, 4 groups", partial(loo_errors, x, g, rule), [peer])
    solvers = {
        "lda": [LinearDiscriminantAnalysis(solver=solver) for solver in ("lsqr", "eigen")],
        "qda": [QuadraticDiscriminantAnalysis(solver=solver) for solver in ("svd", "eigen")],
    }
    g = pd.Series(pd.factorize(g)[0])  # scikit-learn would spend most of its time on sorting text labels
    for rule, fits in solvers.items():
        peers = [Peer(f"scikit-learn, {f.solver}", 2, lambda f=f: f.fit(x, g).predict(x)) for f in fits]
        yield Case(f"{rule}, fit and predict", partial(fitted_classes, x, g, rule), peers, nearly_same_classes)
    x, g = grouped(ROWS, 20, 2)
    yield Case("logistic, 1,000,000 × 20", partial(logistic, x, g), [Peer("`glm`", 5, in_r("logistic", x, g))])


def selection_cases() -> Iterator[Case]:
    def both_paths(rule: str) -> np.ndarray:
        paths = [mvflow.select(x, g, rule, way, weights="rows").path for way in ("forward", "backward")]
        return x.columns.get_indexer([name for path in paths for name in path["variables"].iloc[-1]]) + 1

    def sklearn_path() -> np.ndarray:
        lda = LinearDiscriminantAnalysis(solver="lsqr", priors=[0.5, 0.5])
        search = SequentialFeatureSelector(lda, n_features_to_select=x.shape[1] - 1, cv=folds, n_jobs=-1)
        kept = x.loc[:, search.fit(x, g).get_support()]
        return np.array(mvflow.error_rate(kept, g, scheme="kfold").rate)

    x, g = load_xy("satellite")
    for rule, goal in zip(RULES, (50, 25), strict=True):
        peer = Peer(f"a loop over `{rule}(CV = TRUE)`", goal, in_r("both_paths", x, g, rule))
        yield Case(f"both {rule} paths by loo, satellite", partial(both_paths, rule), [peer])
    x, g = load_xy("wdbc")
    folds = [(train.rows, test.rows) for _, train, test in Scheme("kfold").splits(as_sample(x, g))]
    yield Case(
        "forward path by 10-fold, wdbc",
        lambda: mvflow.select(x, g, criterion="kfold", weights="rows").path["rate"].iloc[-2],
        [Peer("scikit-learn `SequentialFeatureSelector`", 50, sklearn_path)],
        lambda ours, theirs: abs(ours - theirs) < 0.01,  # it breaks ties by column order, so the paths part
    )


def small_cases() -> Iterator[Case]:
    x, g = grouped(200, 6, 2)
    a, b = x.iloc[:, :3], x.iloc[:, 3:]
    calls = [
        ("PCA", lambda: mvflow.pca(x).sdev, "`prcomp`", ("components", x)),
        ("CCA", lambda: mvflow.cca(a, b).correlations, "`cancor`", ("canonical", a, b)),
        ("distances", lambda: mvflow.estimate(x, "classical").distances, "`mahalanobis`", ("distances", x)),
        ("logistic", partial(logistic, x, g), "`glm`", ("logistic", x, g)),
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


def logistic(x: pd.DataFrame, g: pd.Series) -> pd.Series:
    return mvflow.discriminant(x, g, "logistic").coefficients["estimate"]
