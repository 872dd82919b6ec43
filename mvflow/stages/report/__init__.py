"""The page and the summary. They lie in the analysis's own folder, and read every stage that runs by default."""

from mvflow.stages.declaration import Settings, Stage


def outputs(analysis: Settings) -> list[str]:
    return ["report.html", "summary.json", "config.yaml"]


STAGE = Stage(name="report", purpose="Writes the page, the summary and the resolved config.", outputs=outputs)
