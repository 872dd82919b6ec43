"""The page that lists several analyses. It lies beside their folders, and reads their reports."""

from mvflow.stages.declaration import Stage

STAGE = Stage(name="index", purpose="Links to every analysis's report.", outputs=lambda analysis: ["index.html"])
