"""Classification rules and their error rates."""

from mvflow.stages.declaration import Settings, Stage, figures, models, tables

USUAL_RULES = ("lda", "qda", "robust_lda", "robust_qda", "distance", "logistic")
FITTED_TABLES = {
    "lda": ("means", "coefficients", "scaling", "trace"),
    "qda": ("means", "log_determinants"),
    "distance": ("means", "log_determinants"),
    "ddiscr": ("means", "radii"),
    "logistic": ("coefficients",),
}
TRAINING_TABLES = {"lda": ("scores",), "robust_lda": ("scores",), "logistic": ("esp", "slices")}


def rule_outputs(folder: str, rule: str, analysis: Settings) -> list[str]:
    """What any fitted rule gives: its model, its fitted values, and the classes of rows that it was not fitted to."""
    names = [*FITTED_TABLES.get(rule.removeprefix("robust_"), ()), "unlabelled"]
    if analysis["new_data"]:
        names.append("new_data")
    return [*models(folder), *tables(*(f"{folder}/{name}" for name in names))]


def outputs(analysis: Settings) -> list[str]:
    names = [
        *tables("errors", "errors_by_group", "confusion", "densities"),
        *figures("errors", "confusion", "axes", "densities", "response"),
    ]
    for rule in analysis["discriminant"]["rules"] or USUAL_RULES:
        names += rule_outputs(rule, rule, analysis)
        names += tables(*(f"{rule}/{name}" for name in ("predictions", *TRAINING_TABLES.get(rule, ()))))
    return names


def obstacle(analysis: Settings) -> str | None:
    return None if analysis["group"] else "it needs a 'group' column"


STAGE = Stage(
    name="discriminant",
    purpose="Fits classification rules, estimates their errors and classifies new rows.",
    outputs=outputs,
    upstream=("clean", "robust"),
    reads=("seed", "regions.alpha", "encoding", "new_reading"),
    files=("new_data",),
    obstacle=obstacle,
    priority=3,
)
