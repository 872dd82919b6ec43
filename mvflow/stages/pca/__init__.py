"""Principal components."""

from mvflow.stages.declaration import Settings, Stage, figures, for_each_fit, tables


def outputs(analysis: Settings) -> list[str]:
    return [
        *tables(*for_each_fit("importance", "rotation", "correlations", "readings", "centering", "scores")),
        *tables("agreement"),
        *figures("scree", "loadings", "scores"),
    ]


STAGE = Stage(
    name="pca",
    purpose="Finds classical and robust principal components.",
    outputs=outputs,
    upstream=("clean", "robust"),
)
