"""Whether new rows are unusual, judged by the rows that the screen keeps. docs/monitoring.md describes it."""
