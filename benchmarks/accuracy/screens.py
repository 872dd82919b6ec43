"""The outlier screen beside R's robust estimators: on real tables, with planted faults, and on clean simulated rows."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

import numpy as np

import mvflow
from benchmarks.accuracy.tables import RealTable, folds, plant
from benchmarks.measure import header, line

# Which rows of one group are flagged, or None if the method has no answer.
Flagger = Callable[[np.ndarray], np.ndarray | None]

MOST_REAL_SHARE = 0.03
LEAST_FOUND = {"cluster": 0.98, "typo": 0.95}
MOST_CLEAN_SHARE = {"normal": 0.015, "lognormal": 0.045}
SHAPES = [(20, 4), (22, 9), (50, 10), (100, 20), (500, 5), (40, 100), (35, 300)]
CORRELATIONS = {
    "0.7 for all": lambda lags: np.where(lags == 0, 1, 0.7),
    "0.7 for neighbours": lambda lags: 0.7**lags,
}
SIMULATED_ROWS = 20_000  # for each cell of the table
SIMULATED_ROWS_FOR_R = 300

R_FITS = {
    "covMcd": "fit <- robustbase::covMcd(x); stopifnot(is.null(fit$singularity)); squared <- fit$mah",
    "CovMrcd": "squared <- rrcov::getDistance(rrcov::CovMrcd(x))",
}


def screen_flags(x: np.ndarray) -> np.ndarray:
    return mvflow.outliers(x).flagged.to_numpy()


def r_flags(method: str, x: np.ndarray) -> np.ndarray | None:
    """The rows past the 0.975 quantile of χ², with the method's default settings."""
    from rpy2.robjects import FloatVector

    flags = _r_function(method)(FloatVector(x.ravel(order="F")), len(x))
    return np.array(flags, bool) if len(flags) == len(x) else None


@cache
def _r_function(method: str) -> Callable:
    from rpy2 import robjects

    return robjects.r(f"""function(values, rows) tryCatch(suppressWarnings({{
        x <- matrix(values, rows); set.seed(1); {R_FITS[method]}
        stopifnot(is.finite(squared)); as.integer(squared > qchisq(0.975, ncol(x)))
    }}), error = function(error) integer(0))""")


def flag_groups(flagger: Flagger, x: np.ndarray, groups: np.ndarray) -> np.ndarray | None:
    flagged = np.zeros(len(x), bool)
    for group in np.unique(groups):
        flags = flagger(x[groups == group])
        if flags is None:
            return None
        flagged[groups == group] = flags
    return flagged


def share_found(flagger: Flagger, table: RealTable, fault: str) -> float:
    """The share of the faults that is flagged, over the training rows of the folds that have an answer."""
    rng, hits = table.rng(), []
    for train, _ in folds(table):
        x, faulty = plant(table, train, fault, rng)
        flagged = flag_groups(flagger, x.to_numpy(), table.groups[train])
        hits += [] if flagged is None else flagged[faulty].tolist()
    return np.mean(hits) if hits else np.nan


def real_tables(tables: list[RealTable]) -> bool:
    header("method", "tables with an answer", "median flagged", "tables over 15%", "clusters found", "typos found")
    holds = _real_line("mvflow.outliers", screen_flags, tables, with_faults=True)
    for method in R_FITS:
        # CovMrcd takes seconds on each table, and a method that flags 40% of all rows misses few faults.
        _real_line(method, partial(r_flags, method), tables, with_faults=method == "covMcd")
    return holds


def _real_line(name: str, flagger: Flagger, tables: list[RealTable], with_faults: bool) -> bool:
    answers = [(table, flag_groups(flagger, table.x.to_numpy(), table.groups)) for table in tables]
    answered = [table for table, flagged in answers if flagged is not None]
    shares = np.array([flagged.mean() for _, flagged in answers if flagged is not None])
    found = {
        fault: np.nanmean([share_found(flagger, table, fault) for table in answered]) if with_faults else np.nan
        for fault in LEAST_FOUND
    }
    cells = [np.median(shares), np.mean(shares > 0.15), *found.values()]
    line(name, f"{len(answered)} of {len(tables)}", *map(_percent, cells))
    finds_enough = all(found[fault] >= least for fault, least in LEAST_FOUND.items())
    return len(answered) == len(tables) and np.median(shares) <= MOST_REAL_SHARE and finds_enough


def robust_pcas(tables: list[RealTable]) -> bool:
    """Whether the workflow's estimator gives a robust PCA of each table, and of each of its groups."""
    count = 0
    for table in tables:
        with suppress(mvflow.UnavailableError):
            for rows in [table.x, *(rows for _, rows in table.x.groupby(table.groups))]:
                mvflow.pca(rows.loc[:, rows.nunique() > 1], estimator="auto")
            count += 1
    print(f"{count} of {len(tables)} tables have a robust PCA by `auto`, as a whole and in every group.")
    return count == len(tables)


def clean_rows() -> bool:
    header("method", "rows", "correlation", *(f"{n} × {p}" for n, p in SHAPES))
    holds = True
    for kind, most in MOST_CLEAN_SHARE.items():
        for structure in CORRELATIONS:
            shares = [_clean_share(screen_flags, kind, structure, shape, SIMULATED_ROWS) for shape in SHAPES]
            line("mvflow.outliers", kind, structure, *map(_percent, shares))
            holds &= max(shares) <= most
        for method in R_FITS:
            flagger = partial(r_flags, method)
            shares = [_clean_share(flagger, kind, "0.7 for all", shape, SIMULATED_ROWS_FOR_R) for shape in SHAPES]
            line(method, kind, "0.7 for all", *map(_percent, shares))
    return holds


def _clean_share(flagger: Flagger, kind: str, structure: str, shape: tuple[int, int], rows: int) -> float:
    n, p = shape
    rng = np.random.default_rng(shape)
    factor = np.linalg.cholesky(CORRELATIONS[structure](np.abs(np.arange(p) - np.arange(p)[:, None])))
    samples = (rng.normal(size=shape) @ factor.T for _ in range(max(rows // n, 3)))
    answers = [flagger(np.exp(x) if kind == "lognormal" else x) for x in samples]
    return np.nan if any(flags is None for flags in answers) else float(np.mean(answers))


def _percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{share:.1%}"
