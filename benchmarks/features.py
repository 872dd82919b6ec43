"""Every other feature on small, tall, wide and many-group tables. A dash is a stated refusal."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import mvflow
import mvflow.sklearn
from benchmarks.measure import duration, header, line, measure
from benchmarks.tables import grouped
from mvflow.stats.catalogs import ESTIMATORS, RULES
from mvflow.stats.regions import KINDS

SHAPES = [(300, 8, 2), (40_000, 12, 2), (2_000, 150, 2), (100, 1_000, 3), (10_000, 10, 50)]
SEARCHES = [
    ("lda", "forward", "loo"),
    ("qda", "backward", "loo"),
    ("qda", "forward", "kfold"),
    ("lda", "stepwise", "wilks"),
]


class Feature(NamedTuple):
    name: str
    call: Callable[..., Any]
    given: Callable[[], Any] | None = None  # makes the argument of `call`, and is not timed


def main(only: Sequence[str] = (), scale: float = 1) -> bool:
    shapes = [(max(int(rows * scale), min(rows, 500)), variables, groups) for rows, variables, groups in SHAPES]
    header("feature", *(f"{rows:,} × {variables:,}, {groups} groups" for rows, variables, groups in shapes))
    with TemporaryDirectory() as folder:
        columns = [_features(*grouped(*shape, seed=7), Path(folder)) for shape in shapes]
        for row in zip(*columns, strict=True):
            if not only or any(text in row[0].name for text in only):
                line(row[0].name, *map(_time, row))
    return True


def _time(feature: Feature) -> str:
    try:
        call = partial(feature.call, feature.given()) if feature.given else feature.call
        return duration(measure(call, enough=0.2, pause=0).seconds)
    except mvflow.UnavailableError:
        return "–"


def _features(x: pd.DataFrame, g: pd.Series, folder: Path) -> Iterator[Feature]:
    yield from _structure(x, g)
    yield from _rules(x, g)
    yield from _searches(x, g)
    yield from _models(x, g, folder)
    yield from _categories_and_gaps(x, g)
    yield from _adapters(x, g)
    yield from _displays(x, g)


def _structure(x: pd.DataFrame, g: pd.Series) -> Iterator[Feature]:
    yield Feature("outliers with reasons", lambda: mvflow.outliers(x, g).reasons)
    for estimator in ESTIMATORS.names:
        yield Feature(f"estimate {estimator}", partial(mvflow.estimate, x, estimator))
    for kind in KINDS:
        yield Feature(f"{kind} region", partial(mvflow.prediction_region, x, kind))
    yield Feature("robust PCA", partial(mvflow.pca, x, "auto", groups=g))
    yield Feature("PCA with parallel analysis", lambda: mvflow.pca(x).parallel)
    yield Feature("PCA with varimax of 3", lambda: mvflow.pca(x).varimax(3))
    yield Feature("PCA with outlier map of 3", lambda: mvflow.pca(x).outlier_map(3))
    yield Feature("robust CCA", partial(mvflow.cca, x.iloc[:, :4], x.iloc[:, 4:], "auto", g))
    yield Feature("compare groups", lambda: repr(mvflow.compare_groups(x, g)))


def _rules(x: pd.DataFrame, g: pd.Series) -> Iterator[Feature]:
    for rule in RULES.names:
        yield Feature(f"{rule} by kfold", partial(mvflow.error_rate, x, g, rule, "kfold"))
    for scheme in ("apparent", "loo", "holdout"):
        yield Feature(f"qda by {scheme}", partial(mvflow.error_rate, x, g, "qda", scheme))
    yield Feature("lda by kfold, 5 repeats", partial(mvflow.error_rate, x, g, "lda", "kfold", repeats=5))
    blocks = pd.Series(np.arange(len(x)) // 5)
    yield Feature("lda by blocks", lambda: mvflow.error_rate(x, g, blocks=blocks).weighted_interval)
    yield Feature("AUC of lda by loo", lambda: mvflow.error_rate(x, g).auc)
    yield Feature("evaluate rda", lambda rule: rule.evaluate(x, g), partial(mvflow.discriminant, x, g, "rda"))


def _searches(x: pd.DataFrame, g: pd.Series) -> Iterator[Feature]:
    for rule, direction, criterion in SEARCHES:
        yield Feature(f"{direction} {rule} by {criterion}", partial(mvflow.select, x, g, rule, direction, criterion))
    yield Feature("forward logistic to 3", partial(mvflow.select, x, g, "logistic", max_variables=3))
    yield Feature("nested forward lda", partial(mvflow.nested_error, x, g))


def _models(x: pd.DataFrame, g: pd.Series, folder: Path) -> Iterator[Feature]:
    def model_and_file() -> Any:
        x.to_csv(folder / "new.csv", index=False)
        return model()

    def save_and_load(fitted: Any) -> Any:
        mvflow.save_model(fitted, folder / "model.json")
        return mvflow.load_model(folder / "model.json")

    model = partial(mvflow.fit_model, x, g, "robust_rda")
    yield Feature("fit a robust_rda model", model)
    yield Feature("fit a model without groups", partial(mvflow.fit_model, x))
    yield Feature("save and load a model", save_and_load, model)
    yield Feature("read and classify a CSV", lambda fitted: fitted.classify_file(folder / "new.csv"), model_and_file)


def _categories_and_gaps(x: pd.DataFrame, g: pd.Series) -> Iterator[Feature]:
    random = np.random.default_rng(7)
    mixed = x.assign(site=pd.Categorical(random.choice(list("abcde"), len(x))))
    yield Feature("lda with a category, by kfold", partial(mvflow.error_rate, mixed, g, "lda", "kfold"))
    yield Feature("forward lda with a category", partial(mvflow.select, mixed, g))
    gappy = x.mask(random.random(x.shape) < 0.02)
    yield Feature("rda with 2% imputed", partial(mvflow.discriminant, gappy, g, "rda", gaps="impute"))
    yield Feature("rda with 2% imputed, by kfold", partial(mvflow.error_rate, gappy, g, "rda", "kfold", gaps="impute"))


def _adapters(x: pd.DataFrame, g: pd.Series) -> Iterator[Feature]:
    yield Feature("sklearn Discriminant", lambda: mvflow.sklearn.Discriminant().fit(x, g).predict(x))
    yield Feature("sklearn Covariance", lambda: mvflow.sklearn.Covariance().fit(x))
    yield Feature("sklearn OutlierDetector", lambda: mvflow.sklearn.OutlierDetector().fit_predict(x))
    yield Feature("sklearn PCA", lambda: mvflow.sklearn.PCA().fit_transform(x))
    yield Feature("sklearn Selector", lambda: mvflow.sklearn.Selector().fit_transform(x, g))


def _displays(x: pd.DataFrame, g: pd.Series) -> Iterator[Feature]:
    results: dict[str, Callable[[], Any]] = {
        "outliers": partial(mvflow.outliers, x, g),
        "estimate": partial(mvflow.estimate, x),
        "PCA": partial(mvflow.pca, x),
        "rule": partial(mvflow.discriminant, x, g),
        "error rate": partial(mvflow.error_rate, x, g),
    }
    for name, result in results.items():
        yield Feature(f"plot {name}", lambda found: found.plot().savefig(BytesIO(), format="png"), result)
        yield Feature(f"show {name} in a notebook", lambda found: found._repr_html_(), result)
