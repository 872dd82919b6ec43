"""The user's table as a numeric matrix, with a record of every column and row."""

from mvflow.stages.declaration import Settings, Stage, tables

READING = ("sheet", "header", "separator", "decimal", "encoding")
ROLES = ("group", "id", "block", "variables", "exclude")
VALUES = ("missing", "transforms", "label_case")


def outputs(analysis: Settings) -> list[str]:
    return ["table.parquet", *tables("columns", "dropped", "groups")]


STAGE = Stage(
    name="clean",
    purpose="Reads the table, gives each column a role and drops incomplete rows.",
    outputs=outputs,
    reads=(*READING, *ROLES, *VALUES),
    files=("data",),
)
