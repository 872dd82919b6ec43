"""Multivariate analysis that stays right when the data have outliers."""

from pathlib import Path

from mvflow.errors import InputError, LimitError, MvflowError, UnavailableError

__version__ = "0.1.0"

# The wheel carries the workflow inside the package; a checkout has it one level up.
_PACKAGE = Path(__file__).resolve().parent
SNAKEFILE = str(
    (_PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parent) / "Snakefile"
)

__all__ = ["SNAKEFILE", "InputError", "LimitError", "MvflowError", "UnavailableError"]
