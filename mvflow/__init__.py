"""Multivariate analysis that stays right when the data have outliers."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mvflow.errors import InputError, LimitError, MvflowError, UnavailableError

if TYPE_CHECKING:
    from mvflow.examples import example
    from mvflow.models.files import load_model, save_model
    from mvflow.models.model import fit_model
    from mvflow.stats.cca import cca
    from mvflow.stats.covariance.estimate import estimate
    from mvflow.stats.coverage import simulate_coverage
    from mvflow.stats.discriminant.fit import discriminant
    from mvflow.stats.pca import pca
    from mvflow.stats.regions import prediction_region
    from mvflow.stats.selection.nested import nested_error
    from mvflow.stats.selection.select import select
    from mvflow.stats.validation.error_rate import error_rate

__version__ = "0.1.0"

# The wheel carries the workflow inside the package; a checkout has it one level up.
_PACKAGE = Path(__file__).resolve().parent
SNAKEFILE = str((_PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent) / "Snakefile")

# Imported on first use, so that the command line and the Snakefile start without NumPy and pandas.
_HOMES = {
    "cca": "stats.cca",
    "discriminant": "stats.discriminant.fit",
    "error_rate": "stats.validation.error_rate",
    "estimate": "stats.covariance.estimate",
    "example": "examples",
    "fit_model": "models.model",
    "load_model": "models.files",
    "nested_error": "stats.selection.nested",
    "pca": "stats.pca",
    "prediction_region": "stats.regions",
    "save_model": "models.files",
    "select": "stats.selection.select",
    "simulate_coverage": "stats.coverage",
}

__all__ = [
    "SNAKEFILE",
    "InputError",
    "LimitError",
    "MvflowError",
    "UnavailableError",
    "cca",
    "discriminant",
    "error_rate",
    "estimate",
    "example",
    "fit_model",
    "load_model",
    "nested_error",
    "pca",
    "prediction_region",
    "save_model",
    "select",
    "simulate_coverage",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mvflow' has no attribute '{name}'")
    globals()[name] = getattr(import_module(f"mvflow.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
