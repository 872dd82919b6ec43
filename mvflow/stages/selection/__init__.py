"""Variable selection for the classification rules."""

from mvflow.stages import discriminant
from mvflow.stages.declaration import Settings, Stage, figures, tables
from mvflow.stats.core.catalog import name_of


def outputs(analysis: Settings) -> list[str]:
    names = [
        *tables("paths", "nested", "nested_by_group", "nested_confusion", "frequency"),
        *figures("paths", "frequency"),
    ]
    for rule in analysis["selection"]["rules"]:
        for direction in analysis["selection"]["directions"]:
            names += discriminant.rule_outputs(f"{name_of(rule)}_{direction}", rule, analysis)
    return names


STAGE = Stage(
    name="selection",
    purpose="Selects variables and estimates the nested error.",
    outputs=outputs,
    upstream=("clean", "discriminant"),
    reads=(
        *discriminant.STAGE.reads,
        "discriminant.priors",
        "discriminant.variables",
        "discriminant.folds",
        "discriminant.holdout",
        "discriminant.positive",
    ),
    files=discriminant.STAGE.files,
    obstacle=discriminant.STAGE.why_not,
    priority=2,
    parallel_from_mb=0.5,  # its folds run in parallel
)
