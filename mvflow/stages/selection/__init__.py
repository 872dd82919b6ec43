"""Variable selection for the classification rules."""

from mvflow.stages import discriminant
from mvflow.stages.declaration import Settings, Stage, figures, tables


def outputs(analysis: Settings) -> list[str]:
    names = [
        *tables("paths", "nested", "nested_by_group", "nested_confusion", "frequency"),
        *figures("paths", "frequency"),
    ]
    for rule in analysis["selection"]["rules"]:
        for direction in analysis["selection"]["directions"]:
            names += discriminant.rule_outputs(f"{rule}_{direction}", rule, analysis)
    return names


STAGE = Stage(
    name="selection",
    purpose="Selects variables and estimates the nested error.",
    outputs=outputs,
    upstream=("clean", "robust", "discriminant"),
    reads=(
        *discriminant.STAGE.reads,
        "discriminant.priors",
        "discriminant.variables",
        "discriminant.folds",
        "discriminant.holdout",
        "discriminant.positive",
    ),
    files=("new_data",),
    obstacle=discriminant.STAGE.why_not,
    priority=2,
    parallel_from_mb=0.5,  # its folds run in parallel
)
