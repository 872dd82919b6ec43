"""Each group's prediction regions."""

from mvflow.stages.declaration import Settings, Stage, figures, tables


def outputs(analysis: Settings) -> list[str]:
    return [*tables("regions", "coverage", "membership"), *figures("dd", "ellipses", "coverage")]


STAGE = Stage(
    name="regions",
    purpose="Fits prediction regions and measures their coverage on held-out rows.",
    outputs=outputs,
    upstream=("clean", "robust"),
    reads=("seed",),
)
