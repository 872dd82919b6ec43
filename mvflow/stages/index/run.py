"""index.html, from each analysis's summary."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mvflow.report.index import write_index
from mvflow.stages.results import Results


def run(inputs: Mapping[str, Path], settings: Mapping[str, Any], out: Results) -> None:
    write_index(list(inputs.values()), out.path("index.html"))
