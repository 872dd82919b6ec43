"""Each group's prediction regions and, without groups, the model that monitors new rows."""

from mvflow.stages.declaration import Settings, Stage, figures, models, tables


def outputs(analysis: Settings) -> list[str]:
    names = [*tables("regions", "coverage", "membership"), *figures("dd", "ellipses", "coverage")]
    if not analysis["group"]:  # with groups, each rule's model does the monitoring
        names += [*models("monitor"), *tables("new_data")]
    return names


STAGE = Stage(
    name="regions",
    purpose="Fits prediction regions and measures their coverage on held-out rows.",
    outputs=outputs,
    upstream=("clean", "robust"),
    reads=("seed", "robust.estimator", "encoding", "new_reading", "samples_reading"),
    files=("new_data", "samples"),
)
