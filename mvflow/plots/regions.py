"""Old homes."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from mvflow.plots.canvas import styled
from mvflow.plots.coverage import coverage_plot
from mvflow.plots.estimate import dd_plot  # noqa: F401
from mvflow.plots.region import Ellipse, ellipse_plot  # noqa: F401
from mvflow.plots.style import REGION_STYLES as KINDS  # noqa: F401


@styled()
def simulation_plot(coverage: Mapping[str, pd.DataFrame], alpha: float) -> Figure:
    """As `coverage_plot`, with a table for each simulated distribution."""
    return coverage_plot(coverage, alpha, "Simulated coverage")
