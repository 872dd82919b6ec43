"""Canonical correlation analysis, classical and robust."""

import numpy as np

from mvflow.errors import InputError
from mvflow.phrases import quoted
from mvflow.stats.canonical.correlations import orthonormal
from mvflow.stats.canonical.result import CCA, Side
from mvflow.stats.core.arguments import check_whole
from mvflow.stats.core.axes import signs
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.data import Data, Table, as_table, check_same_rows
from mvflow.stats.core.diagnosis import check_size, singular_rows
from mvflow.stats.core.moments import root
from mvflow.stats.core.sample import Labels, Sample, group_rows
from mvflow.stats.core.scatter import Singular
from mvflow.stats.covariance.base import Estimator, EstimatorLike, as_estimator


def cca(
    x: Data,
    y: Data,
    estimator: EstimatorLike = "classical",
    groups: Labels | None = None,
    *,
    blocks: Labels | None = None,
    seed: int = 1,
) -> CCA:
    """Find the combinations of two blocks of variables that correlate most, as R's `cancor` does.

    Parameters
    ----------
    x, y : data frame or 2-D array
        The two blocks, with the same rows.
    estimator : str or mapping, default "classical"
        As for `estimate`. A robust one fits its support in both blocks joined, group by group.
    groups : labels, optional
        Each row's group. The test is then of the relation within the groups.
    blocks : labels, optional
        Rows that share a label, such as a patient, count as one in the test.
    seed : int, default 1
        Decides the permutations of a robust fit's test.

    Returns
    -------
    CCA

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.cca(x[["bill_len", "bill_dep"]], x[["flipper_len", "body_mass"]]).correlations.round(2).tolist()
    [0.79, 0.1]
    """
    check_whole(0, seed=seed)
    first, second = as_table(x), as_table(y)
    for other, what in [(y, "y"), (groups, "groups"), (blocks, "blocks")]:
        check_same_rows(x, other, what)
    names = [*first.names.tolist(), *second.names.tolist()]
    if shared := [name for name in names[: len(first.names)] if isinstance(name, str) and names.count(name) > 1]:
        raise InputError(f"Both blocks have {quoted(shared)}. Put each variable in one block only.")
    joined = Table(np.concatenate([first.x.T, second.x.T]).T, first.names.append(second.names), first.index)
    sample = group_rows(joined, groups, blocks)
    return fit_cca(sample, len(first.names), as_estimator(estimator, sample), seed=seed)


def fit_cca(
    sample: Sample, split: int, estimator: Estimator, kept: list[np.ndarray] | None = None, seed: int = 1
) -> CCA:
    """With the first `split` variables as x. `kept` is each group's rows in the estimator's support, if known."""
    fitted = estimator.support(sample) if kept is None else sample.only(kept)
    x, names = sample.table.x, sample.table.names
    check_size(fitted.counts.sum(), len(names), spare=1)
    rows = fitted.unless_all(fitted.rows)
    n, mean, matrix = root(x, rows)
    bases = []
    for side in (slice(split), slice(split, None)):
        try:
            bases.append(orthonormal(matrix[:, side], mean[side], n))
        except Singular:
            raise singular_rows(take_rows(x, rows)[:, side], names[side]) from None
    left, correlations, right = np.linalg.svd(bases[0][0].T @ bases[1][0])
    x_coef, y_coef = bases[0][1] @ left, bases[1][1] @ right.T
    x_names, y_names = names[:split], names[split:]
    x_signs, y_signs = signs(x_coef, x_names), signs(y_coef, y_names)
    y_signs[: len(correlations)] = x_signs[: len(correlations)]  # a pair flips together
    return CCA(
        estimator,
        Side(x_names, mean[:split], matrix[:, :split], x_coef * x_signs),
        Side(y_names, mean[split:], matrix[:, split:], y_coef * y_signs),
        np.minimum(correlations, 1),
        sample,
        fitted,
        seed,
    )
