"""Multivariate analysis that stays right when the data have outliers.

Start with `outliers`, `pca` or `error_rate`. `example()` gives a table to try them on.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mvflow.errors import InputError, LimitError, MvflowError, UnavailableError

__version__ = "0.2.0"

# The wheel carries the workflow inside the package; a checkout has it one level up.
_PACKAGE = Path(__file__).resolve().parent
SNAKEFILE = str((_PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent) / "Snakefile")

# Imported on first use, so that the command line and the Snakefile start without NumPy and pandas.
_NAMES_BY_MODULE = {
    "examples": ["example"],
    "models.files": ["load_model", "save_model"],
    "models.fit": ["fit_model"],
    "models.model": ["Model"],
    "stats.canonical.result": ["CCA"],
    "stats.cca": ["cca"],
    "stats.compare_groups": ["GroupComparison", "compare_groups"],
    "stats.components.result": ["PCA"],
    "stats.covariance.estimate": ["Estimate", "estimate"],
    "stats.covariance.outliers": ["Outliers", "outliers"],
    "stats.coverage": ["simulate_coverage"],
    "stats.discriminant.base": ["FittedRule"],
    "stats.discriminant.fit": ["discriminant"],
    "stats.pca": ["pca"],
    "stats.regions": ["Region", "prediction_region"],
    "stats.selection.nested": ["NestedError", "nested_error"],
    "stats.selection.select": ["Selection", "select"],
    "stats.validation.error_rate": ["error_rate"],
    "stats.validation.result": ["ErrorRate"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:  # the same names, for editors and type checkers
    from mvflow.examples import example
    from mvflow.models.files import load_model, save_model
    from mvflow.models.fit import fit_model
    from mvflow.models.model import Model
    from mvflow.stats.canonical.result import CCA
    from mvflow.stats.cca import cca
    from mvflow.stats.compare_groups import GroupComparison, compare_groups
    from mvflow.stats.components.result import PCA
    from mvflow.stats.covariance.estimate import Estimate, estimate
    from mvflow.stats.covariance.outliers import Outliers, outliers
    from mvflow.stats.coverage import simulate_coverage
    from mvflow.stats.discriminant.base import FittedRule
    from mvflow.stats.discriminant.fit import discriminant
    from mvflow.stats.pca import pca
    from mvflow.stats.regions import Region, prediction_region
    from mvflow.stats.selection.nested import NestedError, nested_error
    from mvflow.stats.selection.select import Selection, select
    from mvflow.stats.validation.error_rate import error_rate
    from mvflow.stats.validation.result import ErrorRate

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


def __getattr__(name: str) -> Any:
    if name == "sklearn":
        return import_module("mvflow.sklearn")
    if name not in _HOMES:
        raise AttributeError(f"module 'mvflow' has no attribute '{name}'")
    globals()[name] = getattr(import_module(f"mvflow.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
