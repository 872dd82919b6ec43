"""Multivariate analysis that stays right when the data have outliers.

Start with `outliers`, `pca` or `error_rate`. `example()` gives a table to try them on.
"""

from pathlib import Path

from mvflow.errors import InputError, LimitError, MvflowError, UnavailableError

# Lazy, so that the command line and the Snakefile start without NumPy and pandas.
lazy from mvflow import sklearn as sklearn
lazy from mvflow.examples import example
lazy from mvflow.models.files import load_model, save_model
lazy from mvflow.models.fit import fit_model
lazy from mvflow.models.model import Model
lazy from mvflow.stats.canonical.result import CCA
lazy from mvflow.stats.cca import cca
lazy from mvflow.stats.compare_groups import GroupComparison, compare_groups
lazy from mvflow.stats.components.result import PCA
lazy from mvflow.stats.covariance.estimate import Estimate, estimate
lazy from mvflow.stats.covariance.outliers import Outliers, outliers
lazy from mvflow.stats.coverage import simulate_coverage
lazy from mvflow.stats.discriminant.base import FittedRule
lazy from mvflow.stats.discriminant.fit import discriminant
lazy from mvflow.stats.pca import pca
lazy from mvflow.stats.regions import Region, prediction_region
lazy from mvflow.stats.selection.nested import NestedError, nested_error
lazy from mvflow.stats.selection.select import Selection, select
lazy from mvflow.stats.validation.error_rate import error_rate
lazy from mvflow.stats.validation.result import ErrorRate

__version__ = "0.2.0"

# The wheel carries the workflow inside the package; a checkout has it one level up.
_PACKAGE = Path(__file__).resolve().parent
SNAKEFILE = str((_PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent) / "Snakefile")

__all__ = [
    "CCA",
    "PCA",
    "SNAKEFILE",
    "ErrorRate",
    "Estimate",
    "FittedRule",
    "GroupComparison",
    "InputError",
    "LimitError",
    "Model",
    "MvflowError",
    "NestedError",
    "Outliers",
    "Region",
    "Selection",
    "UnavailableError",
    "cca",
    "compare_groups",
    "discriminant",
    "error_rate",
    "estimate",
    "example",
    "fit_model",
    "load_model",
    "nested_error",
    "outliers",
    "pca",
    "prediction_region",
    "save_model",
    "select",
    "simulate_coverage",
]


def __dir__() -> list[str]:
    return __all__  # without `sklearn`, which may not be installed
