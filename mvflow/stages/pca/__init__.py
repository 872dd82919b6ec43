"""Principal components."""

from mvflow.stages.declaration import Settings, Stage, figures, for_each_fit, tables


def outputs(analysis: Settings) -> list[str]:
    return [
        *tables(*for_each_fit("importance", "rotation", "correlations", "readings", "centering", "scores")),
        *tables(*for_each_fit("parallel", "varimax"), "agreement", "outlier_map"),
        *figures("scree", "loadings", "scores", "biplot", "outlier_map"),
    ]


STAGE = Stage(
    name="pca",
    purpose="Finds classical and robust principal components.",
    outputs=outputs,
    upstream=("clean", "robust"),
)
