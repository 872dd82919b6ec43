"""Each fit that is compared: mvflow's answers under the names that the R function gives its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import mvflow
from mvflow.parity import searches
from mvflow.parity.compare import Difference, compare
from mvflow.parity.orient import orient_axes, orient_pairs
from mvflow.parity.r import Answers, fit_in_r
from mvflow.stats.catalogs import ESTIMATORS
from mvflow.stats.core.labels import sorted_labels
from mvflow.stats.core.priors import Priors
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.covariance.estimators.mcd import MCD
from mvflow.stats.covariance.estimators.mrcd import MRCD

COMPARED = ("classical", "dgk", "mb", "fch", "rfch", "rmvn", "mcd", "ogk", "mrcd")  # the estimators that R has


@dataclass(frozen=True, eq=False)
class Check:
    """One fit, ready to run in either program."""

    x: pd.DataFrame
    fit: Callable[[], dict[str, Any]]
    r_function: str
    r_arguments: dict[str, Any]
    orient: Callable[[Answers, Answers], tuple[Answers, Answers]] = lambda ours, theirs: (ours, theirs)
    from_mvflow: Callable[[], dict[str, Any]] | None = None  # more arguments for R, once mvflow has a fit
    second_try: Check | None = None  # from mvflow's starts, since on tied data rounding decides R's own

    def in_mvflow(self) -> Answers:
        return {name: np.atleast_1d(np.asarray(value, float)) for name, value in self.fit().items()}

    def in_r(self) -> Answers:
        guidance = self.from_mvflow() if self.from_mvflow else {}
        return fit_in_r(self.r_function, x=self.x.to_numpy(), **self.r_arguments, **guidance)

    def differences(self, ours: Answers, theirs: Answers) -> list[Difference]:
        # The interquartile range, so that an outlier cannot make every difference look small.
        lower, upper = np.percentile(self.x, [25, 75], axis=0)
        spread = upper - lower
        return compare(*self.orient(ours, theirs), np.where(spread > 0, spread, self.x.std().replace(0, 1)))


def estimate(x: pd.DataFrame, estimator: EstimatorLike) -> Check:
    """The classical estimate against `cov` and `mahalanobis`, and the others against their peers."""
    method = ESTIMATORS.make(estimator)
    fit = partial(_estimated, x, method)
    if not method.robust:
        return Check(x, fit, "mahalanobis", {})
    if isinstance(method, MRCD):
        return _mrcd(x, method)
    check = Check(x, fit, "estimator", {"estimator": _in_r(method)})
    if isinstance(method, MCD):
        return replace(check, second_try=replace(check, from_mvflow=partial(searches.of_mcd, x, method)))
    return check


def _estimated(x: pd.DataFrame, estimator: EstimatorLike) -> dict[str, Any]:
    return _fields(mvflow.estimate(x, estimator), "center", "covariance", "correlation", "distances", "support")


def _mrcd(x: pd.DataFrame, method: MRCD) -> Check:
    search = cache(partial(searches.of_mrcd, x, method))

    def fit() -> dict[str, Any]:
        return _estimated(x, method) | {"shrinkage": search()["rho"]}

    guided = Check(x, fit, "mrcd", method.parameters(), from_mvflow=search)
    if (len(x) + 1) // 2 <= x.shape[1]:  # the central half of the rows leaves R's own starts undetermined
        return guided
    return replace(guided, r_arguments=method.parameters() | {"find_rho": True}, second_try=guided)


def region(x: pd.DataFrame, kind: str, alpha: float, estimator: EstimatorLike = "rmvn") -> Check:
    def fit() -> dict[str, Any]:
        result = mvflow.prediction_region(x, kind, alpha, estimator)
        return _fields(result, "cutoff", "log_volume") | {"inside": result.contains(x)}

    return Check(x, fit, "region", {"kind": kind, "alpha": alpha, "estimator": _in_r(estimator)})


def pca(x: pd.DataFrame, scale: bool, estimator: EstimatorLike = "classical", groups: pd.Series | None = None) -> Check:
    def fit() -> dict[str, Any]:
        result = mvflow.pca(x, estimator, scale, groups)
        return _fields(result, "center", "scale", "sdev", "rotation", "scores")

    arguments = {"scale": scale, "estimator": _in_r(estimator), "codes": _codes(x, groups)}
    return Check(x, fit, "prcomp", arguments, partial(orient_axes, values="sdev", axes="rotation"))


def cca(
    x: pd.DataFrame, y: pd.DataFrame, estimator: EstimatorLike = "classical", groups: pd.Series | None = None
) -> Check:
    def fit() -> dict[str, Any]:
        return _fields(mvflow.cca(x, y, estimator, groups), "center", "correlations", "x_coef", "y_coef")

    arguments = {"x_count": x.shape[1], "estimator": _in_r(estimator), "codes": _codes(x, groups)}
    return Check(pd.concat([x, y], axis=1), fit, "cancor", arguments, orient_pairs)


def lda(x: pd.DataFrame, groups: pd.Series, priors: Priors) -> Check:
    def fit() -> dict[str, Any]:
        rule: Any = mvflow.discriminant(x, groups, "lda", priors=priors)
        axes = _fields(rule, "singular_values", "scaling") | {"scores": rule.transform(x)}
        return _gaussian(rule, x, groups, priors) | axes

    orient = partial(orient_axes, values="singular_values", axes="scaling")
    return Check(x, fit, "lda", _rule_arguments(x, groups, priors), orient)


def qda(x: pd.DataFrame, groups: pd.Series, priors: Priors) -> Check:
    def fit() -> dict[str, Any]:
        rule: Any = mvflow.discriminant(x, groups, "qda", priors=priors)
        return _gaussian(rule, x, groups, priors) | {
            "scaling": np.hstack([scatter.whitener.T for scatter in rule.scatters]),
            "log_determinants": rule.log_determinants,
        }

    return Check(x, fit, "qda", _rule_arguments(x, groups, priors))


def robust_rule(x: pd.DataFrame, groups: pd.Series, rule: str, priors: Priors, estimator: EstimatorLike) -> Check:
    def fit() -> dict[str, Any]:
        return _predictions(mvflow.discriminant(x, groups, rule, estimator, priors), x, groups)

    return Check(
        x, fit, "robust_rule", _rule_arguments(x, groups, priors) | {"rule": rule, "estimator": _in_r(estimator)}
    )


def logistic(x: pd.DataFrame, groups: pd.Series, separated: bool, second_start: np.ndarray | None = None) -> Check:
    """Against `glm`, or if the groups are separated `logistf`, which also climbs from `second_start`."""

    def fit() -> dict[str, Any]:
        rule: Any = mvflow.discriminant(x, groups, "logistic")
        return dict(rule.coefficients.items()) | {"firth": rule.firth, "posterior": rule.posterior(x)}

    arguments = {"codes": _codes(x, groups)}
    if separated and second_start is not None:
        arguments["second_start"] = second_start
    return Check(x, fit, "logistf" if separated else "glm", arguments)


def wilks(x: pd.DataFrame, groups: pd.Series) -> Check:
    def fit() -> dict[str, Any]:
        path = mvflow.select(x, groups, direction="forward", criterion="wilks").path
        entered = [x.columns.get_loc(change.removeprefix("add ")) + 1 for change in path["change"]]
        return {"entered": entered, "wilks": path["wilks_lambda"], "partial_f": path["f"]}

    return Check(x, fit, "manova", {"codes": _codes(x, groups)})


def _in_r(estimator: EstimatorLike) -> dict[str, Any]:
    method = ESTIMATORS.make(estimator)
    return {"name": method.name, **method.parameters()}


def _fields(result: object, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def _codes(x: pd.DataFrame, groups: pd.Series | None, labels: pd.Series | None = None) -> np.ndarray:
    """The groups, or other `labels` of the same kind, numbered from 1 in sorted order."""
    if groups is None:
        return np.ones(len(x))
    return pd.Index(sorted_labels(groups.unique())).get_indexer(groups if labels is None else labels) + 1


def _rule_arguments(x: pd.DataFrame, groups: pd.Series, priors: Priors) -> dict[str, Any]:
    if isinstance(priors, str):
        return {"codes": _codes(x, groups), "priors": priors}
    by_text = {str(label): share for label, share in priors.items()}
    in_order = [by_text.get(str(label), np.nan) for label in sorted_labels(groups.unique())]
    return {"codes": _codes(x, groups), "priors": np.array(in_order)}


def _predictions(rule: Any, x: pd.DataFrame, groups: pd.Series) -> dict[str, Any]:
    return {"posterior": rule.posterior(x), "classes": _codes(x, groups, rule.predict(x))}


def _gaussian(rule: Any, x: pd.DataFrame, groups: pd.Series, priors: Priors) -> dict[str, Any]:
    left_out = mvflow.error_rate(x, groups, rule.rule.name, "loo", priors=priors)
    loo = {"loo_posterior": left_out.posterior, "loo_classes": _codes(x, groups, left_out.predicted)}
    return _fields(rule, "priors", "means") | _predictions(rule, x, groups) | loo
