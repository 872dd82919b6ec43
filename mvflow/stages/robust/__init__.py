"""Each group's robust fit, and its outliers."""

from mvflow.stages.declaration import Settings, Stage, tables


def outputs(analysis: Settings) -> list[str]:
    return [
        "fits.json",
        "fits.parquet",
        *tables("centers", "covariances", "correlations", "groups", "distances", "outliers"),
    ]


STAGE = Stage(
    name="robust",
    purpose="Estimates each group's centre and covariance, and flags outliers.",
    outputs=outputs,
    upstream=("clean",),
    reads=("seed",),
)
