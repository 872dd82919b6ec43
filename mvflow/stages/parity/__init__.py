"""A comparison with R on the user's own table."""

from mvflow.stages.declaration import Settings, Stage, tables


def outputs(analysis: Settings) -> list[str]:
    return tables("differences")


STAGE = Stage(
    name="parity",
    purpose="Fits the cleaned table in R, and fails on a mismatch.",
    outputs=outputs,
    upstream=("clean",),
    reads=(
        "robust.estimator",
        "regions.alpha",
        "pca.scale",
        "cca.x",
        "cca.y",
        "discriminant.priors",
        "discriminant.variables",
    ),
    on_request=True,
    environment="r",
)
