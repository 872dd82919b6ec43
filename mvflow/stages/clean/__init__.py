"""The user's table as a numeric matrix, with a record of every column and row."""

from mvflow.stages.declaration import Settings, Stage, tables

READING = ("sheet", "header", "separator", "decimal", "encoding", "layout", "samples_reading")
ROLES = ("group", "id", "block", "infer_block", "variables", "categories", "exclude")
VALUES = ("missing", "gaps", "transforms", "label_case")


def outputs(analysis: Settings) -> list[str]:
    return ["table.parquet", *tables("columns", "dropped", "groups", "imputed")]


STAGE = Stage(
    name="clean",
    purpose="Reads the table, gives each column a role and finds the incomplete rows.",
    outputs=outputs,
    reads=(*READING, *ROLES, *VALUES),
    files=("data", "samples"),
)
