"""Every stage, in the order of the report."""

from mvflow.stages import cca, clean, compare, coverage, discriminant, parity, pca, regions, robust, selection
from mvflow.stages.declaration import Settings, Stage

_PACKAGES = (clean, robust, compare, pca, cca, regions, discriminant, selection, coverage, parity)

STAGES: dict[str, Stage] = {package.STAGE.name: package.STAGE for package in _PACKAGES}


def reported_stages(analysis: Settings) -> list[Stage]:
    """The stages that run by default and feed the report."""
    return [stage for stage in STAGES.values() if stage.is_enabled(analysis) and not stage.why_not(analysis)]
