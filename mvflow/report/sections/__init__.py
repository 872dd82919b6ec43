"""The sections of the page. Each module has `parts(stage, analysis)` for the stage of its name."""
