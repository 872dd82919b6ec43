"""What every job would otherwise load for itself. Nothing here may start a thread, as the process then forks."""

from importlib import import_module

import chardet

from mvflow.plots.canvas import as_svg
from mvflow.plots.layout import panels
from mvflow.stages.catalog import STAGES
from mvflow.stats.catalogs import ESTIMATORS, RULES

IMPORTED_ON_FIRST_USE = (
    *("clevercsv", "mvflow.tables.write", "pandas.core.reshape.reshape", "pyarrow.dataset"),
    *("pandas.core.arrays.arrow.extension_types", "scipy.linalg", "scipy.special"),
)


def warm_up() -> None:
    stages = [f"mvflow.stages.{name}.run" for name, stage in STAGES.items() if not stage.on_request]
    for module in "mvflow.jobs.job", "mvflow.stages.report.run", *stages, *IMPORTED_ON_FIRST_USE:
        import_module(module)
    for catalog in ESTIMATORS, RULES:
        for name in catalog.names:
            catalog.kind(name)
    chardet.detect(b"a,b")  # loads its models
    as_svg(panels(["a"])[0])  # loads the fonts
