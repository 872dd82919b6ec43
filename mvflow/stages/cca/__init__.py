"""Canonical correlations between two blocks of variables."""

from mvflow.stages.declaration import Settings, Stage, figures, for_each_fit, tables


def outputs(analysis: Settings) -> list[str]:
    return [
        *tables(*for_each_fit("correlations", "x_coef", "y_coef", "standardized", "variates")),
        *tables(*for_each_fit("structure", "cross_structure", "redundancy")),
        *figures("pairs", "structure"),
    ]


def obstacle(analysis: Settings) -> str | None:
    return None if analysis["cca"]["x"] else "it needs two blocks of variables, 'cca.x' and 'cca.y'"


STAGE = Stage(
    name="cca",
    purpose="Finds classical and robust canonical correlations.",
    outputs=outputs,
    upstream=("clean",),
    reads=("seed", "robust.estimator"),
    obstacle=obstacle,
)
