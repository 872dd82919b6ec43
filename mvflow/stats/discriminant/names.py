"""The rules' names. Configs are checked against them, so this imports nothing heavy."""

from pathlib import Path
from pkgutil import iter_modules

ROBUST = "robust_"
TAKE_AN_ESTIMATOR = ("lda", "qda", "distance")


def plain_names() -> list[str]:
    return [module.name for module in iter_modules([str(Path(__file__).with_name("rules"))])]


def rule_names() -> list[str]:
    return plain_names() + [ROBUST + name for name in TAKE_AN_ESTIMATOR]
