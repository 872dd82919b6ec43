"""A simulation of the prediction regions' coverage."""

from mvflow.stages.declaration import Settings, Stage, figures, tables


def outputs(analysis: Settings) -> list[str]:
    return [*tables("coverage"), *figures("coverage")]


STAGE = Stage(
    name="coverage",
    purpose="Simulates how often each kind of region holds a future row.",
    outputs=outputs,
    upstream=("clean",),
    reads=("seed", "regions.alpha", "robust.estimator"),
    on_request=True,
)
