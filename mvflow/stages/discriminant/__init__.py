"""Classification rules and their error rates."""

from mvflow.stages.declaration import Settings, Stage, figures, models, tables
from mvflow.stages.discriminant.rule_tables import tables_of
from mvflow.stats.core.catalog import Spec, name_of

USUAL_RULES = ("robust_rda", "lda", "qda", "robust_lda", "robust_qda", "distance", "logistic")


def rule_outputs(folder: str, rule: Spec, analysis: Settings) -> list[str]:
    """What any fitted rule gives: its model, its fitted values, and the classes of rows that it was not fitted to."""
    names = [*tables_of(name_of(rule)).of_the_fit, "unlabelled"]
    if analysis["new_data"]:
        names.append("new_data")
    return [*models(folder), *tables(*(f"{folder}/{name}" for name in names))]


def outputs(analysis: Settings) -> list[str]:
    names = [
        *tables("errors", "errors_by_group", "confusion", "diagnostics", "roc", "densities", "imputed"),
        *figures("errors", "confusion", "roc", "axes", "densities", "response"),
    ]
    for rule in analysis["discriminant"]["rules"] or USUAL_RULES:
        folder, of_rows = name_of(rule), tables_of(name_of(rule)).of_the_rows
        names += rule_outputs(folder, rule, analysis)
        names += tables(*(f"{folder}/{name}" for name in ("predictions", *of_rows)))
    return names


def obstacle(analysis: Settings) -> str | None:
    return None if analysis["group"] else "it needs a 'group' column"


STAGE = Stage(
    name="discriminant",
    purpose="Fits classification rules, estimates their errors and classifies new rows.",
    outputs=outputs,
    upstream=("clean",),
    reads=("seed", "robust.estimator", "regions.alpha", "encoding", "new_reading", "samples_reading"),
    files=("new_data", "samples"),
    obstacle=obstacle,
    priority=3,
    parallel_from_mb=1,  # its folds run in parallel
)
