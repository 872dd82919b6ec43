"""Each group's outliers and robust fit."""

from mvflow.stages.declaration import Settings, Stage, figures, tables


def outputs(analysis: Settings) -> list[str]:
    return [
        "fits.parquet",
        *tables("centers", "covariances", "correlations", "groups", "distances", "outliers"),
        *figures("distances"),
    ]


STAGE = Stage(
    name="robust",
    purpose="Flags outliers, and estimates each group's centre and covariance.",
    outputs=outputs,
    upstream=("clean",),
)
