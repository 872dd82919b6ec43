"""Every other feature on small, tall, wide and many-group tables. A dash is a stated refusal."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import mvflow
from benchmarks.measure import duration, header, line, measure
from benchmarks.tables import grouped
from mvflow.stats.catalogs import ESTIMATORS, RULES
from mvflow.stats.regions import KINDS

SHAPES = [(300, 8, 2), (40_000, 12, 2), (2_000, 150, 2), (10_000, 10, 50)]


def main() -> bool:
    header("feature", *(f"{rows:,} × {variables}, {groups} groups" for rows, variables, groups in SHAPES))
    with TemporaryDirectory() as folder:
        columns = [_features(*grouped(*shape, seed=7), Path(folder) / str(i)) for i, shape in enumerate(SHAPES)]
        for row in zip(*columns, strict=True):
            line(row[0][0], *(_time(call) for _, call in row))
    return True


def _features(x: pd.DataFrame, g: pd.Series, stem: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    for estimator in ESTIMATORS.names:
        yield f"estimate {estimator}", partial(mvflow.estimate, x, estimator)
    for kind in KINDS:
        yield f"{kind} region", partial(mvflow.prediction_region, x, kind)
    yield "robust PCA", partial(mvflow.pca, x, "rmvn", groups=g)
    yield "robust CCA", partial(mvflow.cca, x.iloc[:, :4], x.iloc[:, 4:], "rmvn", g)
    for rule in RULES.names:
        yield f"{rule} by kfold", partial(mvflow.error_rate, x, g, rule, "kfold")
    for scheme in ("apparent", "loo", "holdout"):
        yield f"qda by {scheme}", partial(mvflow.error_rate, x, g, "qda", scheme)
    for rule, direction, criterion in [
        ("lda", "forward", "loo"),
        ("qda", "backward", "loo"),
        ("qda", "forward", "kfold"),
        ("lda", "stepwise", "wilks"),
    ]:
        yield f"{direction} {rule} by {criterion}", partial(mvflow.select, x, g, rule, direction, criterion)
    yield "forward logistic to 3", partial(mvflow.select, x, g, "logistic", max_variables=3)
    yield "nested forward lda", partial(mvflow.nested_error, x, g)
    x.to_csv(stem.with_suffix(".csv"), index=False)
    yield "read and classify a CSV", partial(mvflow.fit_model(x, g).classify_file, stem.with_suffix(".csv"))


def _time(call: Callable[[], Any]) -> str:
    try:
        return duration(measure(call, enough=0.2).seconds)
    except mvflow.UnavailableError:
        return "–"
