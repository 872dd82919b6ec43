"""mvflow's methods as scikit-learn estimators. This needs the extra `sklearn`, and nothing else imports it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self, cast

import numpy as np
import pandas as pd

try:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        OutlierMixin,
        TransformerMixin,
    )
except ModuleNotFoundError as error:
    error.add_note("mvflow.sklearn needs scikit-learn: pip install scikit-learn")
    raise
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

import mvflow
from mvflow.errors import InputError, UnavailableError, unknown
from mvflow.stats.core.arguments import check_whole
from mvflow.stats.core.catalog import name_of
from mvflow.stats.core.data import as_pandas
from mvflow.stats.core.priors import Priors
from mvflow.stats.covariance.base import EstimatorLike
from mvflow.stats.discriminant.fit import RuleLike, make_rule
from mvflow.stats.validation.splitters import Splitter

__all__ = ["PCA", "Covariance", "Discriminant", "OutlierDetector", "Selector"]

GAPS = ("refuse", "impute")


class _Adapter(BaseEstimator):
    """Input is checked by scikit-learn's rules, and passed on under its column names so that messages can use them."""

    def _training_rows(self, X: Any) -> pd.DataFrame:
        return self._named(validate_data(self, X, ensure_min_samples=2))

    def _new_rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self._named(validate_data(self, X, reset=False))

    def _named(self, X: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(X, columns=getattr(self, "feature_names_in_", None), copy=False)


class _Supervised(_Adapter):
    """Rules also take gaps and categorical columns. As an array, a category would be refused or pass for a number."""

    gaps: str

    def _labelled_rows(self, X: Any, y: Any) -> tuple[pd.DataFrame, np.ndarray]:
        if self.gaps not in GAPS:  # a classifier cannot drop rows
            raise unknown("way to treat gaps", self.gaps, GAPS)
        frame = as_pandas(X)
        self._has_categories = isinstance(frame, pd.DataFrame) and not frame.select_dtypes("category").empty
        if self._has_categories:
            validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(y)
        else:
            X, y = validate_data(self, X, y, ensure_min_samples=2, ensure_all_finite=self._finiteness)
            frame = self._named(X)
        check_classification_targets(y)
        return frame, y

    def _new_rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        if self._has_categories:
            return validate_data(self, X, reset=False, skip_check_array=True)
        return self._named(validate_data(self, X, reset=False, ensure_all_finite=self._finiteness))

    @property
    def _finiteness(self) -> bool | str:
        return "allow-nan" if self.gaps == "impute" else True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = self.gaps == "impute"
        return tags


@contextmanager
def _as_value_error() -> Iterator[None]:
    """scikit-learn expects a ValueError from an estimator that cannot take the data."""
    try:
        yield
    except UnavailableError as error:
        raise InputError(str(error)) from error


class Discriminant(ClassifierMixin, _Supervised):
    """A discriminant rule as a classifier.

    Parameters
    ----------
    rule : str or mapping, default "robust_rda"
    estimator, priors
        As for `mvflow.discriminant`. The priors are equal by default, where scikit-learn's are "proportional".
    gaps : "refuse" or "impute", default "refuse"
        With `impute`, training rows and new rows may have gaps.

    Attributes
    ----------
    rule_ : mvflow.FittedRule
    classes_ : numpy.ndarray

    Examples
    --------
    >>> import mvflow, mvflow.sklearn
    >>> from sklearn.model_selection import cross_val_score
    >>> x, species = mvflow.example("penguins")
    >>> bool(cross_val_score(mvflow.sklearn.Discriminant(rule="qda"), x, species).mean() > 0.95)
    True
    """

    def __init__(
        self,
        rule: RuleLike = "robust_rda",
        estimator: EstimatorLike = "classical",
        priors: Priors = "equal",
        gaps: str = "refuse",
    ) -> None:
        self.rule, self.estimator, self.priors, self.gaps = rule, estimator, priors, gaps

    @_as_value_error()
    def fit(self, X: Any, y: Any) -> Self:
        """Fit the rule to rows and their classes. A categorical column of a data frame enters as a category."""
        x, groups = self._labelled_rows(X, y)
        self.classes_ = np.unique(groups)
        if len(self.classes_) < 2:
            raise InputError("Every row is in one class, and a rule needs at least two.")
        if len(self.classes_) > 2 and not self.__sklearn_tags__().classifier_tags.multi_class:
            raise InputError("Only binary classification is supported. Use another rule for more classes.")
        self.rule_ = mvflow.discriminant(x, groups, self.rule, self.estimator, self.priors, gaps=self.gaps)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class."""
        rows = self._new_rows(X)
        return self.rule_.predict(rows).to_numpy(self.classes_.dtype)

    @available_if(lambda self: make_rule(self.rule, self.estimator).has_posterior)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's posterior probabilities, in the order of `classes_`."""
        rows = self._new_rows(X)
        return self.rule_.posterior(rows).to_numpy()[:, self.rule_.groups.get_indexer(self.classes_)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_logistic = isinstance(self.rule, str | Mapping) and name_of(self.rule) == "logistic"
        tags.classifier_tags.multi_class = not is_logistic
        return tags


class Covariance(_Adapter):
    """An estimator of centre and covariance, with the attributes of scikit-learn's own.

    Parameters
    ----------
    estimator : str or mapping, default "auto"
        As for `mvflow.estimate`.

    Attributes
    ----------
    estimate_ : mvflow.Estimate
    location_, covariance_, precision_, support_, dist_ : numpy.ndarray
        `dist_` has the training rows' squared distances.

    Examples
    --------
    >>> import mvflow, mvflow.sklearn
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.sklearn.Covariance(estimator="rmvn").fit(x[species == "Gentoo"]).covariance_.shape
    (4, 4)
    """

    def __init__(self, estimator: EstimatorLike = "auto") -> None:
        self.estimator = estimator

    @_as_value_error()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the centre and covariance matrix of the rows. `y` is ignored."""
        self.estimate_ = mvflow.estimate(self._training_rows(X), self.estimator)
        scatter = self.estimate_.scatter
        self.location_, self.covariance_ = scatter.center, scatter.covariance
        self.precision_ = scatter.whitener.T @ scatter.whitener
        self.support_, self.dist_ = self.estimate_.support.to_numpy(), self.estimate_.distances.to_numpy() ** 2
        return self

    def mahalanobis(self, X: Any) -> np.ndarray:
        """The rows' squared distances."""
        rows = self._new_rows(X)
        return self.estimate_.distance(rows).to_numpy() ** 2

    def score(self, X: Any, y: Any = None) -> float:
        """The rows' mean normal log-likelihood."""
        squared = self.mahalanobis(X).mean()
        return -float(squared + self.estimate_.scatter.log_det + self.n_features_in_ * np.log(2 * np.pi)) / 2


class OutlierDetector(OutlierMixin, _Adapter):
    """Says whether rows are unusual, as `mvflow.fit_model` does, from the rows that the outlier screen keeps.

    Parameters
    ----------
    alpha : float, default 0.025
        The share of ordinary rows that may be called unusual.

    Attributes
    ----------
    model_ : mvflow.Model
    offset_ : float
        The score below which a row is unusual.

    Examples
    --------
    >>> import mvflow, mvflow.sklearn
    >>> x, species = mvflow.example("penguins")
    >>> gentoo = x[species == "Gentoo"]
    >>> mvflow.sklearn.OutlierDetector().fit(gentoo).predict(x[:3]).tolist()
    [-1, -1, -1]
    """

    def __init__(self, alpha: float = 0.025) -> None:
        self.alpha = alpha

    @_as_value_error()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the region of ordinary rows. `y` is ignored."""
        self.model_ = mvflow.fit_model(self._training_rows(X), alpha=self.alpha)
        self.offset_ = -cast(float, self.model_.cutoff)
        return self

    def score_samples(self, X: Any) -> np.ndarray:
        """The rows' distances, negated, so that the lowest is the most unusual."""
        rows = self._new_rows(X)
        return -self.model_.classify(rows)["distance"].to_numpy(float)

    def decision_function(self, X: Any) -> np.ndarray:
        """The rows' scores less `offset_`, so negative for an unusual row."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """1 for an ordinary row and −1 for an unusual one."""
        return np.where(self.decision_function(X) >= 0, 1, -1)


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Adapter):
    """Classical or robust principal components as a transformer.

    Parameters
    ----------
    n_components : int or float, optional
        How many components to keep, or the share of the variance that they must explain. By default all are kept.
    estimator, scale
        As for `mvflow.pca`. The variables are scaled by default, which scikit-learn's are not.

    Attributes
    ----------
    pca_ : mvflow.PCA
    components_, explained_variance_, explained_variance_ratio_, mean_ : numpy.ndarray
    n_components_ : int

    Examples
    --------
    >>> import mvflow, mvflow.sklearn
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.sklearn.PCA(2, estimator="rmvn").fit_transform(x).shape
    (342, 2)
    """

    def __init__(
        self, n_components: float | None = None, estimator: EstimatorLike = "classical", scale: bool = True
    ) -> None:
        self.n_components, self.estimator, self.scale = n_components, estimator, scale

    @_as_value_error()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of the rows. `y` is ignored."""
        self.pca_ = mvflow.pca(self._training_rows(X), self.estimator, self.scale)
        kept = self.n_components_ = self._n_features_out = self._count()
        variances = self.pca_.sdev.to_numpy() ** 2
        self.explained_variance_, self.explained_variance_ratio_ = variances[:kept], variances[:kept] / variances.sum()
        self.components_, self.mean_ = self.pca_.rotation.to_numpy().T[:kept], self.pca_.center.to_numpy()
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The rows' scores on the kept components."""
        rows = self._new_rows(X)
        return self.pca_.transform(rows).to_numpy(copy=True)[:, : self.n_components_]

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The rows that have these scores, and none on the other components, in the variables' own units."""
        check_is_fitted(self)
        return check_array(X) @ self.components_ * self.pca_.scale.to_numpy() + self.mean_

    def _count(self) -> int:
        available, wanted = len(self.pca_.sdev), self.n_components
        if wanted is None:
            return available
        if isinstance(wanted, float | np.floating):
            return self.pca_.components_for(wanted)
        check_whole(1, n_components=wanted)
        if wanted > available:
            raise InputError(f"`n_components` is {wanted}, but there are only {available} components. Lower it.")
        return wanted


class Selector(SelectorMixin, _Supervised):
    """Variable selection as a transformer. In a pipeline it is repeated inside each fold, as it must be.

    Parameters
    ----------
    rule, direction, criterion, weights, max_variables, force, estimator, priors, folds, seed
        As for `mvflow.select`.
    gaps : "refuse" or "impute", default "refuse"
        With `impute`, the search fills gaps inside each fold. `transform` leaves them as they are.

    Attributes
    ----------
    selection_ : mvflow.Selection
    support_ : numpy.ndarray
        Whether each variable was chosen.

    Examples
    --------
    >>> import mvflow, mvflow.sklearn
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.sklearn.Selector(max_variables=2).fit_transform(x, species).shape
    (342, 2)
    """

    def __init__(
        self,
        rule: RuleLike = "lda",
        direction: str = "forward",
        criterion: str | None = None,
        weights: str = "priors",
        max_variables: int | None = None,
        force: Sequence[Hashable] | None = None,
        estimator: EstimatorLike = "classical",
        priors: Priors = "equal",
        folds: int | Splitter = 10,
        seed: int = 1,
        gaps: str = "refuse",
    ) -> None:
        self.rule, self.direction, self.criterion, self.weights = rule, direction, criterion, weights
        self.max_variables, self.force, self.estimator, self.priors = max_variables, force, estimator, priors
        self.folds, self.seed, self.gaps = folds, seed, gaps

    @_as_value_error()
    def fit(self, X: Any, y: Any) -> Self:
        """Choose the variables that best tell the classes apart. A category is kept or dropped whole."""
        x, groups = self._labelled_rows(X, y)
        self.selection_ = mvflow.select(x, groups, **self.get_params(deep=False))
        self.support_ = x.columns.isin(self.selection_.selected)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_
