"""Tests of whether the groups differ."""

from mvflow.stages import discriminant
from mvflow.stages.declaration import Settings, Stage, figures, tables


def outputs(analysis: Settings) -> list[str]:
    return [*tables("manova", "axes", "box_m", "by_variable", "sds"), *figures("means")]


STAGE = Stage(
    name="compare",
    purpose="Tests whether the groups differ in their means and their spread.",
    outputs=outputs,
    upstream=("clean",),
    obstacle=discriminant.obstacle,
)
